/* Applies a recipe's material rules to points on a grid's edges, a row of them at a time.
 *
 * Values that the grid has at an edge's ends are interpolated, and not computed afresh. A coarse
 * level's vertex may be far from the true surface, and only then does it get that surface's
 * material. */
#include "engine/field/recipe/sampler.h"

/* Up to a row of points. The rest of each array repeats the last of them. */
typedef struct Batch {
    const Samples *samples;
    int count;
    Edge edges[ROW];
    int32_t columns[2][ROW]; /* of the edges' ends */
    _Alignas(32) float fractions[ROW];
} Batch;

static void load_batch(Batch *batch, EdgePoints points, size_t first)
{
    const int32_t steps[3] = {1, 0, batch->samples->stride[2]};
    batch->count = (int)MIN(points.count - first, ROW);
    for (int i = 0; i < ROW; i++) {
        const size_t from = first + (size_t)MIN(i, batch->count - 1);
        const Edge edge = batch->edges[i] = points.edges[from];
        batch->fractions[i] = points.fractions[from];
        batch->columns[0][i] = edge.at[0] + edge.at[2] * steps[2];
        batch->columns[1][i] = batch->columns[0][i] + steps[edge.axis];
    }
}

/* The result stays between the two, so that it is within the grid's bounds to the bit. */
static void interpolate(const Batch *batch, bool jumps, const float *starts, const float *ends,
                        float *out)
{
    for (int i = 0; i < ROW; i += LANES) {
        const Lanes a = lanes_load(starts + i);
        const Lanes b = lanes_load(ends + i);
        const Lanes t = lanes_load(batch->fractions + i);
        const Lanes between =
            lanes_min(lanes_max(lanes_lerp(a, b, t), lanes_min(a, b)), lanes_max(a, b));
        lanes_store(out + i, jumps ? lanes_select(t > 0.5F, b, a) : between);
    }
}

static Values gather(Sampler *sampler, const Batch *batch, Slot slot)
{
    const Instruction *instruction = &sampler->tape->instructions[slot];
    const Values all = sampler->shared[slot];
    if (all.is_scalar)
        return all;
    float ends[2][ROW];
    for (int i = 0; i < ROW; i++) {
        const Edge edge = batch->edges[i];
        const bool is_column = instruction->scope == SCOPE_COLUMN;
        ends[0][i] = all.at[is_column ? batch->columns[0][i] : edge.at[1]];
        ends[1][i] = all.at[is_column ? batch->columns[1][i] : edge.at[1] + (edge.axis == 1)];
    }
    float *out = take_rows(sampler, 1);
    interpolate(batch, instruction->jumps, ends[0], ends[1], out);
    return rows_at(instruction, out);
}

/* A cave's values can pull a coarse vertex well under the ground that it stands for. So a long edge
 * that crosses the ground gets the ground's cover, wherever its vertex lies. */
static inline float depth_at(const Tape *tape, const Samples *samples, Edge edge, float fraction)
{
    const float *start =
        samples->ground + samples_index(samples, edge.at[0], edge.at[1], edge.at[2]);
    if (samples->grid.lod > 0 && (start[0] < 0) != (start[samples->stride[edge.axis]] < 0))
        return 0;
    return tape_depth(tape, samples_along_edge(samples, samples->ground, edge, fraction));
}

/* The height is compared with those of the next columns along x and z. */
static void find_slopes(const Sampler *sampler, const Batch *batch, Values heights, float *out)
{
    const Grid *grid = &sampler->grid;
    float rises[2][ROW] = {0};
    for (int i = 0; i < ROW && !heights.is_scalar; i++) {
        const float *here = heights.at + batch->columns[0][i];
        const uint8_t *at = batch->edges[i].at;
        rises[0][i] = here[at[0] + 1 < grid->size[0]] - *here;
        rises[1][i] = here[at[2] + 1 < grid->size[2] ? grid->size[0] : 0] - *here;
    }
    const float per_cell = (float)(1 / (sampler->tape->source.cell_size * (1 << grid->lod)));
    for (int i = 0; i < ROW; i += LANES)
        lanes_store(out + i, slope_degrees(lanes_load(rises[0] + i) * per_cell,
                                           lanes_load(rises[1] + i) * per_cell));
}

/* Returns where some of a batch's edges start along one axis of an octave's lattice. The 64-bit
 * positions are summed in parts, so that they fit into lanes. */
