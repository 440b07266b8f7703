/* An extent is a box of integer points that includes both ends. It is a plain value. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/util.h"
#include "core/vec3.h"

typedef struct Extent {
    int32_t min[3], max[3];
} Extent;

#define NO_EXTENT ((Extent){{INT32_MAX, INT32_MAX, INT32_MAX}, {INT32_MIN, INT32_MIN, INT32_MIN}})

/* Visits each point as `int32_t at[3]`: x fastest, then z, then y. `break` leaves one row only. */
#define EXTENT_EACH(at, extent)                                                                    \
    for (int32_t at[3] = {0, (extent).min[1], 0}; (at)[1] <= (extent).max[1]; (at)[1]++)           \
        for ((at)[2] = (extent).min[2]; (at)[2] <= (extent).max[2]; (at)[2]++)                     \
            for ((at)[0] = (extent).min[0]; (at)[0] <= (extent).max[0]; (at)[0]++)

static inline bool extent_is_empty(Extent extent)
{
    return extent.min[0] > extent.max[0] || extent.min[1] > extent.max[1] ||
           extent.min[2] > extent.max[2];
}

static inline Extent extent_at(const int32_t at[3])
{
    return (Extent){{at[0], at[1], at[2]}, {at[0], at[1], at[2]}};
}

/* Returns the smallest extent that holds both. Either may be NO_EXTENT. */
static inline Extent extent_join(Extent a, Extent b)
{
    for (int axis = 0; axis < 3; axis++) {
        a.min[axis] = MIN(a.min[axis], b.min[axis]);
        a.max[axis] = MAX(a.max[axis], b.max[axis]);
    }
    return a;
}

/* Returns the intersection, which may be empty. */
static inline Extent extent_meet(Extent a, Extent b)
{
    for (int axis = 0; axis < 3; axis++) {
        a.min[axis] = MAX(a.min[axis], b.min[axis]);
        a.max[axis] = MIN(a.max[axis], b.max[axis]);
    }
    return a;
}

static inline bool extent_overlaps(Extent a, Extent b)
{
    return !extent_is_empty(extent_meet(a, b));
}

static inline bool extent_holds(Extent extent, const int32_t at[3])
{
    return extent_overlaps(extent, extent_at(at));
}

static inline Extent extent_grow(Extent extent, int32_t below, int32_t above)
{
    for (int axis = 0; axis < 3; axis++) {
        extent.min[axis] -= below;
        extent.max[axis] += above;
    }
    return extent;
}

/* Divides by 2^shift, rounding down. */
static inline Extent extent_shift(Extent extent, int shift)
{
    for (int axis = 0; axis < 3; axis++) {
        extent.min[axis] >>= shift;
        extent.max[axis] >>= shift;
    }
    return extent;
}

static inline Box extent_box(Extent extent)
{
    return (Box){vec3(extent.min[0], extent.min[1], extent.min[2]),
                 vec3(extent.max[0], extent.max[1], extent.max[2])};
}

/* Returns the smallest extent that holds a box, whose coordinates must fit in 32 bits. */
static inline Extent extent_around(Box box)
{
    Extent extent;
    for (int axis = 0; axis < 3; axis++) {
        extent.min[axis] = (int32_t)floor(box.min.at[axis]);
        extent.max[axis] = (int32_t)ceil(box.max.at[axis]);
    }
    return extent;
}
