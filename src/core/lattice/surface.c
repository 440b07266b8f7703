#include "core/lattice/surface.h"

enum {
    UNKNOWN_MISS = 8 * EXPECTED_UNIT,
    LEAST_ACROSS = 16, /* keeps a chord's lean finite */
};

/* A vertex on the curve that the surface draws between two columns. */
typedef struct Knot {
    int32_t y;    /* in steps above the chunk's bottom */
    int32_t step; /* from the near column towards the far one */
    Normal normal;
    uint8_t material;
} Knot;

/* Returns how much the surface rises over two cells, from one side of a height to the other. */
static int32_t rise_across(const Height *all, const Height *height, Side from, Side to)
{
    const int before = height->links[from];
    const int after = height->links[to];
    if (before != NO_HEIGHT && after != NO_HEIGHT)
        return all[after].y - all[before].y;
    if (before != NO_HEIGHT)
        return 2 * (height->y - all[before].y);
    return after != NO_HEIGHT ? 2 * (all[after].y - height->y) : 0;
}

static ALWAYS_INLINE void code_height_attributes(Entropy *entropy, Columns *columns,
                                                 Crossings *crossings, size_t number)
{
    const Height *all = columns->heights;
    Height *height = &columns->heights[number];
    const uint16_t *links = height->links;
    const uint32_t y = (uint32_t)height->y;
    const Slot slot = {crossings, columns->numbers[y / EDGE_STEPS][height->z][height->x][1], 1,
                       height->is_floor};
    if (entropy->is_decoding)
        crossings->steps[slot.number] = y % EDGE_STEPS;

    /* A missing neighbour is replaced by the other, or else by the height that was coded last. */
    const Height *west = links[WEST]    ? &all[links[WEST]]
                         : links[NORTH] ? &all[links[NORTH]]
                                        : height - 1;
    const Height *north = links[NORTH] ? &all[links[NORTH]] : west;
    const bool is_inner = links[WEST] && links[EAST] && links[NORTH] && links[SOUTH];

    const int32_t down = height->is_floor ? -1 : 1;
    const Normal predicted = {direction_of(down * rise_across(all, height, WEST, EAST),
                                           -down * 2 * EDGE_STEPS,
                                           down * rise_across(all, height, NORTH, SOUTH)),
                              (west->normal.miss + north->normal.miss) / 2};
    height->normal = code_normal(entropy, is_inner ? RESIDUAL_INNER_NORMAL : RESIDUAL_OUTER_NORMAL,
                                 slot, predicted);
    height->normal.miss = ((height->normal.miss >> !is_inner) + predicted.miss) / 2;
    height->material = code_material(entropy, slot, west->material, north->material);
}

static ALWAYS_INLINE Knot knot_of(const Height *height, Stack stack, int axis)
{
    const int offset = axis == 0 ? height->x - stack.x : height->z - stack.z;
    return (Knot){height->y, offset * EDGE_STEPS, height->normal, height->material};
}

/* A slope runs from one column to the other, and is taken to be straight. */
static ALWAYS_INLINE void predict_slope(const Knot *below, const Knot *above, Knot *knot)
{
    const int32_t risen = knot->y - below->y;
    const int32_t span = above->y - below->y;
    knot->step = (below->step * (span - risen) + above->step * risen + span / 2) / span;
    knot->normal.direction =
        direction_between(below->normal.direction, above->normal.direction, risen, span);
}

/* Returns the step at which a chord from a knot reaches the height of another. A chord of a smooth
 * curve is square to the sum of the normals at its ends. */
static ALWAYS_INLINE int32_t follow_chord(const Knot *from, const Knot *to, Slot slot)
{
    const int32_t *a = from->normal.direction.at;
    const int32_t *b = to->normal.direction.at;
    const int32_t out = slot.starts_solid ? 1 : -1;
    const int32_t across = MAX(out * (a[slot.axis] + b[slot.axis]), LEAST_ACROSS);
    const int32_t step = from->step - out * (to->y - from->y) * (a[1] + b[1]) / across;
    return CLAMP(step, -EDGE_STEPS, 2 * EDGE_STEPS);
}

/* A wall turns back to the column that it came from, or leaves the chunk. It is followed from both
 * its ends. */
