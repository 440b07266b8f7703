/* Computes a recipe's noises on a grid. Where nothing warps them, neighbouring points share most of
 * the work: see octave.h. */
#include "engine/field/recipe/sampler.h"

/* For each axis, a displacement in metres at each column, or NULL for none. */
typedef struct Warp {
    const float *along[3];
} Warp;

/* Takes the warp of `count` columns from one row on. */
static Warp warp_of(Sampler *sampler, const Instruction *instruction, const Values *operands,
                    int row, int count)
{
    Warp warp = {0};
    for (int axis = 0; axis < 3; axis++) {
        const Values values = operands[instruction->operands[axis]];
        const float *at = values.at + row * values.step;
        for (int i = 0; instruction->operands[axis] && values.is_scalar && i < count; i += LANES)
            lanes_store(sampler->spread[axis] + i, lanes_of(*at));
        if (instruction->operands[axis])
            warp.along[axis] = values.is_scalar ? sampler->spread[axis] : at;
    }
    return warp;
}

static inline LatticePlace place_of(const NoiseAxis *axis, int index)
{
    return (LatticePlace){axis->cell[index] + (BitLanes){0}, lanes_of(axis->offset[index])};
}

static inline LatticePlace warped(LatticePlace place, const float *metres, int at, float per_metre)
{
    return metres ? place_shift(place, lanes_load(metres + at) * per_metre) : place;
}

static ALWAYS_INLINE void fill_rows(Opcode opcode, const OctaveRun *run, const float per_metre[3],
                                    Strip strip, LatticePlace y, Warp warp, float *out)
{
    const NoiseAxis *along_x = &run->axes[0];
    for (int row = strip.first_row, first = 0; row < strip.end_row; row++, first += run->row_size) {
        const LatticePlace z = place_of(&run->axes[2], row);
        for (int i = 0, at = first; i < run->row_size; i += LANES, at += LANES) {
            const LatticePlace x = {(BitLanes)lanes_load(along_x->cell + i),
                                    lanes_load(along_x->offset + i)};
            lanes_store(out + at, octave_at(opcode, run->seed + (BitLanes){0},
                                            warped(x, warp.along[0], at, per_metre[0]),
                                            warped(y, warp.along[1], at, per_metre[1]),
                                            warped(z, warp.along[2], at, per_metre[2])));
        }
    }
}

/* Computes an octave for each of a strip's columns by itself. */
static void fill_apart(Opcode opcode, const OctaveRun *run, const float per_metre[3], Strip strip,
                       LatticePlace y, Warp warp, float *out)
{
    if (opcode == OPCODE_NOISE2)
        fill_rows(OPCODE_NOISE2, run, per_metre, strip, y, warp, out);
    else if (opcode == OPCODE_NOISE3)
        fill_rows(OPCODE_NOISE3, run, per_metre, strip, y, warp, out);
    else
        fill_rows(opcode == OPCODE_CELL_BORDER ? OPCODE_CELL_BORDER : OPCODE_CELL_VALUE, run,
                  per_metre, strip, y, warp, out);
}

static inline Lanes add_to(const Fractal *fractal, int octave, const float *sum, Lanes weighted)
{
    return fractal_add(fractal->is_ridged,
                       octave > 0 ? lanes_load(sum) : lanes_of(fractal_start(fractal)), weighted);
}

static void add_octave(const Fractal *fractal, int octave, const float *values, int count,
                       float *restrict sum)
{
    const float weight = fractal->weights[octave];
    for (int i = 0; i < count; i += LANES)
        lanes_store(sum + i, add_to(fractal, octave, sum + i, lanes_load(values + i) * weight));
}

