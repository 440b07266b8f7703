/* Samples a recipe on a grid: bounds each slab, and computes what those bounds leave open. */
#include "engine/field/recipe/sampler.h"

static void set_bounds(SlabBounds *bounds, float low, float high)
{
    for (int slab = 0; slab < SLABS; slab++) {
        bounds->low[slab] = low;
        bounds->high[slab] = high;
    }
}

/* Returns a column instruction's values in a strip, which are the same in every row. */
static Values in_strip(const Sampler *sampler, Slot slot, Strip strip)
{
    const Values all = sampler->shared[slot];
    return all.is_scalar ? all : (Values){.at = all.at + strip.first_row * sampler->grid.size[0]};
}

static Values at_heights(const Sampler *sampler, Slot slot, int first_y)
{
    const Values all = sampler->shared[slot];
    return all.is_scalar ? all : (Values){all.at + first_y, 1, .is_scalar = true};
}

static Range range_in(Values values, int count, bool varies)
{
    return range_of(values.at, varies ? count : 1);
}

/* Sets what holds for every strip. */
static void bound_heights(Sampler *sampler)
{
    const SlotList *constants = &sampler->inputs[SCOPE_WORLD];
    for (const Slot *slot = constants->at; slot < constants->at + constants->count; slot++) {
        sampler->current[*slot] = scalar_at(&sampler->bounds[*slot].low);
        set_bounds(&sampler->slabs[*slot], sampler->bounds[*slot].low, sampler->bounds[*slot].low);
    }
    const SlotList *list = &sampler->inputs[SCOPE_HEIGHT];
    for (const Slot *slot = list->at; slot < list->at + list->count; slot++) {
        for (int slab = 0; slab < SLABS; slab++) {
            const Heights heights = heights_of(sampler, slab);
            const Values values = at_heights(sampler, *slot, heights.first);
            const Range range = range_in(values, heights.end - heights.first, values.step != 0);
            sampler->slabs[*slot].low[slab] = (float)range.min;
            sampler->slabs[*slot].high[slab] = (float)range.max;
        }
    }
}

static inline LaneRange load_range(const SlabBounds *bounds, int first)
{
    return (LaneRange){lanes_load(bounds->low + first), lanes_load(bounds->high + first)};
}

static void bound_arithmetic(Sampler *sampler, const Instruction *instruction, SlabBounds *out)
{
    const Opcode opcode = instruction->opcode;
    for (int first = 0; first < SLABS; first += LANES) {
        const LaneRange a = load_range(&sampler->slabs[instruction->operands[0]], first);
        const LaneRange b = load_range(&sampler->slabs[instruction->operands[1]], first);
        const LaneRange range = opcode == OPCODE_CURVE ? range_of_curve(instruction->curve, a)
                                                       : operate_on_ranges(opcode, a, b);
        lanes_store(out->low + first, range.low);
        lanes_store(out->high + first, range.high);
        out->is_constant |= (uint8_t)(lanes_bits(range.low == range.high) << first);
        out->equals[0] |= (uint8_t)(lanes_bits(result_is_operand(opcode, 0, a, b)) << first);
        out->equals[1] |= (uint8_t)(lanes_bits(result_is_operand(opcode, 1, b, a)) << first);
    }
}

static void bound_nearest(Sampler *sampler, const Instruction *instruction, Strip strip,
                          SlabBounds *out)
{
    const Grid *grid = &sampler->grid;
    const SlabBounds *limit = &sampler->slabs[instruction->operands[0]];
    for (int slab = 0; slab < SLABS; slab++) {
        const Heights heights = heights_of(sampler, slab);
        const Box box = {grid_point(grid, 0, heights.first, strip.first_row),
                         grid_point(grid, grid->size[0] - 1, heights.end - 1, strip.end_row - 1)};
        const Bound bound = tape_bound_nearest(
            sampler->tape, instruction,
            bound_between(sampler->tape, limit->low[slab], limit->high[slab]), box);
        out->low[slab] = bound.low;
        out->high[slab] = bound.high;
        out->equals[0] |= (uint8_t)((bound.equals == 0) << slab);
    }
}