static inline LatticePlace place_starts(const Grid *grid, const Octave *octave, int axis,
                                        BitLanes points)
{
    const uint64_t first = octave_position(octave, axis, grid_coordinate(grid, axis, 0));
    const uint64_t step = octave->frequency[axis] << grid->lod;
    const BitLanes low = (uint16_t)first + points * (uint16_t)step;
    const BitLanes middle = (uint16_t)(first >> 16) + points * (uint16_t)(step >> 16) + (low >> 16);
    const IntLanes offset = (IntLanes)((middle & 0xffff) << 8 | (low & 0xffff) >> 8);
    return (LatticePlace){(uint32_t)(first >> 32) + points * (uint32_t)(step >> 32) +
                              (middle >> 16),
                          __builtin_convertvector(offset, Lanes) * 0x1p-24F};
}

static ALWAYS_INLINE Lanes octave_on_edges(Opcode opcode, const Sampler *sampler,
                                           const Batch *batch, const Instruction *instruction,
                                           int octave, int first)
{
    const Fractal *fractal = instruction->fractal;
    const float edge_metres = (float)(sampler->tape->source.cell_size * (1 << sampler->grid.lod));
    const BitLanes edges = (BitLanes)lanes_load(batch->edges + first);
    const Lanes along = lanes_load(batch->fractions + first) * edge_metres;
    LatticePlace at[3] = {0};
    for (int axis = 0; axis < 3; axis += opcode == OPCODE_NOISE3 ? 1 : 2) {
        Lanes metres = lanes_select(edges >> 24 == (uint32_t)axis, along, lanes_of(0));
        if (instruction->operands[axis])
            metres += values_load(sampler->current[instruction->operands[axis]], 0, first);
        at[axis] =
            place_starts(&sampler->grid, &fractal->octaves[octave], axis, edges >> 8 * axis & 0xff);
        at[axis] = place_shift(at[axis], metres * fractal->per_metre[octave][axis]);
    }
    return octave_at(opcode, fractal->octaves[octave].seed + (BitLanes){0}, at[0], at[1], at[2]);
}

static void find_noise(const Sampler *sampler, const Batch *batch, const Instruction *instruction,
                       float *out)
{
    const Fractal *fractal = instruction->fractal;
    for (int i = 0; i < ROW; i++)
        out[i] = fractal_start(fractal);
    for (int octave = 0; octave < fractal->count; octave++) {
        for (int i = 0; i < batch->count; i += LANES) {
            const Lanes value =
                instruction->opcode == OPCODE_NOISE3
                    ? octave_on_edges(OPCODE_NOISE3, sampler, batch, instruction, octave, i)
                    : octave_on_edges(instruction->opcode, sampler, batch, instruction, octave, i);
            lanes_store(out + i, fractal_add(fractal->is_ridged, lanes_load(out + i),
                                             value * fractal->weights[octave]));
        }
    }
}

static void find_nearest(const Sampler *sampler, const Batch *batch, const Instruction *instruction,
                         float *out)
{
    const Slot limit = instruction->operands[0];
    for (int i = 0; i < batch->count; i++) {
        const Edge edge = batch->edges[i];
        Vec3 point = vec3_add(grid_point(&sampler->grid, edge.at[0], edge.at[1], edge.at[2]),
                              vec3_splat(LATTICE_NUDGE));
        point.at[edge.axis] += (double)batch->fractions[i] * (1 << sampler->grid.lod);
        out[i] =
            tape_nearest(sampler->tape, instruction->shapes, point,
                         limit ? values_load(sampler->current[limit], 0, i)[0] : (float)NO_LIMIT);
    }
}

static Values compute(Sampler *sampler, const Batch *batch, Slot slot)
{
    const Instruction *instruction = &sampler->tape->instructions[slot];
    const Opcode opcode = instruction->opcode;
    const Bound *bound = &sampler->bounds[slot];
    if (bound->is_constant)
        return scalar_at(&bound->low);
    if (instruction->scope != SCOPE_POINT)
        return gather(sampler, batch, slot);
    if (bound->equals >= 0)
        return passed_on(instruction, sampler->current[instruction->operands[bound->equals]]);
    if (is_arithmetic(opcode) || opcode == OPCODE_CURVE)
        return SIMD_NAME(compute_arithmetic)(sampler, instruction, sampler->current, 1);

    float *out = take_rows(sampler, 1);
    for (int i = 0; opcode == OPCODE_DEPTH && i < ROW; i++)
        out[i] = depth_at(sampler->tape, batch->samples, batch->edges[i], batch->fractions[i]);
    if (opcode == OPCODE_SLOPE)
        find_slopes(sampler, batch, sampler->shared[instruction->operands[0]], out);
    else if (opcode == OPCODE_NEAREST)
        find_nearest(sampler, batch, instruction, out);
    else if (is_fractal(opcode))
        find_noise(sampler, batch, instruction, out);
    return rows_at(instruction, out);
}

