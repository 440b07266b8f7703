/* Large blocks are skipped by the field's bounds over the ray's own path through them. Inside a
 * chunk, clusters and cells are skipped by the mesh's index. The chunks that are visited depend on
 * the ray alone, so the work limit does not depend on what is cached. */
#include "query/ray.h"

#include <inttypes.h>
#include <string.h>

enum {
    SCALE_STEP = 3,
    SURFACE_CHUNK_WORK = 8,
    LEAST_CHUNK_LIMIT = 4096,
    STEPS_A_CLOCK_READING = 16,
};

#define GRAZING_METRES 10000.0

static int shift_of(int scale)
{
    return CHUNK_SHIFT + SCALE_STEP * scale;
}

int64_t ray_chunk_limit(double cell_size)
{
    /* A ray meets up to √3 chunks in each chunk's length. */
    return MAX(LEAST_CHUNK_LIMIT, (int64_t)(2 * GRAZING_METRES / (cell_size * CHUNK_CELLS)));
}

void trace_begin(Trace *trace, Ray ray, RayMode mode, int lod, double cell_size)
{
    trace->result.inside = trace->result.has_hit = false;
    trace->result.spans.size = 0;
    trace->ray = ray;
    trace->mode = mode;
    trace->lod = lod;
    trace->cell_size = cell_size * (1 << lod);
    trace->work_left = ray_chunk_limit(cell_size) * SURFACE_CHUNK_WORK;
    trace->started = trace->has_pending = false;

    Range t = {ray.t.min / trace->cell_size, ray.t.max / trace->cell_size};
    trace->finished = !line_clip(&trace->line, vec3_divide(ray.origin, trace->cell_size),
                                 ray.direction, t, WORLD_CELLS >> lod, &trace->line_start);
    if (trace->finished)
        return;
    int scale = 0;
    while (scale + 1 < TRACE_SCALES && trace->line.length > 2 << shift_of(scale + 1))
        scale++;
    trace->scale = trace->top_scale = scale;
    walker_init(&trace->walkers[scale], &trace->line, shift_of(scale));
}

void trace_free(Trace *trace)
{
    buffer_free(&trace->result.spans);
}

static double to_metres(const Trace *trace, double t)
{
    t = (trace->line_start + t) * trace->cell_size;
    return CLAMP(t, trace->ray.t.min, trace->ray.t.max);
}

static void add_span(Trace *trace, double end)
{
    Range span = {trace->span_start, end};
    BUFFER_PUSH(&trace->result.spans, span);
}

static void report_pending(Trace *trace)
{
    RayResult *result = &trace->result;
    const Crossing *crossing = &trace->pending;
    trace->has_pending = false;
    if (trace->pending_is_start) {
        result->inside = true;
        trace->span_start = trace->ray.t.min;
        trace->finished = trace->mode == RAY_ANY;
        return;
    }
    double t = to_metres(trace, crossing->t);
    if (trace->mode != RAY_SPANS) {
        result->has_hit = trace->finished = true;
        result->hit =
            (RayHit){t, vec3_step(trace->ray.origin, trace->ray.direction, t),
                     vec3_normalize(crossing->normal), crossing->material, crossing->entering};
    } else if (crossing->entering) {
        trace->span_start = t;
    } else {
        add_span(trace, t);
    }
}

/* Nothing more can come before `t`. */
static void reach(Trace *trace, double t)
{
    if (trace->has_pending && t > trace->pending.t * (1 + 1e-13) + 1e-9)
        report_pending(trace);
}

/* Two crossings at one point are a touch, which is no crossing. For the same reason, a ray that
 * starts on the surface and leaves it was never inside. */
static void cross(Trace *trace, const Crossing *crossing)
{
    bool was_inside = trace->winding > 0;
    trace->winding += crossing->entering ? 1 : -1;
    if (was_inside == (trace->winding > 0))
        return;
    reach(trace, crossing->t);
    trace->has_pending = !trace->has_pending && !trace->finished;
    trace->pending_is_start = false;
    trace->pending = *crossing;
}

static void start(Trace *trace, int winding)
{
    trace->started = true;
    trace->winding = winding;
    trace->has_pending = trace->pending_is_start = winding > 0;
    trace->pending.t = 0;
}

static void finish(Trace *trace)
{
    reach(trace, INFINITY);
    if (trace->mode == RAY_SPANS && trace->winding > 0)
        add_span(trace, trace->ray.t.max);
    trace->finished = true;
}

static void walk_cluster(Trace *trace, const Mesh *mesh, const Walker *cluster)
{
    const Line *line = &trace->line;
    const int32_t last = CHUNK_CELLS - 1;
    Walker cell;
    for (walker_descend(&cell, cluster, line, 0); !walker_done(&cell); walker_next(&cell, line)) {
        uint32_t row = mesh->index->rows[cell.cell[1] & last][cell.cell[2] & last];
        if (!(row >> (cell.cell[0] & last) & 1))
            continue;
        Crossing crossings[MAX_CELL_CROSSINGS];
        int count = triangles_cross(mesh, &cell, line, crossings);
        for (int i = 0; i < count && crossings[i].t <= line->length && !trace->finished; i++)
            cross(trace, &crossings[i]);
        reach(trace, cell.t_exit);
        if (trace->finished)
            return;
    }
}

