/* Traces a ray through the primary meshes. It skips whole chunks by their occupancy, layers of
 * cells by their clusters, and cells by the mesh's rows of bits. Most of a ray's time would go to
 * waiting for memory, so the work is cut into stages at each such wait: see chunk_walk.h.
 * This file is compiled once for each instruction set. */
#include "base/prefetch.h"
#include "engine/query/layers.h"
#include "engine/query/surfaces.h"

enum {
    MOST_LAYERS_PREFETCHED = 8
};

/* Clears and returns the lowest set bit if `forward`, and otherwise the highest. */
static inline int take_bit(uint32_t *bits, bool forward)
{
    int bit = forward ? __builtin_ctz(*bits) : 31 - __builtin_clz(*bits);
    *bits ^= 1U << bit;
    return bit;
}

static void cross_cell(Trace *trace, const MeshRay *mesh_ray, const Cell *cell)
{
    Walk *walk = &trace->walk;
    CellHits found;
    if (!triangles_cross(mesh_ray, cell, &found))
        return;
    for (int i = 0; i < found.count && found.hits[i].t <= walk->ray.length; i++) {
        const TriangleHit *hit = &found.hits[i];
        walk->winding += hit->entering ? 1 : -1;
        SideChange change = {
            {walk_t(walk, hit->t), hit->normal, walk->winding > 0}, hit->material, NULL};
        collector_add(&trace->collector, &change);
    }
    collector_advance(&trace->collector, walk_t(walk, found.t_exit));
}

static inline double within_chunk(const LatticeRay *ray, const Walker *chunk, int axis, double t)
{
    return ray->origin.at[axis] - chunk->cell[axis] * CHUNK_CELLS + ray->direction.at[axis] * t;
}

static ChunkRay chunk_ray_in(const LatticeRay *ray, const Walker *chunk)
{
    ChunkRay chunk_ray = {.length = (float)(MIN(chunk->t_exit, ray->length) - chunk->t_enter)};
    for (int axis = 0; axis < 3; axis++) {
        chunk_ray.from[axis] = (float)within_chunk(ray, chunk, axis, chunk->t_enter);
        chunk_ray.direction[axis] = (float)ray->direction.at[axis];
        chunk_ray.inverse[axis] = ray->direction.at[axis] ? (float)ray->inverse.at[axis] : 1e18F;
    }
    return chunk_ray;
}

static inline uint32_t layers_met(const LatticeRay *ray, const Walker *chunk)
{
    const double base = (ray->origin.y - chunk->cell[1] * CHUNK_CELLS) * CELL_UNITS;
    const double rate = ray->direction.y * CELL_UNITS;
    return cells_between((int32_t)(base + rate * chunk->t_enter),
                         (int32_t)(base + rate * MIN(chunk->t_exit, ray->length)));
}

static void start_walk(Trace *trace, int winding)
{
    trace->walk.winding = winding;
    walk_report_side(trace, trace->walk.interval.t.min, winding > 0);
}

static ChunkKey key_of(const Walk *walk)
{
    const int32_t *at = walk->walkers[0].cell;
    return (ChunkKey){walk->lod, {at[0], at[1], at[2]}};
}

static inline int row_at(const ChunkRay *ray, float t)
{
    return CLAMP((int)(ray->from[2] + ray->direction[2] * t), 0, CHUNK_CELLS - 1);
}

/* Prefetches the rows of bits that the ray will meet first. */
static void prefetch_layers(const CellIndex *index, const ChunkRay *ray, uint32_t layers)
{
    const int first = row_at(ray, 0);
    const int last = row_at(ray, ray->length);
    for (int i = 0; i < MOST_LAYERS_PREFETCHED && layers; i++) {
        const int y = take_bit(&layers, ray->direction[1] > 0);
        prefetch(&index->rows[y][first]);
        prefetch(&index->rows[y][last]);
        prefetch(&index->rank[y][first]);
    }
}

/* Returns those of the `layers` in which a cluster straight above or below the ray has triangles.
 */
static uint32_t layers_under(OccupancySlot *slot, Occupancy occupancy, const ChunkRay *ray,
                             uint32_t layers)
{
    const uint32_t cluster_layers = (1 << (1 << CLUSTER_SHIFT)) - 1;
    const uint64_t under = clusters_under(ray);
    uint32_t found = 0;
    for (uint32_t left = layers; left;) {
        const int y = lowest_bit32(left) >> CLUSTER_SHIFT;
        const uint32_t in_cluster = left & cluster_layers << (y << CLUSTER_SHIFT);
        found |= slot->clusters[y] & under ? in_cluster : 0;
        left ^= in_cluster;
    }
    return occupancy_is_unchanged(slot, occupancy) ? found : layers;
}