static Bound bound_depth(const Tape *tape, const Samples *samples, EdgePoints points)
{
    float low = INFINITY;
    float high = -INFINITY;
    for (size_t i = 0; i < points.count; i++) {
        const float depth = depth_at(tape, samples, points.edges[i], points.fractions[i]);
        low = MIN(low, depth);
        high = MAX(high, depth);
    }
    return bound_between(tape, low, high);
}

/* Only what follows from `depth` differs between two calls for one grid. */
static void bound_rules(Sampler *sampler, const Samples *samples, EdgePoints points)
{
    const Tape *tape = sampler->tape;
    for (Slot slot = (Slot)tape->grid_count; slot < tape->count; slot++) {
        const Instruction *instruction = &tape->instructions[slot];
        if (instruction->opcode == OPCODE_DEPTH)
            sampler->bounds[slot] = bound_depth(tape, samples, points);
        else if (instruction->scope == SCOPE_POINT || !sampler->has_material_bounds)
            sampler->bounds[slot] =
                tape_bound(tape, slot, sampler->bounds, grid_box(&sampler->grid));
    }
    sampler->has_material_bounds = true;
}

/* The rules that the bounds leave open, and the material where none of them holds. */
typedef struct OpenRules {
    int count;
    TapeRule rules[MAX_RULES];
    uint8_t otherwise;
} OpenRules;

static void list_open_rules(Sampler *sampler, OpenRules *open)
{
    const Tape *tape = sampler->tape;
    memset(sampler->needs, 0, (size_t)tape->count);
    open->count = 0;
    open->otherwise = tape->otherwise;
    for (const TapeRule *rule = tape->rules; rule < tape->rules + tape->rule_count; rule++) {
        const Bound bound = sampler->bounds[rule->condition];
        if (tape->prunes && bound.high < 0) {
            open->otherwise = rule->material;
            return;
        }
        if (!tape->prunes || bound.low < 0) {
            open->rules[open->count++] = *rule;
            sampler->needs[rule->condition] = NEEDS_VALUES | NEEDS_AT_POINTS;
        }
    }
}

static void choose(const Sampler *sampler, const OpenRules *open, int count, uint8_t *materials)
{
    int32_t chosen[ROW];
    for (int i = 0; i < count; i += LANES) {
        IntLanes lanes = open->otherwise + (IntLanes){0};
        for (const TapeRule *rule = open->rules + open->count; rule-- > open->rules;) {
            const IntLanes holds = values_load(sampler->current[rule->condition], 0, i) < 0;
            lanes = ints_select(holds, rule->material + (IntLanes){0}, lanes);
        }
        memcpy(chosen + i, &lanes, sizeof lanes);
    }
    for (int i = 0; i < count; i++)
        materials[i] = (uint8_t)chosen[i];
}

void SIMD_NAME(recipe_materials)(const Source *source, const Samples *samples, EdgePoints points,
                                 uint8_t *materials)
{
    const Tape *tape = (const Tape *)source;
    Sampler *sampler = samples->scratch;
    if (points.count == 0)
        return;
    OpenRules open;
    bound_rules(sampler, samples, points);
    list_open_rules(sampler, &open);
    if (open.count == 0) {
        memset(materials, open.otherwise, points.count);
        return;
    }
    SIMD_NAME(mark_needs)(sampler, tape->count);
    SIMD_NAME(compute_shared)(sampler, tape->count);
    Batch batch = {.samples = samples};
    for (size_t first = 0; first < points.count; first += ROW) {
        load_batch(&batch, points, first);
        sampler->free = sampler->shared_end;
        for (Slot slot = 1; slot < tape->count; slot++) {
            if (sampler->needs[slot] & NEEDS_AT_POINTS)
                sampler->current[slot] = compute(sampler, &batch, slot);
        }
        choose(sampler, &open, batch.count, materials + first);
    }
}
