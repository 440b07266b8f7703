#include "engine/query/walker.h"

/* Far above the rounding error of a point on the line, anywhere in the world. */
#define TOO_CLOSE_TO_CALL 1e-6

int walker_exact_exit(const Walker *walker, const Line *line)
{
    int first = AT_ORIGIN;
    for (int axis = 0; axis < 3; axis++) {
        if (line->direction.at[axis] != 0 &&
            (first == AT_ORIGIN || line_meets_first(line, axis, walker_plane(walker, line, axis, 1),
                                                    first, walker_plane(walker, line, first, 1))))
            first = axis;
    }
    return first;
}

/* The lattice cell that the line is in as it enters the walker's cell. */
static int32_t cell_at_entry(const Walker *walker, const Line *line, int axis)
{
    int entry_axis = walker->entry_axis;
    bool forward = line->direction.at[axis] > 0;
    if (entry_axis == AT_ORIGIN || line->direction.at[axis] == 0)
        return line_first_cell(line, axis);
    int64_t entry_plane = walker_plane(walker, line, entry_axis, 0);
    if (axis == entry_axis)
        return (int32_t)entry_plane - !forward;

    double position = line->origin.at[axis] + line->direction.at[axis] * walker->t_enter;
    int64_t plane = llrint(position);
    if (fabs(position - (double)plane) > TOO_CLOSE_TO_CALL)
        return (int32_t)plane - (position < (double)plane);
    bool passed = line_meets_first(line, axis, plane, entry_axis, entry_plane);
    return (int32_t)plane - (passed != forward);
}

void walker_descend(Walker *walker, const Walker *parent, const Line *line, int shift)
{
    walker->t_enter = parent->t_enter;
    walker->shift = shift;
    walker->entry_axis = parent->entry_axis;
    walker->parent_mask = (1 << (parent->shift - shift)) - 1;
    walker->done = false;
    for (int axis = 0; axis < 3; axis++) {
        walker->cell[axis] = cell_at_entry(parent, line, axis) >> shift;
        walker_aim(walker, line, axis);
    }
    walker_find_exit(walker, line);
}

void walker_init(Walker *walker, const Line *line, int shift)
{
    walker_descend(walker, &(Walker){.shift = shift, .entry_axis = AT_ORIGIN}, line, shift);
}