static void walk_chunk(Trace *trace, const Mesh *mesh, const Walker *chunk)
{
    const Line *line = &trace->line;
    const int32_t last = CHUNK_CLUSTERS - 1;
    Walker cluster;
    for (walker_descend(&cluster, chunk, line, CLUSTER_SHIFT);
         !walker_done(&cluster) && !trace->finished; walker_next(&cluster, line)) {
        int bit = (cluster.cell[2] & last) * CHUNK_CLUSTERS + (cluster.cell[0] & last);
        if (mesh->index->clusters[cluster.cell[1] & last] >> bit & 1)
            walk_cluster(trace, mesh, &cluster);
    }
}

void memo_release(ChunkMemo *memo)
{
    for (int slot = 0; slot < MEMO_SLOTS; slot++) {
        if (memo->items[slot])
            cache_release(memo->items[slot]);
        memo->items[slot] = NULL;
    }
}

static Outcome memo_get(ChunkMemo *memo, const Reader *reader, ChunkKey key, const Mesh **mesh,
                        Error *error)
{
    int slot = (key.at[0] & 3) | (key.at[1] & 3) << 2 | (key.at[2] & 3) << 4;
    if (!memo->items[slot] || memcmp(&memo->keys[slot], &key, sizeof key) != 0) {
        const CacheItem *item;
        Outcome outcome = chunks_get(reader, key, 0, &item, error);
        if (outcome != OUTCOME_DONE)
            return outcome;
        cache_release(memo->items[slot]);
        memo->items[slot] = item;
        memo->keys[slot] = key;
    }
    *mesh = memo->items[slot]->value;
    return OUTCOME_DONE;
}

static Outcome visit_chunk(Trace *trace, const Reader *reader, ChunkMemo *memo, Error *error)
{
    const Walker *walker = &trace->walkers[0];
    ChunkKey key = {trace->lod, {walker->cell[0], walker->cell[1], walker->cell[2]}};
    const Mesh *mesh;
    Outcome outcome = memo_get(memo, reader, key, &mesh, error);
    if (outcome != OUTCOME_DONE)
        return outcome;

    trace->work_left -= mesh->index ? SURFACE_CHUNK_WORK : 1;
    if (trace->work_left < 0) {
        error_set(error, ERROR_TOO_LARGE,
                  "the ray passed its limit of %" PRId64 " chunks near the surface at t = %.0f; "
                  "shorten t_max or raise lod",
                  ray_chunk_limit(reader->snapshot->field->cell_size),
                  to_metres(trace, walker->t_enter));
        return OUTCOME_FAILED;
    }
    if (!trace->started)
        start(trace, triangles_winding(mesh, &trace->line));
    if (mesh->index)
        walk_chunk(trace, mesh, walker);
    return OUTCOME_DONE;
}

/* What fills the cells that the line passes through in a block. */
static Fill classify_path(const Trace *trace, const Reader *reader, const Walker *block)
{
    const Line *line = &trace->line;
    Box path =
        box_around(line_at(line, block->t_enter), line_at(line, MIN(block->t_exit, line->length)));
    return snapshot_classify(reader->snapshot, trace->lod, extent_around(box_grow(path, 1e-6)));
}

static void advance(Trace *trace)
{
    reach(trace, trace->walkers[trace->scale].t_exit);
    for (; !trace->finished; trace->scale++) {
        walker_next(&trace->walkers[trace->scale], &trace->line);
        if (!walker_done(&trace->walkers[trace->scale]))
            return;
        if (trace->scale == trace->top_scale)
            finish(trace);
    }
}

static void visit_block(Trace *trace, const Reader *reader)
{
    Walker *block = &trace->walkers[trace->scale];
    Fill fill = classify_path(trace, reader, block);
    if (fill == FILL_MIXED) {
        trace->scale--;
        walker_descend(block - 1, block, &trace->line, shift_of(trace->scale));
        return;
    }
    if (!trace->started)
        start(trace, fill == FILL_SOLID);
    advance(trace);
}

Outcome trace_run(Trace *trace, const Reader *reader, ChunkMemo *memo, int64_t deadline,
                  Error *error)
{
    for (int step = 1; !trace->finished; step++) {
        if (step % STEPS_A_CLOCK_READING == 0 && clock_now() > deadline)
            return OUTCOME_YIELDED;
        if (trace->scale > 0) {
            visit_block(trace, reader);
            continue;
        }
        Outcome outcome = visit_chunk(trace, reader, memo, error);
        if (outcome != OUTCOME_DONE)
            return outcome;
        advance(trace);
    }
    return outcome_of_buffer(&trace->result.spans, error);
}
