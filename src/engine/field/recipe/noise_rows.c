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

/* One octave's part of a sum. With one layer, it is that layer times its weight. */
typedef struct Addend {
    int layer_count;
    NoiseSlice slice;
    Epilogue epilogue;
} Addend;

static ALWAYS_INLINE void add_rows(bool is_first, bool is_ridged, Addend addend, int count,
                                   float *restrict sum)
{
    const NoiseSlice slice = addend.slice;
    for (int i = 0; i < count; i += LANES) {
        Lanes value = addend.layer_count == 2 ? slice_at(slice, i)
                                              : lanes_load(slice.below + i) * slice.below_weight;
        /* A plain noise starts from 0, and adding to that would change only the sign of a zero. */
        if (is_ridged || !is_first)
            value = fractal_add(is_ridged, is_first ? lanes_of(1) : lanes_load(sum + i), value);
        lanes_store(sum + i, finish(addend.epilogue, value));
    }
}

/* Each kind of octave gets a loop of its own. */
static ALWAYS_INLINE void add_slice(const Instruction *instruction, int octave, int layer_count,
                                    NoiseSlice slice, int count, float *sum)
{
    const Fractal *fractal = instruction->fractal;
    const Addend addend = {layer_count, slice,
                           octave + 1 == fractal->count ? instruction->epilogue : NO_EPILOGUE};
    if (fractal->is_ridged && octave == 0)
        add_rows(true, true, addend, count, sum);
    else if (fractal->is_ridged)
        add_rows(false, true, addend, count, sum);
    else if (octave == 0)
        add_rows(true, false, addend, count, sum);
    else
        add_rows(false, false, addend, count, sum);
}

static void add_octave(const Instruction *instruction, int octave, const float *values, int count,
                       float *sum)
{
    const NoiseSlice layer = {values, .below_weight = instruction->fractal->weights[octave]};
    add_slice(instruction, octave, 1, layer, count, sum);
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
        add_octave(instruction, i, sampler->octave, rows * ROW, out);
    }
    return finished_rows_at(instruction, out);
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

static void fill_layer(OctaveRun *run, const float per_metre[3], Strip strip, uint32_t y, Warp warp,
                       float *out)
{
    if (warp.along[0] || warp.along[2])
        fill_apart(OPCODE_NOISE2, run, per_metre, strip, (LatticePlace){.cell = y + (BitLanes){0}},
                   warp, out);
    else
        run_fill_layer(run, strip, y, out);
}

/* Like run_layer(), with a warp. */
static inline const float *layer_of(Stack *stack, const float per_metre[3], Strip strip, uint32_t y,
                                    Warp warp)
{
    OctaveRun *run = &stack->run;
    if (stack->layer_count > 0)
        return stack->layers[strip.first_row][y - run->axes[1].cell[0]];
    if (run_take_layer(run, strip, y))
        fill_layer(run, per_metre, strip, y, warp, run->layers[y % 2]);
    return run->layers[y % 2];
}

static void add_stack(const Instruction *instruction, int octave, Stack *stack, Strip strip,
                      int first_y, int rows, Warp warp, float *restrict sum)
{
    const Fractal *fractal = instruction->fractal;
    const NoiseAxis *heights = &stack->run.axes[1];
    const float weight = fractal->weights[octave];
    NoiseSlice slice = {0};
    for (int y = first_y; y < first_y + rows; y++, sum += ROW) {
        if (!slice.below || slice.cell != heights->cell[y]) {
            slice.cell = heights->cell[y];
            slice.below = layer_of(stack, fractal->per_metre[octave], strip, slice.cell, warp);
            slice.above = layer_of(stack, fractal->per_metre[octave], strip, slice.cell + 1, warp);
        }
        slice.above_weight = heights->fade[y] * weight;
        slice.below_weight = weight - slice.above_weight;
        add_slice(instruction, octave, 2, slice, ROW, sum);
    }
}

Values SIMD_NAME(compute_slab_noise)(Sampler *sampler, const Instruction *instruction, Strip strip,
                                     int first_y, int rows)
{
    const Fractal *fractal = instruction->fractal;
    Stack *stacks = &sampler->stacks[instruction->first_stack];
    float *out = take_rows(sampler, rows);
    if (is_stacked(sampler->tape, instruction)) {
        const Warp warp = warp_of(sampler, instruction, sampler->current, 0, ROW);
        for (int i = 0; i < fractal->count; i++)
            add_stack(instruction, i, &stacks[i], strip, first_y, rows, warp, out);
        return finished_rows_at(instruction, out);
    }
    for (int row = 0; row < rows; row++) {
        const Warp warp = warp_of(sampler, instruction, sampler->current, row, ROW);
        for (int i = 0; i < fractal->count; i++) {
            const LatticePlace y = instruction->opcode == OPCODE_NOISE3
                                       ? place_of(&stacks[i].run.axes[1], first_y + row)
                                       : (LatticePlace){0};
            fill_apart(instruction->opcode, &stacks[i].run, fractal->per_metre[i], strip, y, warp,
                       sampler->octave);
            add_octave(instruction, i, sampler->octave, ROW, out + row * ROW);
        }
    }
    return finished_rows_at(instruction, out);
}