/* Returns whether the ray needs the mesh of a chunk, some of whose `layers` have triangles. */
static NEVER_INLINE bool enter_chunk(Walk *walk, OccupancySlot *slot, Occupancy occupancy,
                                     uint32_t layers)
{
    ChunkWalk *in_chunk = &walk->in_chunk;
    in_chunk->ray = chunk_ray_in(&walk->ray, &walk->walkers[0]);
    in_chunk->layers = layers_under(slot, occupancy, &in_chunk->ray, layers);
    if (!in_chunk->layers && walk->started)
        return false;

    const Mesh *mesh = slot->mesh;
    const CellIndex *index = (const void *)(mesh + 1);
    cache_prefetch(&slot->item);
    prefetch(mesh);
    prefetch_layers(index, &in_chunk->ray, in_chunk->layers);
    if (!walk->started) {
        const int y = lattice_ray_first_cell(&walk->ray, 1) & (CHUNK_CELLS - 1);
        prefetch(&index->rows[y][row_at(&in_chunk->ray, 0)]);
        prefetch(&index->rank[y][row_at(&in_chunk->ray, 0)]);
        prefetch(&index->row_starts_solid[y]);
    }
    in_chunk->stamp = occupancy.stamp;
    return true;
}

/* Returns whether the table has the walk's chunk after all. If not, the ray needs its mesh. */
static NEVER_INLINE bool renew_chunk(Walk *walk, const Reader *reader, OccupancySlot *slot,
                                     uint32_t layers)
{
    if (occupancy_renew(slot, reader->snapshot, key_of(walk)))
        return true;
    walk->in_chunk.ray = chunk_ray_in(&walk->ray, &walk->walkers[0]);
    walk->in_chunk.layers = layers;
    walk->in_chunk.stamp = UINT64_MAX; /* which no mesh has */
    return false;
}

/* Passes over the chunks whose occupancy tells enough. Returns whether it has stopped at one that
 * needs its mesh, rather than at the last one traced. */
static NEVER_INLINE bool pass_chunks(Trace *trace, const Reader *reader)
{
    Walk *walk = &trace->walk;
    Walker *chunk = &walk->walkers[0];
    OccupancyTable *occupancies = reader->chunks->occupancies;
    const uint64_t revision = reader->snapshot->revision;
    for (;;) {
        Occupancy occupancy;
        const ChunkKey key = key_of(walk);
        OccupancySlot *slot = occupancy_slot(occupancies, key);
        const uint32_t layers = layers_met(&walk->ray, chunk);
        if (!occupancy_read(slot, revision, key, &occupancy)) {
            if (renew_chunk(walk, reader, slot, layers))
                continue;
            return true;
        }
        if (layers & occupancy.surface &&
            enter_chunk(walk, slot, occupancy, layers & occupancy.surface))
            return true;
        trace->work_left -=
            EMPTY_CHUNK_WORK + (occupancy.surface != 0) * (CHUNK_WORK - EMPTY_CHUNK_WORK);
        if (!walk->started)
            start_walk(trace, (layers & occupancy.solid) != 0);
        if (walker_is_at_end(chunk, &walk->ray) || trace->collector.has_pending ||
            trace->work_left < 0)
            return false;
        walker_step(chunk, &walk->ray);
    }
}

static Outcome hold_mesh(Trace *trace, const QueryContext *context)
{
    Walk *walk = &trace->walk;
    ChunkWalk *in_chunk = &walk->in_chunk;
    const Reader *reader = context->reader;
    const ChunkKey key = key_of(walk);
    const CacheItem *item = cache_follow(&occupancy_slot(reader->chunks->occupancies, key)->item,
                                         &(CacheKey){key, in_chunk->stamp, CACHED_MESH, 0});
    if (!item) {
        const Outcome outcome = chunks_get(reader, key, 0, &item, context->error);
        if (outcome != OUTCOME_DONE)
            return outcome;
        occupancy_table_put(reader->chunks->occupancies, reader->snapshot, key, item);
        in_chunk->layers &= occupancy_of(item->value).surface;
    }
    const Mesh *mesh = item->value;
    in_chunk->item = item;
    in_chunk->rows_left = 0;
    trace->work_left -= mesh->index ? CHUNK_WORK : EMPTY_CHUNK_WORK;
    return OUTCOME_DONE;
}

