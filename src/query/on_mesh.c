/* A ray through the primary meshes. It passes over a chunk by its outline, over layers of cells by
 * the mesh's clusters, and over cells by its rows. */
#include "query/layers.h"
#include "query/surfaces.h"
#include "query/triangles.h"

/* The lowest set bit going forward, and otherwise the highest. It is cleared. */
static inline int take_bit(uint32_t *bits, bool forward)
{
    int bit = forward ? __builtin_ctz(*bits) : 31 - __builtin_clz(*bits);
    *bits ^= 1U << bit;
    return bit;
}

static void cross_cell(Trace *trace, const Course *course, const int cell[3])
{
    Walk *walk = &trace->walk;
    CellCrossings found;
    if (!triangles_cross(course, cell, &found))
        return;
    for (int i = 0; i < found.count && found.crossings[i].t <= walk->line.length; i++) {
        const Crossing *crossing = &found.crossings[i];
        walk->winding += crossing->entering ? 1 : -1;
        Passage passage = {{walk_t(walk, crossing->t), crossing->normal, walk->winding > 0},
                           crossing->material,
                           NULL};
        finding_pass(&trace->finding, &passage);
    }
    finding_reach(&trace->finding, walk_t(walk, found.t_exit));
}

static inline double within_chunk(const Line *line, const Walker *chunk, int axis, double t)
{
    return line->origin.at[axis] - chunk->cell[axis] * CHUNK_CELLS + line->direction.at[axis] * t;
}

static Segment segment_in(const Line *line, const Walker *chunk)
{
    Segment segment = {.length = (float)(MIN(chunk->t_exit, line->length) - chunk->t_enter)};
    for (int axis = 0; axis < 3; axis++) {
        segment.from[axis] = (float)within_chunk(line, chunk, axis, chunk->t_enter);
        segment.direction[axis] = (float)line->direction.at[axis];
        segment.inverse[axis] = line->direction.at[axis] ? (float)line->inverse.at[axis] : 1e18F;
    }
    return segment;
}

/* The layers in which a cluster under the segment has triangles. */
static uint32_t layers_under(const CellIndex *index, const Segment *segment)
{
    uint64_t clusters[3];
    for (int axis = 0; axis < 3; axis += 2) {
        float from = segment->from[axis];
        clusters[axis] =
            row_clusters(cells_between(from, from + segment->direction[axis] * segment->length));
    }
    const uint64_t each_byte = UINT64_MAX / UINT8_MAX;
    uint64_t under = (clusters[0] * each_byte) & UINT64_MAX << 8 * __builtin_ctzll(clusters[2]) &
                     UINT64_MAX >> 8 * (__builtin_clzll(clusters[2]) - 56);
    uint32_t layers = 0;
    for (int y = 0; y < CHUNK_CLUSTERS; y++)
        layers |= (uint32_t)((index->clusters[y] & under) != 0) << (y << CLUSTER_SHIFT);
    return layers * ((1 << (1 << CLUSTER_SHIFT)) - 1);
}

static void cross_layers(Trace *trace, const Turn *turn, const Mesh *mesh, const Walker *chunk,
                         uint32_t layers)
{
    const Line *line = &trace->walk.line;
    const Segment segment = segment_in(line, chunk);
    const Course course = course_through(mesh, chunk, line);
    if (layers & (layers - 1))
        layers &= layers_under(mesh->index, &segment);
    while (layers) {
        int cell[3] = {0, take_bit(&layers, line->direction.y > 0), 0};
        uint32_t rows[CHUNK_CELLS];
        __builtin_prefetch(mesh->index->rank[cell[1]]);
        for (uint32_t found = SIMD_PICK(turn->reader->chunks->simd,
                                        layer_cells)(mesh->index, &segment, cell[1], rows);
             found;) {
            cell[2] = take_bit(&found, line->direction.z > 0);
            for (uint32_t row = rows[cell[2]]; row;) {
                cell[0] = take_bit(&row, line->direction.x > 0);
                cross_cell(trace, &course, cell);
                if (trace->finding.finished)
                    return;
            }
        }
    }
}

static inline uint32_t layers_met(const Line *line, const Walker *chunk)
{
    return cells_between((float)within_chunk(line, chunk, 1, chunk->t_enter),
                         (float)within_chunk(line, chunk, 1, MIN(chunk->t_exit, line->length)));
}

static void start_walk(Trace *trace, int winding)
{
    trace->walk.winding = winding;
    walk_is_inside(trace, trace->walk.stretch.t.min, winding > 0);
}

static ChunkKey key_of(const Walk *walk)
{
    const int32_t *at = walk->walkers[0].cell;
    return (ChunkKey){walk->lod, {at[0], at[1], at[2]}};
}

static Outcome look_into_chunk(Trace *trace, const Turn *turn, bool has_outline)
{
    Walk *walk = &trace->walk;
    const Walker *chunk = &walk->walkers[0];
    const Mesh *mesh;
    Outcome outcome = memo_get(turn->memo, turn->reader, key_of(walk), &mesh, turn->error);
    if (outcome != OUTCOME_DONE)
        return outcome;
    const Outline outline = outline_of(mesh);
    if (!has_outline)
        outlines_put(turn->reader->chunks->outlines, turn->reader->snapshot, key_of(walk), outline);
    trace->work_left -= mesh->index ? CHUNK_WORK : EMPTY_CHUNK_WORK;
    if (!walk->started)
        start_walk(trace, triangles_winding(mesh, &walk->line));
    uint32_t layers = layers_met(&walk->line, chunk) & outline.surface;
    if (layers)
        cross_layers(trace, turn, mesh, chunk, layers);
    return OUTCOME_DONE;
}

Outcome mesh_trace_chunks(Trace *trace, const Turn *turn)
{
    Walk *walk = &trace->walk;
    Walker *chunk = &walk->walkers[0];
    Outlines *outlines = turn->reader->chunks->outlines;
    for (;; walker_step(chunk, &walk->line)) {
        Outline outline;
        const uint32_t layers = layers_met(&walk->line, chunk);
        bool has_outline = outlines_find(outlines, turn->reader->snapshot, key_of(walk), &outline);
        if (!has_outline || layers & outline.surface)
            return look_into_chunk(trace, turn, has_outline);
        trace->work_left -= outline.surface ? CHUNK_WORK : EMPTY_CHUNK_WORK;
        if (!walk->started)
            start_walk(trace, (layers & outline.solid) != 0);
        if (walker_is_at_end(chunk, &walk->line) || trace->finding.has_pending ||
            trace->work_left < 0)
            return OUTCOME_DONE;
    }
}