/* Bounds. */

static void share_layers(const Sampler *sampler, Stack *stack)
{
    const NoiseAxis *heights = &stack->run.axes[1];
    memset(stack->shares, 0, sizeof stack->shares);
    for (int slab = 0; slab < SLABS; slab++) {
        const Heights rows = heights_of(sampler, slab);
        const int ends[2] = {rows.first, rows.end - 1};
        uint32_t layers[2];
        for (int i = 0; i < 2; i++) {
            layers[i] = heights->cell[ends[i]] - heights->cell[0];
            stack->shares[i][layers[i]][slab] = 1 - heights->fade[ends[i]];
            stack->shares[i][layers[i] + 1][slab] = heights->fade[ends[i]];
        }
        const float fade = layers[0] == layers[1] ? heights->fade[ends[1]] : 0;
        stack->shares[2][layers[1]][slab] = 1 - fade;
        stack->shares[2][layers[1] + 1][slab] = fade;
    }
}

void SIMD_NAME(begin_noise)(Sampler *sampler, const Instruction *instruction)
{
    const Grid *grid = &sampler->grid;
    for (int i = 0; i < instruction->fractal->count; i++) {
        const Octave *octave = &instruction->fractal->octaves[i];
        Stack *stack = &sampler->stacks[instruction->first_stack + i];
        run_begin(&stack->run, octave, grid);
        run_place_axis(&stack->run, octave, grid, 1);
        const uint32_t *cells = stack->run.axes[1].cell;
        const uint32_t crossed = cells[grid->size[1] - 1] - cells[0];
        const uint64_t slab_height =
            (uint64_t)sampler->slab_rows * (octave->frequency[1] << grid->lod);
        const bool is_smooth =
            sampler->tape->prunes && slab_height >> 32 == 0 && crossed + 2 <= MOST_LAYERS;
        stack->layer_count =
            is_smooth && is_stacked(sampler->tape, instruction) ? (int)crossed + 2 : 0;
        if (stack->layer_count > 0)
            share_layers(sampler, stack);
    }
}

static void measure_layers(Sampler *sampler, const Instruction *instruction, int octave,
                           Strip strip, float ranges[MOST_LAYERS][2])
{
    Stack *stack = &sampler->stacks[instruction->first_stack + octave];
    const Warp warp = warp_of(sampler, instruction, sampler->current, 0, ROW);
    for (int i = 0; i < stack->layer_count; i++) {
        float *layer = stack->layers[strip.first_row][i];
        fill_layer(&stack->run, instruction->fractal->per_metre[octave], strip,
                   stack->run.axes[1].cell[0] + (uint32_t)i, warp, layer);
        const Range range =
            range_of(layer, (strip.end_row - strip.first_row) * stack->run.row_size);
        ranges[i][0] = (float)range.min;
        ranges[i][1] = (float)range.max;
    }
}

static LaneRange stack_range(const Stack *stack, int strip_row, int first_slab)
{
    LaneRange all = {lanes_of(stack->layer_count ? 1 : -1), lanes_of(stack->layer_count ? -1 : 1)};
    for (int place = 0; place < 3 && stack->layer_count > 0; place++) {
        LaneRange sum = {{0}, {0}};
        for (int i = 0; i < stack->layer_count; i++) {
            const Lanes shares = lanes_load(stack->shares[place][i] + first_slab);
            sum.low += shares * stack->ranges[strip_row][i][0];
            sum.high += shares * stack->ranges[strip_row][i][1];
        }
        all = (LaneRange){lanes_min(all.low, sum.low), lanes_max(all.high, sum.high)};
    }
    return all;
}

void SIMD_NAME(bound_noise)(Sampler *sampler, const Instruction *instruction, Strip strip,
                            bool measures, SlabBounds *bounds)
{
    const Fractal *fractal = instruction->fractal;
    Stack *stacks = &sampler->stacks[instruction->first_stack];
    if (stacks->layer_count == 0)
        return;
    for (int i = 0; measures && i < fractal->count; i++)
        measure_layers(sampler, instruction, i, strip, stacks[i].ranges[strip.first_row]);
    for (int first = 0; first < SLABS; first += LANES) {
        LaneRange sum = {lanes_of(fractal_start(fractal)), lanes_of(fractal_start(fractal))};
        for (int i = 0; i < fractal->count; i++) {
            LaneRange range = stack_range(&stacks[i], strip.first_row, first);
            if (fractal->is_ridged)
                range = (LaneRange){-range_of_abs(range).high, -range_of_abs(range).low};
            sum.low += (range.low - OCTAVE_ROUNDING) * fractal->weights[i];
            sum.high += (range.high + OCTAVE_ROUNDING) * fractal->weights[i];
        }
        lanes_store(bounds->low + first, lanes_max(sum.low, lanes_load(bounds->low + first)));
        lanes_store(bounds->high + first, lanes_min(sum.high, lanes_load(bounds->high + first)));
    }
}
