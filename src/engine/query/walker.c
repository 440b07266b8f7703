#include "engine/query/walker.h"

/* This is far above the rounding error of a point on the ray, anywhere in the world. */
#define TOO_CLOSE_TO_CALL 1e-6

int walker_exact_exit(const Walker *walker, const LatticeRay *ray)
{
    int first = AT_ORIGIN;
    for (int axis = 0; axis < 3; axis++) {
        if (ray->direction.at[axis] != 0 &&
            (first == AT_ORIGIN ||
             lattice_ray_meets_first(ray, axis, walker_plane(walker, ray, axis, 1), first,
                                     walker_plane(walker, ray, first, 1))))
            first = axis;
    }
    return first;
}

/* Returns the lattice cell that the ray is in as it enters the walker's cell. */
static int32_t cell_at_entry(const Walker *walker, const LatticeRay *ray, int axis)
{
    int entry_axis = walker->entry_axis;
    bool forward = ray->direction.at[axis] > 0;
    if (entry_axis == AT_ORIGIN || ray->direction.at[axis] == 0)
        return lattice_ray_first_cell(ray, axis);
    int64_t entry_plane = walker_plane(walker, ray, entry_axis, 0);
    if (axis == entry_axis)
        return (int32_t)entry_plane - !forward;

    double position = ray->origin.at[axis] + ray->direction.at[axis] * walker->t_enter;
    int64_t plane = llrint(position);
    if (fabs(position - (double)plane) > TOO_CLOSE_TO_CALL)
        return (int32_t)plane - (position < (double)plane);
    bool passed = lattice_ray_meets_first(ray, axis, plane, entry_axis, entry_plane);
    return (int32_t)plane - (passed != forward);
}

/* Completes a walker that has its first cell. */
static void aim(Walker *walker, const LatticeRay *ray, int shift)
{
    walker->shift = shift;
    walker->done = false;
    for (int axis = 0; axis < 3; axis++) {
        walker->step[axis] = 2 * (ray->exact_direction.at[axis] > 0) - 1;
        walker->next_plane[axis] = (double)walker_plane(walker, ray, axis, 1);
        walker->t_next[axis] =
            ray->exact_direction.at[axis] ? walker_time(walker, ray, axis) : INFINITY;
    }
    walker_find_exit(walker, ray);
}

void walker_descend(Walker *walker, const Walker *parent, const LatticeRay *ray, int shift)
{
    walker->t_enter = parent->t_enter;
    walker->entry_axis = parent->entry_axis;
    walker->parent_mask = (1 << (parent->shift - shift)) - 1;
    for (int axis = 0; axis < 3; axis++)
        walker->cell[axis] = cell_at_entry(parent, ray, axis) >> shift;
    aim(walker, ray, shift);
}

void walker_init(Walker *walker, const LatticeRay *ray, int shift)
{
    walker->t_enter = 0;
    walker->entry_axis = AT_ORIGIN;
    walker->parent_mask = 0;
    for (int axis = 0; axis < 3; axis++)
        walker->cell[axis] = lattice_ray_first_cell(ray, axis) >> shift;
    aim(walker, ray, shift);
}
