/* A collector turns the surfaces that a ray crosses into the query's answer. The tracers report
 * each change of side (air or solid) in order, and a report of the side that the ray is already on
 * is ignored. A Trace owns the collector, and uses it on its thread. Lengths are level-0 cells. */
#pragma once

#include "base/buffer.h"
#include "engine/field/shape.h"
#include "wire/protocol.gen.h"

/* This RayMode is not in the protocol. It is like RAY_FIRST, but ignores places where the ray
 * leaves solid. */
#define RAY_FIRST_ENTRY RAY_MODE_COUNT

enum {
    MATERIAL_UNKNOWN = -1
};

/* From `at.t` on, the ray is in solid if `at.entering`. */
typedef struct SideChange {
    Boundary at;
    int material;
    const Shape *shape; /* the shape whose surface this is, if known */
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
    SideChange pending; /* held back, in case the next change undoes it */
    double span_start;
} HitCollector;

/* Starts a ray. It reuses the memory of `spans`, which the owner frees in the end. */
void collector_begin(HitCollector *collector, RayMode mode);

/* Reports a change. The first report gives the side that the ray is on just before its start. */
void collector_add(HitCollector *collector, const SideChange *change);

/* Whether two values of t are equal to within rounding. */
static inline bool same_place(double earlier, double later)
{
    return later <= earlier * (1 + 1e-13) + 4e-9;
}

void collector_report_pending(HitCollector *collector);

/* Reports that no more changes can come before `t`. */
static inline void collector_advance(HitCollector *collector, double t)
{
    if (collector->has_pending && !same_place(collector->pending.at.t, t))
        collector_report_pending(collector);
}

void collector_end(HitCollector *collector, double t);
