/* A walker visits the cells of a grid in the order that a ray passes through them (Amanatides and
 * Woo). Loop with walker_init(), walker_done() and walker_next().
 *
 * Cells are 2^shift lattice cells wide, and one walker can descend into another's cell. The order
 * is exact at every scale: see lattice_ray.h. A walker is a plain value, and may be kept and
 * resumed. */
#pragma once

#include <string.h>

#include "engine/query/lattice_ray.h"

enum {
    AT_ORIGIN = -1
};

typedef struct Walker {
    int32_t cell[3];
    double t_enter;
    double t_exit; /* may lie past the ray's end */

    int shift;
    int entry_axis; /* or AT_ORIGIN */
    int exit_axis;
    int32_t parent_mask; /* a coordinate's bits within the parent's cell; 0 with no parent */
    bool done;

    /* For each axis: */
    int32_t step[3];      /* 1 or -1 */
    double next_plane[3]; /* through which the ray leaves the cell */
    double t_next[3];     /* when it does; infinite if it does not move along the axis */
} Walker;

/* Returns the plane through which the ray leaves (`side` 1) or enters (0) the cell, along an
 * axis. */
static inline int64_t walker_plane(const Walker *walker, const LatticeRay *ray, int axis, int side)
{
    int64_t cell = walker->cell[axis] + ((ray->exact_direction.at[axis] > 0) == side);
    return cell * ((int64_t)1 << walker->shift);
}

static inline double walker_time(const Walker *walker, const LatticeRay *ray, int axis)
{
    return fabs((walker->next_plane[axis] - ray->origin.at[axis]) * ray->inverse.at[axis]);
}

/* Returns the exit axis by exact arithmetic, to settle a near tie. */
int walker_exact_exit(const Walker *walker, const LatticeRay *ray);

static inline void walker_find_exit(Walker *walker, const LatticeRay *ray)
{
    /* Non-negative doubles are in the order of their bits, and integers compare with no branch. */
    const int64_t near_tie = 32;
    int64_t t[3];
    for (int axis = 0; axis < 3; axis++)
        memcpy(&t[axis], &walker->t_next[axis], sizeof *t);
    int64_t low = MIN(t[0], t[1]);
    int64_t high = MAX(t[0], t[1]);
    int64_t first = MIN(low, t[2]);
    int64_t last = MAX(low, t[2]);
    memcpy(&walker->t_exit, &first, sizeof first);
    walker->exit_axis = (t[2] < low) * 2 + ((t[2] >= low) & (t[1] < t[0]));
    if (MIN(high, last) - first <= near_tie)
        walker->exit_axis = walker_exact_exit(walker, ray);
}

/* Starts at the ray's origin. */
void walker_init(Walker *walker, const LatticeRay *ray, int shift);

/* Walks the parent's current cell, at a finer scale. */
void walker_descend(Walker *walker, const Walker *parent, const LatticeRay *ray, int shift);

static inline bool walker_done(const Walker *walker)
{
    return walker->done;
}

/* Whether the ray ends in this cell, or leaves the parent's cell from it. */
static inline bool walker_is_at_end(const Walker *walker, const LatticeRay *ray)
{
    int32_t from = walker->cell[walker->exit_axis];
    int32_t to = from + walker->step[walker->exit_axis];
    return (walker->parent_mask && (from ^ to) & ~walker->parent_mask) ||
           walker->t_exit > ray->length;
}

/* Moves to the next cell. The walker must not be at its end. */
static inline void walker_step(Walker *walker, const LatticeRay *ray)
{
    int axis = walker->exit_axis;
    walker->cell[axis] += walker->step[axis];
    walker->next_plane[axis] += walker->step[axis] * (1 << walker->shift);
    walker->entry_axis = axis;
    walker->t_enter = walker->t_exit;
    walker->t_next[axis] = walker_time(walker, ray, axis);
    walker_find_exit(walker, ray);
}

static inline void walker_next(Walker *walker, const LatticeRay *ray)
{
    walker->done = walker_is_at_end(walker, ray);
    if (!walker->done)
        walker_step(walker, ray);
}
