/* Finds cracks between the chunks that one client holds. A zeroed Seams is empty, and belongs to
 * one thread.
 *
 * Each directed edge has a hash that changes sign with its direction. A closed surface has every
 * edge once in each direction, so its hashes add up to zero. */
#pragma once

#include <terrain/terrain.h>

#include "core/vec3.h"

typedef struct Seams {
    void *borders; /* a tsearch() tree, by key */
    uint64_t checks, cracks;
    bool failed; /* out of memory */
} Seams;

/* Adds a packed chunk of level 0, and checks it against each neighbour of the same revision. */
void seams_take_chunk(Seams *seams, const TerrainChunk *chunk);

/* Applies a view's commit, and checks every seam within the radius. */
void seams_take_commit(Seams *seams, const TerrainCommit *commit, double radius);

void seams_free(Seams *seams);