static ALWAYS_INLINE void predict_wall(const Knot *below, const Knot *above, Slot slot, Knot *knot)
{
    const bool is_one_knot = below->y == above->y;
    const int32_t risen = is_one_knot ? 0 : knot->y - below->y;
    const int32_t span = is_one_knot ? 1 : above->y - below->y;
    const Direction between =
        direction_between(below->normal.direction, above->normal.direction, risen, span);
    knot->normal.direction = direction_of(between.at[0], between.at[1], between.at[2]);
    knot->step = (follow_chord(below, knot, slot) * (span - risen) +
                  follow_chord(above, knot, slot) * risen) /
                 span;
}

static ALWAYS_INLINE Knot code_knot(Entropy *entropy, Slot slot, int y, const Knot *below,
                                    const Knot *above, bool is_slope)
{
    Knot knot = {.y = y * EDGE_STEPS};
    if (is_slope)
        predict_slope(below, above, &knot);
    else
        predict_wall(below, above, slot, &knot);

    /* Where the normals were hard to predict, so is everything else. */
    const uint32_t roughness = (below->normal.miss + above->normal.miss) / 2;
    const int32_t residual = code_step(entropy, is_slope ? RESIDUAL_SLOPE_STEP : RESIDUAL_WALL_STEP,
                                       slot, knot.step, 4 * roughness + EXPECTED_UNIT);
    knot.step = slot.crossings->steps[slot.number];
    knot.normal.miss = roughness + 2 * (uint32_t)abs(residual);
    knot.normal = code_normal(entropy, is_slope ? RESIDUAL_SLOPE_NORMAL : RESIDUAL_WALL_NORMAL,
                              slot, knot.normal);
    knot.normal.miss = (knot.normal.miss + below->normal.miss) / 2;
    knot.material = code_material(entropy, slot, below->material, above->material);
    return knot;
}

/* Each crossing is predicted from the one below it, and from the height above the stack. Where the
 * surface leaves the chunk, one of these stands in for the other. */
static ALWAYS_INLINE void code_stack(Entropy *entropy, const Columns *columns, Crossings *crossings,
                                     Stack stack, int axis)
{
    const bool has_below = stack.below != NO_HEIGHT;
    const bool has_above = stack.above != NO_HEIGHT;
    Slot slot = {crossings, 0, axis, stack.starts_solid};
    Knot above = knot_of(&columns->heights[stack.above], stack, axis);
    Knot below = knot_of(&columns->heights[has_below ? stack.below : stack.above], stack, axis);
    if (!has_below && !has_above)
        below = (Knot){0, EDGE_STEPS / 2, {direction_along(slot), UNKNOWN_MISS}, 0};

    const bool is_slope = has_below && has_above && below.step != above.step;
    const int last = has_above ? above.y / EDGE_STEPS : CHUNK_CELLS;
    for (int y = has_below ? below.y / EDGE_STEPS + 1 : 0; y <= last; y++) {
        slot.number = columns->numbers[y][stack.z][stack.x][axis];
        if (!has_above)
            above = below;
        below = code_knot(entropy, slot, y, &below, &above, is_slope);
    }
}

static ALWAYS_INLINE void code_all(Entropy *shared, bool is_decoding, Columns *columns,
                                   Crossings crossings)
{
    Entropy entropy = *shared;
    entropy.is_decoding = is_decoding;
    for (size_t i = NO_HEIGHT + 1; i < columns->height_count; i++)
        code_height_attributes(&entropy, columns, &crossings, i);
    for (size_t i = 0; i < columns->stack_counts[0]; i++)
        code_stack(&entropy, columns, &crossings, columns->stacks[0][i], 0);
    for (size_t i = 0; i < columns->stack_counts[1]; i++)
        code_stack(&entropy, columns, &crossings, columns->stacks[1][i], 2);
    *shared = entropy;
}

/* The compiler makes a copy for each direction and axis, with no tests of either. */
void code_surface(Entropy *entropy, Columns *columns, Crossings *crossings)
{
    if (entropy->is_decoding)
        code_all(entropy, true, columns, *crossings);
    else
        code_all(entropy, false, columns, *crossings);
}
