/* Bounds a tape's values over a box, by interval arithmetic. */
#include "engine/field/recipe/tape.h"

static LaneRange lanes_in(Bound bound)
{
    return (LaneRange){lanes_of(bound.low), lanes_of(bound.high)};
}

static Bound bound_of_range(const Tape *tape, Range range)
{
    return bound_between(tape, (float)range.min, (float)range.max);
}

static Bound bound_arithmetic(const Tape *tape, Opcode opcode, Bound first, Bound second)
{
    const LaneRange a = lanes_in(first);
    const LaneRange b = lanes_in(second);
    const LaneRange range = operate_on_ranges(opcode, a, b);
    Bound bound = bound_between(tape, range.low[0], range.high[0]);
    if (tape->prunes && result_is_operand(opcode, 0, a, b)[0])
        bound.equals = 0;
    else if (tape->prunes && result_is_operand(opcode, 1, b, a)[0])
        bound.equals = 1;
    return bound;
}

Bound tape_bound_nearest(const Tape *tape, const Instruction *instruction, Bound limit, Box box)
{
    if (!instruction->operands[0])
        limit = bound_between(tape, (float)NO_LIMIT, (float)NO_LIMIT);
    const double cell_size = tape->source.cell_size;
    const double reach = (limit.high + fabsf(limit.high) * 1e-6) / cell_size;
    const Range cells = shape_tree_bounds(instruction->shapes, box, reach);
    const Bound own = bound_of_range(tape, (Range){cells.min * cell_size, cells.max * cell_size});
    Bound bound = bound_between(tape, MIN(own.low, limit.low), MIN(own.high, limit.high));
    bound.equals = tape->prunes && own.low >= limit.high ? 0 : -1;
    return bound;
}

static Range heightmap_bounds(const Heightmap *map, Box box)
{
    const Range metres = heightmap_range(map, box);
    const double rounding = 3e-7 * (fabs(metres.min) + fabs(metres.max));
    return (Range){metres.min - rounding, metres.max + rounding};
}

Bound tape_bound(const Tape *tape, Slot slot, const Bound *bounds, Box box)
{
    const Instruction *instruction = &tape->instructions[slot];
    const Opcode opcode = instruction->opcode;
    if (opcode == OPCODE_CONSTANT)
        return (Bound){(float)instruction->number, (float)instruction->number, true, -1};
    const Bound a = bounds[instruction->operands[0]];
    const Bound b = bounds[instruction->operands[1]];
    const Bound c = bounds[instruction->operands[2]];
    if (is_arithmetic(opcode)) {
        Bound bound = bound_arithmetic(tape, opcode, a, b);
        bound.is_constant |= instruction->scope == SCOPE_WORLD;
        return bound;
    }
    if (is_fractal(opcode)) {
        const Range warp[3] = {{a.low, a.high}, {b.low, b.high}, {c.low, c.high}};
        return bound_of_range(
            tape, fractal_bounds(instruction->fractal, opcode, box, warp, tape->source.cell_size));
    }
    switch (opcode) {
    case OPCODE_CURVE: {
        const LaneRange range = range_of_curve(instruction->curve, lanes_in(a));
        return bound_between(tape, range.low[0], range.high[0]);
    }
    case OPCODE_HEIGHTMAP:
        return bound_of_range(tape, heightmap_bounds(instruction->map, box));
    case OPCODE_NEAREST:
        return tape_bound_nearest(tape, instruction, a, box);
    case OPCODE_DEPTH:
        return bound_between(tape, -MOST_QUOTIENT, MOST_QUOTIENT);
    case OPCODE_SLOPE:
        return bound_between(tape, 0, 90);
    default:
        return bound_between(tape,
                             tape_coordinate(tape, instruction, box.min.at[opcode - OPCODE_X]),
                             tape_coordinate(tape, instruction, box.max.at[opcode - OPCODE_X]));
    }
}

Range recipe_bounds(const Source *source, Box box)
{
    const Tape *tape = (const Tape *)source;
    box = (Box){tape_clamp(box.min), tape_clamp(box.max)};
    Bound bounds[MAX_INSTRUCTIONS];
    for (Slot slot = 0; slot <= tape->solid; slot++)
        bounds[slot] = tape_bound(tape, slot, bounds, box);
    return (Range){bounds[tape->solid].low * tape->scale, bounds[tape->solid].high * tape->scale};
}