static void bound_slabs(Sampler *sampler, Strip strip, bool measures)
{
    const int columns = (strip.end_row - strip.first_row) * sampler->grid.size[0];
    const SlotList *inputs = &sampler->inputs[SCOPE_COLUMN];
    for (const Slot *slot = inputs->at; slot < inputs->at + inputs->count; slot++) {
        const Values values = sampler->current[*slot] = in_strip(sampler, *slot, strip);
        const Range range = range_in(values, columns, !values.is_scalar);
        set_bounds(&sampler->slabs[*slot], (float)range.min, (float)range.max);
    }
    const SlotList *points = &sampler->points;
    for (const Slot *slot = points->at; slot < points->at + points->count; slot++) {
        const Instruction *instruction = &sampler->tape->instructions[*slot];
        const Bound in_box = sampler->bounds[*slot];
        SlabBounds *out = &sampler->slabs[*slot];
        if (in_box.equals >= 0)
            *out = sampler->slabs[instruction->operands[in_box.equals]];
        out->equals[0] = out->equals[1] = out->is_constant = 0;
        if (in_box.equals >= 0)
            out->equals[in_box.equals] = UINT8_MAX;
        else if (!sampler->tape->prunes || is_fractal(instruction->opcode))
            set_bounds(out, in_box.low, in_box.high);
        else if (instruction->opcode == OPCODE_NEAREST)
            bound_nearest(sampler, instruction, strip, out);
        else
            bound_arithmetic(sampler, instruction, out);
        if (instruction->opcode == OPCODE_NOISE3 && sampler->tape->prunes)
            SIMD_NAME(bound_noise)(sampler, instruction, strip, measures, out);
    }
}

static void list_needs(Sampler *sampler)
{
    const Tape *tape = sampler->tape;
    sampler->points.count = 0;
    for (Scope scope = 0; scope < SCOPE_POINT; scope++)
        sampler->inputs[scope].count = 0;
    for (Slot slot = 0; slot < tape->grid_count; slot++) {
        const Scope scope =
            sampler->bounds[slot].is_constant ? SCOPE_WORLD : tape->instructions[slot].scope;
        SlotList *list = scope == SCOPE_POINT ? &sampler->points : &sampler->inputs[scope];
        if (sampler->needs[slot] & NEEDS_AT_POINTS || slot == 0)
            list->at[list->count++] = slot;
    }
}

static void begin_grid(Sampler *sampler, const Tape *tape, Grid grid)
{
    sampler->tape = tape;
    sampler->grid = grid;
    sampler->slab_rows = MAX(LEAST_SLAB_ROWS, (grid.size[1] + SLABS - 1) / SLABS);
    sampler->slab_count = (grid.size[1] + sampler->slab_rows - 1) / sampler->slab_rows;
    sampler->has_material_bounds = false;
    sampler->shared_end = (float *)(sampler->stacks + tape->stack_count);
    memset(sampler->shared, 0, (size_t)tape->count * sizeof(Values));
    memset(sampler->needs, 0, (size_t)tape->count);
    for (Slot slot = 0; slot < tape->grid_count; slot++)
        sampler->bounds[slot] = tape_bound(tape, slot, sampler->bounds, grid_box(&grid));
    sampler->needs[tape->solid] = sampler->needs[tape->ground] = NEEDS_VALUES | NEEDS_AT_POINTS;
    SIMD_NAME(mark_needs)(sampler, tape->grid_count);
    SIMD_NAME(compute_shared)(sampler, tape->grid_count);
    list_needs(sampler);
    bound_heights(sampler);
    for (int i = 0; i < sampler->points.count; i++) {
        const Instruction *instruction = &tape->instructions[sampler->points.at[i]];
        if (is_fractal(instruction->opcode))
            SIMD_NAME(begin_noise)(sampler, instruction);
    }
}

