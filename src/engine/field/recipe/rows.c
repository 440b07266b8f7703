/* Computes arithmetic on rows of values, and the instructions that a grid's points share. */
#include "engine/field/recipe/sampler.h"

static ALWAYS_INLINE void run_rows(Opcode opcode, Epilogue epilogue, Values a, Values b, int rows,
                                   float *out)
{
    for (int row = 0; row < rows; row++, out += ROW) {
        /* A scalar is read before the loop, since the compiler must assume that `out` changes it.
         */
        const Lanes first = a.is_scalar ? values_load(a, row, 0) : (Lanes){0};
        const Lanes second = b.is_scalar ? values_load(b, row, 0) : (Lanes){0};
        for (int i = 0; i < ROW; i += LANES) {
            lanes_store(
                out + i,
                finish(epilogue, operate(opcode, a.is_scalar ? first : values_load(a, row, i),
                                         b.is_scalar ? second : values_load(b, row, i))));
        }
    }
}

static inline Values with_form(Values values, bool is_scalar)
{
    values.is_scalar = is_scalar;
    return values;
}

/* Each form of the operands gets a loop of its own. */
static ALWAYS_INLINE void run_opcode(Opcode opcode, Epilogue epilogue, Values a, Values b, int rows,
                                     float *out)
{
    if (!a.is_scalar && (!is_binary(opcode) || b.is_scalar))
        run_rows(opcode, epilogue, with_form(a, false), with_form(b, true), rows, out);
    else if (!a.is_scalar)
        run_rows(opcode, epilogue, with_form(a, false), with_form(b, false), rows, out);
    else if (is_binary(opcode) && !b.is_scalar)
        run_rows(opcode, epilogue, with_form(a, true), with_form(b, false), rows, out);
    else
        run_rows(opcode, epilogue, with_form(a, true), with_form(b, true), rows, out);
}

#define RUN(opcode)                                                                                \
    case opcode:                                                                                   \
        run_opcode(opcode, epilogue, a, b, rows, out);                                             \
        break

Values SIMD_NAME(compute_arithmetic)(Sampler *sampler, const Instruction *instruction,
                                     const Values *operands, int rows)
{
    const Values a = operands[instruction->operands[0]];
    const Values b = operands[instruction->operands[1]];
    if (a.ahead | b.ahead) {
        Values done = passed_on(instruction, a.ahead ? a : b);
        done.ahead--;
        return done;
    }
    const Epilogue epilogue = instruction->epilogue;
    float *out = a.is_spare ? (float *)a.at : b.is_spare ? (float *)b.at : take_rows(sampler, rows);
    switch (instruction->opcode) {
        RUN(OPCODE_ADD);
        RUN(OPCODE_SUBTRACT);
        RUN(OPCODE_MULTIPLY);
        RUN(OPCODE_DIVIDE);
        RUN(OPCODE_MIN);
        RUN(OPCODE_MAX);
        RUN(OPCODE_NEGATE);
        RUN(OPCODE_ABS);
        RUN(OPCODE_SQRT);
        RUN(OPCODE_SQUARE);
        RUN(OPCODE_EASE);
    default:
        for (int row = 0; row < rows; row++) {
            for (int i = 0; i < ROW; i += LANES)
                lanes_store(out + row * ROW + i,
                            finish(epilogue, curve_at(instruction->curve, values_load(a, row, i))));
        }
    }
    return finished_rows_at(instruction, out);
}

void SIMD_NAME(mark_needs)(Sampler *sampler, Slot count)
{
    uint8_t *needs = sampler->needs;
    for (int slot = count - 1; slot > 0; slot--) {
        const Instruction *instruction = &sampler->tape->instructions[slot];
        const Bound bound = sampler->bounds[slot];
        if (!needs[slot] || bound.is_constant || sampler->shared[slot].at)
            continue;
        const bool reads_points =
            instruction->scope == SCOPE_POINT && instruction->opcode != OPCODE_SLOPE;
        for (int i = 0; i < MAX_OPERANDS; i++) {
            if (bound.equals < 0 || bound.equals == i)
                needs[instruction->operands[i]] |=
                    NEEDS_VALUES | (reads_points ? NEEDS_AT_POINTS : 0);
        }
    }
}

static Values compute_coordinate(Sampler *sampler, const Instruction *instruction, int rows)
{
    const Grid *grid = &sampler->grid;
    const int axis = (int)(instruction->opcode - OPCODE_X);
    float *out = take_rows(sampler, rows);
    float *along = axis == 1 ? out : sampler->octave;
    for (int i = 0; i < grid->size[axis]; i++)
        along[i] = tape_coordinate(sampler->tape, instruction, grid_coordinate(grid, axis, i));
    for (int z = 0; z < grid->size[2] && axis != 1; z++) {
        for (int x = 0; x < grid->size[0]; x++)
            out[z * grid->size[0] + x] = along[axis == 0 ? x : z];
    }
    return rows_at(instruction, out);
}

static Values compute(Sampler *sampler, Slot slot)
{
    const Instruction *instruction = &sampler->tape->instructions[slot];
    const Bound *bound = &sampler->bounds[slot];
    const Grid *grid = &sampler->grid;
    const int rows =
        instruction->scope == SCOPE_HEIGHT ? 1 : (grid->size[0] * grid->size[2] + ROW - 1) / ROW;
    if (bound->is_constant)
        return scalar_at(&bound->low);
    if (bound->equals >= 0)
        return passed_on(instruction, sampler->shared[instruction->operands[bound->equals]]);
    if (is_fractal(instruction->opcode))
        return SIMD_NAME(compute_column_noise)(sampler, instruction, rows);
    if (instruction->opcode == OPCODE_HEIGHTMAP) {
        float *out = take_rows(sampler, rows);
        heightmap_fill(instruction->map, grid, out);
        return rows_at(instruction, out);
    }
    if (instruction->opcode <= OPCODE_Z)
        return compute_coordinate(sampler, instruction, rows);
    return SIMD_NAME(compute_arithmetic)(sampler, instruction, sampler->shared, rows);
}

void SIMD_NAME(compute_shared)(Sampler *sampler, Slot count)
{
    sampler->free = sampler->shared_end;
    for (Slot slot = 0; slot < count; slot++) {
        if (sampler->tape->instructions[slot].scope != SCOPE_POINT && !sampler->shared[slot].at &&
            (sampler->needs[slot] || slot == 0))
            sampler->shared[slot] = compute(sampler, slot);
    }
    sampler->shared_end = sampler->free;
}
