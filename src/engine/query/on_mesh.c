/* Traces a ray through the primary meshes. It skips whole chunks by their occupancy, layers of
 * cells by the mesh's clusters, and cells by the mesh's rows of bits. */
#include "engine/query/layers.h"
#include "engine/query/surfaces.h"
#include "engine/query/triangles.h"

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

/* Returns the layers in which some cluster above or below the ray has triangles. */
static uint32_t layers_under(const CellIndex *index, const ChunkRay *chunk_ray)
{
    uint64_t clusters[3];
    for (int axis = 0; axis < 3; axis += 2) {
        float from = chunk_ray->from[axis];
        clusters[axis] = row_clusters(
            cells_between(from, from + chunk_ray->direction[axis] * chunk_ray->length));
    }
    const uint64_t each_byte = UINT64_MAX / UINT8_MAX;
    uint64_t under = (clusters[0] * each_byte) & UINT64_MAX << 8 * __builtin_ctzll(clusters[2]) &
                     UINT64_MAX >> 8 * (__builtin_clzll(clusters[2]) - 56);
    uint32_t layers = 0;
    for (int y = 0; y < CHUNK_CLUSTERS; y++)
        layers |= (uint32_t)((index->clusters[y] & under) != 0) << (y << CLUSTER_SHIFT);
    return layers * ((1 << (1 << CLUSTER_SHIFT)) - 1);
}

/* Lists a layer's cells in the ray's order, and prefetches their entries. Most of a ray's time is
 * spent waiting for memory, so it asks for as much at once as it can. */
static int list_cells(const MeshRay *mesh_ray, uint32_t found, const uint32_t *rows, int y,
                      Cell *cells)
{
    const Vec3 direction = mesh_ray->ray->direction;
    int count = 0;
    while (found) {
        int z = take_bit(&found, direction.z > 0);
        for (uint32_t row = rows[z]; row; count++) {
            int x = take_bit(&row, direction.x > 0);
            cells[count] = (Cell){{x, y, z}, cell_index_find(mesh_ray->mesh->index, x, y, z)};
            __builtin_prefetch(cells[count].entry);
        }
    }
    return count;
}

static void cross_layers(Trace *trace, const QueryContext *context, const Mesh *mesh,
                         const Walker *chunk, uint32_t layers)
{
    const LatticeRay *ray = &trace->walk.ray;
    const ChunkRay chunk_ray = chunk_ray_in(ray, chunk);
    const MeshRay mesh_ray = mesh_ray_through(mesh, chunk, ray);
    const Simd simd = context->reader->chunks->simd;
    if (layers & (layers - 1))
        layers &= layers_under(mesh->index, &chunk_ray);
    while (layers && !trace->collector.finished) {
        const int y = take_bit(&layers, ray->direction.y > 0);
        uint32_t rows[CHUNK_CELLS];
        Cell cells[MAX_LAYER_CELLS];
        __builtin_prefetch(mesh->index->rank[y]);
        uint32_t found = SIMD_PICK(simd, layer_cells)(mesh->index, &chunk_ray, y, rows);
        int count = list_cells(&mesh_ray, found, rows, y, cells);
        for (int i = 0; i < count; i++)
            __builtin_prefetch((uint16_t *)mesh->indices + (size_t)3 * (*cells[i].entry >> 8));
        for (int i = 0; i < count && !trace->collector.finished; i++)
            cross_cell(trace, &mesh_ray, &cells[i]);
    }
}

static inline uint32_t layers_met(const LatticeRay *ray, const Walker *chunk)
{
    return cells_between((float)within_chunk(ray, chunk, 1, chunk->t_enter),
                         (float)within_chunk(ray, chunk, 1, MIN(chunk->t_exit, ray->length)));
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

static Outcome trace_chunk(Trace *trace, const QueryContext *context, const CacheItem *known)
{
    Walk *walk = &trace->walk;
    const Walker *chunk = &walk->walkers[0];
    const CacheItem *item;
    Outcome outcome = memo_get(context->memo, context->reader, key_of(walk), &item, context->error);
    if (outcome != OUTCOME_DONE)
        return outcome;
    const Mesh *mesh = item->value;
    const Occupancy occupancy = occupancy_of(item);
    if (item != known)
        occupancy_table_put(context->reader->chunks->occupancies, context->reader->snapshot,
                            key_of(walk), occupancy);
    trace->work_left -= mesh->index ? CHUNK_WORK : EMPTY_CHUNK_WORK;
    if (!walk->started)
        start_walk(trace, triangles_winding(mesh, &walk->ray));
    uint32_t layers = layers_met(&walk->ray, chunk) & occupancy.surface;
    if (mesh->index && layers)
        cross_layers(trace, context, mesh, chunk, layers);
    return OUTCOME_DONE;
}

/* Prefetches what the ray will read first, so that it arrives while the cache is searched. */
static inline void prefetch_chunk(Occupancy occupancy, uint32_t layers, bool rises)
{
    const CellIndex *index = (const void *)(occupancy.mesh + 1);
    const int y = take_bit(&layers, rises);
    __builtin_prefetch((const char *)occupancy.item - sizeof(CacheKey));
    __builtin_prefetch(occupancy.item);
    __builtin_prefetch(occupancy.mesh);
    __builtin_prefetch(index);
    __builtin_prefetch(&index->clusters[CHUNK_CLUSTERS - 1]);
    __builtin_prefetch(&index->rows[y][0]);
    __builtin_prefetch(&index->rows[y][CHUNK_CELLS / 2]);
    __builtin_prefetch(&index->rows[y][CHUNK_CELLS - 1]);
}

Outcome mesh_trace_chunks(Trace *trace, const QueryContext *context)
{
    Walk *walk = &trace->walk;
    Walker *chunk = &walk->walkers[0];
    OccupancyTable *occupancies = context->reader->chunks->occupancies;
    for (;; walker_step(chunk, &walk->ray)) {
        Occupancy occupancy;
        const uint32_t layers = layers_met(&walk->ray, chunk);
        if (!occupancy_table_find(occupancies, context->reader->snapshot, key_of(walk), &occupancy))
            return trace_chunk(trace, context, NULL);
        if (layers & occupancy.surface) {
            prefetch_chunk(occupancy, layers & occupancy.surface, walk->ray.direction.y > 0);
            return trace_chunk(trace, context, occupancy.item);
        }
        trace->work_left -= occupancy.surface ? CHUNK_WORK : EMPTY_CHUNK_WORK;
        if (!walk->started)
            start_walk(trace, (layers & occupancy.solid) != 0);
        if (walker_is_at_end(chunk, &walk->ray) || trace->collector.has_pending ||
            trace->work_left < 0)
            return OUTCOME_DONE;
    }
}
