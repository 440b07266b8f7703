/* Hands a chunk's samples to VTK, in the file that time_vtk() of meshing.py reads. */
#pragma once

#include <stdio.h>

#include "core/crossings.h"
#include "engine/field/samples.h"

static inline void write_samples(const Samples *samples, FILE *file)
{
    for (int y = APRON; y < APRON + CHUNK_POINTS; y++) {
        for (int z = APRON; z < APRON + CHUNK_POINTS; z++)
            fwrite(samples->value + samples_index(samples, APRON, y, z), 4, CHUNK_POINTS, file);
    }
}
