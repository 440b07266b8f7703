/* A ray in one chunk's triangles. Clusters and cells are skipped by the mesh's index. */
#include "query/surfaces.h"
#include "query/triangles.h"

static void cross(Trace *trace, const Crossing *crossing)
{
    Walk *walk = &trace->walk;
    walk->winding += crossing->entering ? 1 : -1;
    Passage passage = {
        {walk_t(walk, crossing->t), crossing->normal, walk->winding > 0}, crossing->material, NULL};
    finding_pass(&trace->finding, &passage);
}

static void walk_cluster(Trace *trace, const Mesh *mesh, const Walker *cluster)
{
    const Line *line = &trace->walk.line;
    const int32_t last = CHUNK_CELLS - 1;
    Walker cell;
    for (walker_descend(&cell, cluster, line, 0); !walker_done(&cell); walker_next(&cell, line)) {
        uint32_t row = mesh->index->rows[cell.cell[1] & last][cell.cell[2] & last];
        if (!(row >> (cell.cell[0] & last) & 1))
            continue;
        Crossing crossings[MAX_CELL_CROSSINGS];
        int count = triangles_cross(mesh, &cell, line, crossings);
        for (int i = 0; i < count && crossings[i].t <= line->length; i++)
            cross(trace, &crossings[i]);
        finding_reach(&trace->finding, walk_t(&trace->walk, cell.t_exit));
        if (trace->finding.finished)
            return;
    }
}

static void walk_chunk(Trace *trace, const Mesh *mesh, const Walker *chunk)
{
    const Line *line = &trace->walk.line;
    const int32_t last = CHUNK_CLUSTERS - 1;
    Walker cluster;
    for (walker_descend(&cluster, chunk, line, CLUSTER_SHIFT);
         !walker_done(&cluster) && !trace->finding.finished; walker_next(&cluster, line)) {
        int bit = (cluster.cell[2] & last) * CHUNK_CLUSTERS + (cluster.cell[0] & last);
        if (mesh->index->clusters[cluster.cell[1] & last] >> bit & 1)
            walk_cluster(trace, mesh, &cluster);
    }
}

Outcome mesh_trace_chunk(Trace *trace, const Turn *turn, const Walker *chunk)
{
    Walk *walk = &trace->walk;
    ChunkKey key = {walk->lod, {chunk->cell[0], chunk->cell[1], chunk->cell[2]}};
    const Mesh *mesh;
    Outcome outcome = memo_get(turn->memo, turn->reader, key, &mesh, turn->error);
    if (outcome != OUTCOME_DONE)
        return outcome;
    trace->work_left -= mesh->index ? CHUNK_WORK : EMPTY_CHUNK_WORK;
    if (!walk->started) {
        walk->winding = triangles_winding(mesh, &walk->line);
        walk_is_inside(trace, walk->stretch.t.min, walk->winding > 0);
    }
    if (mesh->index)
        walk_chunk(trace, mesh, chunk);
    return OUTCOME_DONE;
}