/* Lists the next cells in the ray's order, from one layer. Returns whether there were any. */
static bool list_cells(ChunkWalk *walk, const CellIndex *index)
{
    const float *direction = walk->ray.direction;
    while (!walk->rows_left && walk->layers) {
        walk->y = take_bit(&walk->layers, direction[1] > 0);
        walk->rows_left = layer_cells(index, &walk->ray, walk->y, walk->rows);
    }
    for (walk->count = 0; walk->rows_left && walk->count < CELLS_AT_ONCE; walk->count++) {
        uint32_t rows_after = walk->rows_left;
        const int z = take_bit(&rows_after, direction[2] > 0);
        const int x = take_bit(&walk->rows[z], direction[0] > 0);
        walk->rows_left = walk->rows[z] ? walk->rows_left : rows_after;
        walk->cells[walk->count] = (Cell){{x, walk->y, z}, cell_index_find(index, x, walk->y, z)};
        prefetch(walk->cells[walk->count].entry);
    }
    return walk->count > 0;
}

static void prefetch_start(const Walk *walk, const CellIndex *index)
{
    int at[3];
    for (int axis = 0; axis < 3; axis++)
        at[axis] = lattice_ray_first_cell(&walk->ray, axis) & (CHUNK_CELLS - 1);
    prefetch(cell_index_find(index, at[0], at[1], at[2]) - 1);
}

static inline const char *indices_of(const Mesh *mesh, uint32_t entry)
{
    return (const char *)mesh->indices + 3 * index_width(mesh->vertex_count) * (entry >> 8);
}

static void prefetch_indices(const ChunkWalk *walk, const Mesh *mesh)
{
    for (int i = 0; i < walk->count; i++) {
        prefetch(indices_of(mesh, walk->cells[i].entry[0]));
        prefetch(indices_of(mesh, walk->cells[i].entry[1]) - 1);
    }
}

/* A cell has two triangles as a rule, so its first and last name all of its corners. */
static void prefetch_corners(const ChunkWalk *walk, const Mesh *mesh)
{
    for (int i = 0; i < walk->count; i++) {
        const uint32_t *entry = walk->cells[i].entry;
        const size_t first = (size_t)3 * (entry[0] >> 8);
        const size_t last = (size_t)3 * (entry[1] >> 8) - 3;
        for (size_t corner = 0; corner < 3; corner++) {
            prefetch(&mesh->positions[(size_t)3 * mesh_index(mesh, first + corner)]);
            prefetch(&mesh->positions[(size_t)3 * mesh_index(mesh, last + corner)]);
        }
        prefetch(&mesh->materials[mesh_index(mesh, first)]);
        prefetch(&mesh->materials[mesh_index(mesh, last + 2)]);
    }
}

static void cross_cells(Trace *trace, const Mesh *mesh)
{
    Walk *walk = &trace->walk;
    if (!walk->started)
        start_walk(trace, triangles_winding(mesh, &walk->ray));
    const MeshRay mesh_ray = mesh_ray_through(mesh, &walk->walkers[0], &walk->ray);
    for (int i = 0; i < walk->in_chunk.count && !trace->collector.finished; i++)
        cross_cell(trace, &mesh_ray, &walk->in_chunk.cells[i]);
}

/* Runs one stage in a chunk whose mesh is held. Returns the next, or STAGE_WALK at the end. */
static ChunkStage run_stage(Trace *trace, ChunkStage stage)
{
    Walk *walk = &trace->walk;
    ChunkWalk *in_chunk = &walk->in_chunk;
    const Mesh *mesh = in_chunk->item->value;
    if (stage == STAGE_ENTRIES) {
        prefetch_indices(in_chunk, mesh);
        return STAGE_INDICES;
    }
    if (stage == STAGE_INDICES) {
        prefetch_corners(in_chunk, mesh);
        return STAGE_CROSS;
    }
    if (stage == STAGE_CROSS)
        cross_cells(trace, mesh);
    if (trace->collector.finished)
        return STAGE_WALK;
    if (!walk->started && mesh->index)
        prefetch_start(walk, mesh->index);
    if (list_cells(in_chunk, mesh->index))
        return STAGE_ENTRIES;
    return walk->started ? STAGE_WALK : STAGE_CROSS;
}

Outcome SIMD_NAME(mesh_trace_chunks)(Trace *trace, const QueryContext *context)
{
    ChunkWalk *in_chunk = &trace->walk.in_chunk;
    trace->is_paused = false;
    do {
        if (in_chunk->stage == STAGE_WALK) {
            if (!pass_chunks(trace, context->reader))
                return OUTCOME_DONE;
            in_chunk->stage = STAGE_CELLS;
            continue;
        }
        const Outcome outcome = in_chunk->item ? OUTCOME_DONE : hold_mesh(trace, context);
        if (outcome != OUTCOME_DONE)
            return outcome;
        in_chunk->stage = run_stage(trace, in_chunk->stage);
        if (in_chunk->stage == STAGE_WALK) {
            walk_leave_chunk(&trace->walk);
            return OUTCOME_DONE;
        }
    } while (!trace->takes_turns);
    trace->is_paused = true;
    return OUTCOME_DONE;
}