Range SIMD_NAME(recipe_sample_columns)(const Source *source, Samples *samples)
{
    const Tape *tape = (const Tape *)source;
    const Grid *grid = &samples->grid;
    Sampler *sampler = samples->scratch;
    begin_grid(sampler, tape, *grid);
    LaneRange all = {lanes_of(INFINITY), lanes_of(-INFINITY)};
    for (int row = 0, number = 0; row < grid->size[2];
         row = strip_from(grid, row).end_row, number++) {
        bound_slabs(sampler, strip_from(grid, row), true);
        sampler->air[number] = sampler->solid[number] = 0;
        for (int first = 0; first < SLABS; first += LANES) {
            const LaneRange range = load_range(&sampler->slabs[tape->solid], first);
            sampler->air[number] |= (uint8_t)(lanes_bits(range.low >= 0) << first);
            sampler->solid[number] |= (uint8_t)(lanes_bits(range.high * tape->scale < 0) << first);
            all = (LaneRange){lanes_min(all.low, range.low), lanes_max(all.high, range.high)};
        }
    }
    return range_of_lanes(all.low * tape->scale, all.high * tape->scale);
}

/* Filling. */

/* Rows that are computed together, and a bit for each slab that they lie in. Few long loops cost
 * less than many short ones, even though they can be pruned only as far as all their slabs can. */
typedef struct Band {
    Heights heights;
    unsigned slabs;
} Band;

static bool is_constant_in(const SlabBounds *bounds, unsigned slabs)
{
    bool is_constant = (bounds->is_constant & slabs) == slabs;
    for (unsigned rest = slabs; is_constant && rest; rest &= rest - 1)
        is_constant = bounds->low[lowest_bit32(rest)] == bounds->low[lowest_bit32(slabs)];
    return is_constant;
}

/* Lists the instructions that a band needs, last first, and returns how many there are. */
static int list_steps(Sampler *sampler, unsigned slabs)
{
    const Tape *tape = sampler->tape;
    uint8_t *needs = sampler->needs;
    memset(needs, 0, (size_t)tape->grid_count);
    needs[tape->solid] = needs[tape->ground] = 1;
    int count = 0;
    for (const Slot *slot = sampler->points.at + sampler->points.count;
         slot-- > sampler->points.at;) {
        const Slot *operands = tape->instructions[*slot].operands;
        const SlabBounds *own = &sampler->slabs[*slot];
        const bool is_open = needs[*slot] & !is_constant_in(own, slabs);
        const bool is_first = (own->equals[0] & slabs) == slabs;
        const bool is_second = !is_first & ((own->equals[1] & slabs) == slabs);
        needs[operands[0]] |= is_open & !is_second;
        needs[operands[1]] |= is_open & !is_first;
        needs[operands[2]] |= is_open;
        sampler->steps[count] =
            (struct BandStep){*slot, (uint8_t)(is_open ? is_first + 2 * is_second : STEP_CONSTANT)};
        count += needs[*slot];
    }
    return count;
}

static Values compute(Sampler *sampler, struct BandStep step, Strip strip, Band band)
{
    const Instruction *instruction = &sampler->tape->instructions[step.slot];
    const Heights heights = band.heights;
    const int rows = heights.end - heights.first;
    if (step.way == STEP_CONSTANT)
        return scalar_at(&sampler->slabs[step.slot].low[lowest_bit32(band.slabs)]);
    if (step.way != STEP_COMPUTED)
        return passed_on(instruction,
                         sampler->current[instruction->operands[step.way == STEP_SECOND]]);
    if (is_fractal(instruction->opcode))
        return SIMD_NAME(compute_slab_noise)(sampler, instruction, strip, heights.first, rows);
    if (instruction->opcode == OPCODE_NEAREST)
        return SIMD_NAME(compute_nearest)(sampler, instruction, strip, heights);
    return SIMD_NAME(compute_arithmetic)(sampler, instruction, sampler->current, rows);
}

/* Adding zero clears the sign of a zero, which pruning may have changed. */
static void store(const Samples *samples, float *array, Strip strip, Heights heights, Values values,
                  float scale)
{
    for (int y = heights.first; y < heights.end; y++) {
        float *restrict out = array + samples_index(samples, 0, y, strip.first_row);
        for (int i = 0; i < ROW; i += LANES)
            lanes_store(out + i, values_load(values, y - heights.first, i) * scale + 0.0F);
    }
}

