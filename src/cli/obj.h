/* Writes chunks as one Wavefront OBJ mesh, in metres, with material colours on its vertices.
 * Chunks share the vertices on their faces, so the file is as watertight as they are. */
#pragma once

#include <stdio.h>
#include <terrain/terrain.h>

typedef struct ObjWriter {
    FILE *file;              /* borrowed; the caller checks it for errors */
    const TerrainInfo *info; /* borrowed */
    size_t vertex_count;
    void *shared_vertices; /* a tsearch() tree of the vertices on faces */
} ObjWriter;

/* Returns false when out of memory. */
bool obj_add(ObjWriter *writer, const TerrainChunk *chunk);
void obj_free(ObjWriter *writer);