Values SIMD_NAME(compute_column_noise)(Sampler *sampler, const Instruction *instruction, int rows)
{
    const Fractal *fractal = instruction->fractal;
    const Strip all = {0, sampler->grid.size[2]};
    const Warp warp = warp_of(sampler, instruction, sampler->shared, 0, rows * ROW);
    OctaveRun *run = &sampler->column_run;
    float *out = take_rows(sampler, rows);
    for (int i = 0; i < fractal->count; i++) {
        run_begin(run, &fractal->octaves[i], &sampler->grid);
        if (instruction->opcode == OPCODE_NOISE2 && !warp.along[0] && !warp.along[2])
            run_fill_layer(run, all, 0, sampler->octave);
        else
            fill_apart(instruction->opcode, run, fractal->per_metre[i], all, (LatticePlace){0},
                       warp, sampler->octave);
        add_octave(fractal, i, sampler->octave, rows * ROW, out);
    }
    return rows_at(instruction, out);
}

/* Whether it is 3D noise whose layers are the same at every height. */
static bool is_stacked(const Tape *tape, const Instruction *instruction)
{
    const Slot *warp = instruction->operands;
    const unsigned fixed = 1U << SCOPE_WORLD | 1U << SCOPE_COLUMN;
    return instruction->opcode == OPCODE_NOISE3 && !warp[1] &&
           fixed >> tape->instructions[warp[0]].scope & fixed >> tape->instructions[warp[2]].scope &
               1;
}

/* Like run_layer(), with a warp. */
static inline const float *layer_of(OctaveRun *run, const float per_metre[3], Strip strip,
                                    uint32_t y, Warp warp)
{
    if (!warp.along[0] && !warp.along[2])
        return run_layer(run, strip, y);
    if (run_take_layer(run, strip, y)) {
        const LatticePlace layer = {.cell = y + (BitLanes){0}};
        fill_apart(OPCODE_NOISE2, run, per_metre, strip, layer, warp, run->layers[y % 2]);
    }
    return run->layers[y % 2];
}

static void add_stack(const Fractal *fractal, int octave, OctaveRun *run, Strip strip, int first_y,
                      int rows, Warp warp, float *restrict sum)
{
    const NoiseAxis *heights = &run->axes[1];
    const float weight = fractal->weights[octave];
    NoiseSlice slice = {0};
    for (int y = first_y; y < first_y + rows; y++, sum += ROW) {
        if (!slice.below || slice.cell != heights->cell[y]) {
            slice.cell = heights->cell[y];
            slice.below = layer_of(run, fractal->per_metre[octave], strip, slice.cell, warp);
            slice.above = layer_of(run, fractal->per_metre[octave], strip, slice.cell + 1, warp);
        }
        slice.above_weight = heights->fade[y] * weight;
        slice.below_weight = weight - slice.above_weight;
        for (int i = 0; i < ROW; i += LANES)
            lanes_store(sum + i, add_to(fractal, octave, sum + i, slice_at(slice, i)));
    }
}

Values SIMD_NAME(compute_slab_noise)(Sampler *sampler, const Instruction *instruction, Strip strip,
                                     int first_y, int rows)
{
    const Fractal *fractal = instruction->fractal;
    OctaveRun *runs = &sampler->runs[instruction->first_run];
    float *out = take_rows(sampler, rows);
    if (is_stacked(sampler->tape, instruction)) {
        const Warp warp = warp_of(sampler, instruction, sampler->current, 0, ROW);
        for (int i = 0; i < fractal->count; i++)
            add_stack(fractal, i, &runs[i], strip, first_y, rows, warp, out);
        return rows_at(instruction, out);
    }
    for (int row = 0; row < rows; row++) {
        const Warp warp = warp_of(sampler, instruction, sampler->current, row, ROW);
        for (int i = 0; i < fractal->count; i++) {
            const LatticePlace y = instruction->opcode == OPCODE_NOISE3
                                       ? place_of(&runs[i].axes[1], first_y + row)
                                       : (LatticePlace){0};
            fill_apart(instruction->opcode, &runs[i], fractal->per_metre[i], strip, y, warp,
                       sampler->octave);
            add_octave(fractal, i, sampler->octave, ROW, out + row * ROW);
        }
    }
    return rows_at(instruction, out);
}