static void fill_band(Sampler *sampler, Samples *samples, Strip strip, Band band)
{
    const Tape *tape = sampler->tape;
    const Heights heights = band.heights;
    const SlotList *inputs = &sampler->inputs[SCOPE_HEIGHT];
    for (const Slot *slot = inputs->at; slot < inputs->at + inputs->count; slot++)
        sampler->current[*slot] = at_heights(sampler, *slot, heights.first);
    sampler->free = sampler->shared_end;
    for (int i = list_steps(sampler, band.slabs); i-- > 0;)
        sampler->current[sampler->steps[i].slot] = compute(sampler, sampler->steps[i], strip, band);
    store(samples, samples->natural, strip, heights, sampler->current[tape->solid], tape->scale);
    if (tape->ground != tape->solid)
        store(samples, samples->ground, strip, heights, sampler->current[tape->ground],
              tape->scale);
}

/* Returns the slabs that have this sign in a strip, and in all within two rows of it. */
static unsigned calm_slabs(const uint8_t *signs, const Grid *grid, int number)
{
    const int strip_rows = STRIP_WIDTH / grid->size[0];
    const int last = (grid->size[2] - 1) / strip_rows;
    const int reach = strip_rows > 1 ? 1 : 2;
    unsigned calm = UINT8_MAX;
    for (int i = MAX(number - reach, 0); i <= MIN(number + reach, last); i++)
        calm &= signs[i];
    return calm;
}

/* Returns the heights of a slab that may be within two points of a change of sign. */
static Heights heights_near_surface(const Sampler *sampler, int slab, unsigned air, unsigned solid)
{
    const Heights all = heights_of(sampler, slab);
    const unsigned alike = air >> slab & 1 ? air : solid;
    const bool is_calm_below = slab == 0 || alike >> (slab - 1) & 1;
    const bool is_calm_above = slab + 1 == sampler->slab_count || alike >> (slab + 1) & 1;
    if (!(alike >> slab & 1) || (!is_calm_below && !is_calm_above))
        return all;
    if (!is_calm_above)
        return (Heights){all.end - 2, all.end};
    return (Heights){all.first, is_calm_below ? all.first : MIN(all.first + 2, all.end)};
}

/* The masks give the slabs that need only their signs, apart from their rows beside the others. */
static void fill_strip(Sampler *sampler, Samples *samples, Strip strip, unsigned air,
                       unsigned solid)
{
    if (air != UINT8_MAX && solid != UINT8_MAX)
        bound_slabs(sampler, strip, false);
    Band band = {0};
    for (int slab = 0; slab < sampler->slab_count; slab++) {
        const Heights all = heights_of(sampler, slab);
        const Heights near = heights_near_surface(sampler, slab, air, solid);
        const Heights far = near.first > all.first ? (Heights){all.first, near.first}
                                                   : (Heights){near.end, all.end};
        store(samples, samples->natural, strip, far, scalar_at(&(float){1}),
              air >> slab & 1 ? 1 : -1);
        if (near.first == near.end)
            continue;
        if (band.slabs &&
            (near.first > band.heights.end || near.end - band.heights.first > MOST_BAND_ROWS)) {
            fill_band(sampler, samples, strip, band);
            band.slabs = 0;
        }
        band = (Band){{band.slabs ? band.heights.first : near.first, near.end},
                      band.slabs | 1U << slab};
    }
    if (band.slabs)
        fill_band(sampler, samples, strip, band);
}

void SIMD_NAME(recipe_fill)(const Source *source, Samples *samples, Coverage coverage)
{
    const Tape *tape = (const Tape *)source;
    const Grid *grid = &samples->grid;
    Sampler *sampler = samples->scratch;
    const bool skips = coverage == COVER_SURFACE && tape->prunes;
    samples->natural = samples->storage[tape->ground == tape->solid ? STAGE_GROUND : STAGE_NATURAL];
    for (int row = 0, number = 0; row < grid->size[2];
         row = strip_from(grid, row).end_row, number++) {
        fill_strip(sampler, samples, strip_from(grid, row),
                   skips ? calm_slabs(sampler->air, grid, number) : 0,
                   skips ? calm_slabs(sampler->solid, grid, number) : 0);
    }
}
