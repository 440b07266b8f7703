/* The mesher's inner loops: kernels.c has the plain form of each, kernels_avx2.c its twin. */
#pragma once

#include "engine/field/samples.h"

enum {
    CHUNK_POINTS = CHUNK_CELLS + 1,
    APRON = 1, /* a grid has this many more points on each side, for gradients */
    VERTEX_BATCH = 8,
};

/* [y][z], bit x: that lattice point of the chunk is solid. */
typedef struct SignRows {
    uint64_t at[CHUNK_POINTS][CHUNK_POINTS];
} SignRows;

/* Where the surface crosses each of a list of edges. The arrays have room for whole batches. */
typedef struct Crossings {
    Edge *edges;
    float *fractions;
    uint16_t *steps; /* the fraction in 512ths, 1 to 511 */
    int8_t *normals; /* 2 each */
    uint8_t *materials;
    size_t count;
} Crossings;

/* Requires a chunk's grid with its apron. */
void find_signs_plain(const Samples *samples, SignRows *signs);
void find_signs_avx2(const Samples *samples, SignRows *signs);

/* Sets fractions, steps and normals from the edges, which must lie inside the apron. */
void place_crossings_plain(const Samples *samples, Crossings *crossings);
void place_crossings_avx2(const Samples *samples, Crossings *crossings);

/* Three for each completed crossing of a chunk's grid. */
void write_positions_plain(const Crossings *crossings, uint16_t *positions);
void write_positions_avx2(const Crossings *crossings, uint16_t *positions);
