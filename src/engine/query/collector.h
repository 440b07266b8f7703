/* Turns what a ray passes through into its answer. It is told of each change of side, in order, by
 * whichever part of the world the ray is in; being told the side that it is on already is no
 * change. It belongs to its trace. Lengths are level-0 cells. */
#pragma once

#include "base/buffer.h"
#include "engine/field/shape.h"

typedef enum RayMode {
    RAY_FIRST,
    RAY_ANY,
    RAY_SPANS,
    RAY_FIRST_ENTRY, /* as RAY_FIRST, but passing over any way out */
} RayMode;

enum {
    MATERIAL_UNKNOWN = -1
};

/* From `at.t` on, the ray is in solid if `at.entering`. */
typedef struct SideChange {
    Boundary at;
    int material;
    const Shape *shape; /* whose surface it is, where that is known */
} SideChange;

static inline SideChange side_change_at(double t, bool inside)
{
    return (SideChange){{t, .entering = inside}, MATERIAL_UNKNOWN, NULL};
}

typedef struct HitCollector {
    RayMode mode;
    bool finished;

    bool inside, has_hit;
    SideChange hit;
    Buffer spans; /* of Range; only in RAY_SPANS */

    bool started, solid;
    bool has_pending, pending_is_start;
    SideChange pending; /* held back, in case the next one undoes it */
    double span_start;
} HitCollector;

/* Keeps the memory of `spans`, which the caller frees at last. */
void collector_begin(HitCollector *collector, RayMode mode);

/* The first tells the side that the ray starts on, just before its start. */
void collector_add(HitCollector *collector, const SideChange *change);

/* Whether two places on a ray are one, but for rounding. */
static inline bool same_place(double earlier, double later)
{
    return later <= earlier * (1 + 1e-13) + 4e-9;
}

void collector_report_pending(HitCollector *collector);

/* Nothing more can come before `t`. */
static inline void collector_advance(HitCollector *collector, double t)
{
    if (collector->has_pending && !same_place(collector->pending.at.t, t))
        collector_report_pending(collector);
}

void collector_end(HitCollector *collector, double t);
