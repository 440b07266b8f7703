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
typedef struct Passage {
    Boundary at;
    int material;
    const Shape *shape; /* whose surface it is, where that is known */
} Passage;

static inline Passage passage_at(double t, bool inside)
{
    return (Passage){{t, .entering = inside}, MATERIAL_UNKNOWN, NULL};
}

typedef struct Finding {
    RayMode mode;
    bool finished;

    bool inside, has_hit;
    Passage hit;
    Buffer spans; /* of Range; only in RAY_SPANS */

    bool started, solid;
    bool has_pending, pending_is_start;
    Passage pending; /* held back, in case the next one undoes it */
    double span_start;
} Finding;

/* Keeps the memory of `spans`, which the caller frees at last. */
void finding_begin(Finding *finding, RayMode mode);

/* The first tells the side that the ray starts on, just before its start. */
void finding_pass(Finding *finding, const Passage *passage);

/* Whether two places on a ray are one, but for rounding. */
static inline bool same_place(double earlier, double later)
{
    return later <= earlier * (1 + 1e-13) + 4e-9;
}

void finding_report_pending(Finding *finding);

/* Nothing more can come before `t`. */
static inline void finding_reach(Finding *finding, double t)
{
    if (finding->has_pending && !same_place(finding->pending.at.t, t))
        finding_report_pending(finding);
}

void finding_end(Finding *finding, double t);
