/* The `noise` source: plains, hills and ridges in 2D; crags and tunnels in 3D.
 * Stored edits lie on its values, so no change here may alter a single bit of them. */
#pragma once

#include "field/octave.h"
#include "field/source.h"

enum {
    NOISE_MAX_OCTAVES = 12
};

/* Lengths in level-0 cells. */
typedef struct NoiseSettings {
    uint64_t seed;
    double amplitude;
    double wavelength;
    int octaves;
    bool caves;
    double cave_depth;
} NoiseSettings;

/* NULL when out of memory. */
Source *noise_create(const NoiseSettings *settings, Simd simd);

/* The rest is shared by noise.c and its kernels. */

enum {
    FLAT_REGION, /* lowland or mountains */
    FLAT_RIDGE,
    FLAT_HILLS, /* and the octaves after it */
    FLAT_COUNT = FLAT_HILLS + NOISE_MAX_OCTAVES,
};

enum {
    DEEP_CRAG,
    DEEP_DETAIL,
    DEEP_TUNNEL_A, /* a tunnel runs where both of these are near zero */
    DEEP_TUNNEL_B,
    DEEP_COUNT,
};

typedef struct Noise {
    Source source;
    Octave flat[FLAT_COUNT];
    Octave deep[DEEP_COUNT];
    int flat_count;
    float amplitude;
    float reach;         /* crags lie within this of the 2D height; 0 without caves */
    float floor;         /* tunnels end this far below it */
    float tunnel_radius; /* typical, in cells */
    Range heights;       /* anywhere in the world */
} Noise;

typedef struct NoiseScratch {
    OctaveRun runs[FLAT_COUNT];
} NoiseScratch;

Range noise_survey_plain(const Source *source, Samples *samples);
Range noise_survey_avx2(const Source *source, Samples *samples);
void noise_carve_plain(const Source *source, Samples *samples);
void noise_carve_avx2(const Source *source, Samples *samples);

/* The landscape, as functions of 2D noise. Each is monotonic in each argument, so the bounds
 * come from these same functions. */

#define HILL_GAIN 0.47F

/* 0 in the lowlands, 1 in the mountains. */
static inline Lanes land_ruggedness(Lanes region)
{
    Lanes t = lanes_clamp(region * 2.6F + 0.45F, 0, 1);
    return t * t * (3 - 2 * t);
}

/* 1 on a ridge line, where the ridge noise is 0; it falls with that noise's size. */
static inline Lanes land_crest(Lanes ridge)
{
    Lanes t = lanes_max(1.06F - 2.1F * lanes_sqrt(ridge * ridge + 0.0008F), lanes_of(0));
    return t * t;
}

/* In amplitudes, and never past ±2. `gullies` sums the sizes of the hills' octaves, where `hills`
 * sums their values: it has a crease wherever one of them is zero, which sharpens the mountains. */
static inline Lanes land_height(Lanes region, Lanes ruggedness, Lanes crest, Lanes hills,
                                Lanes gullies)
{
    Lanes mountains = crest * 1.5F + 0.75F - gullies * 2.3F;
    Lanes lift =
        region * 0.9F - 0.35F + hills * (1.0F - 0.4F * ruggedness) + ruggedness * mountains;
    Lanes square = lift * lift;
    return lift / lanes_sqrt(lanes_sqrt(1 + square * square * 0.0625F));
}

/* The share of the reach that crags take. */
static inline Lanes land_relief(Lanes ruggedness)
{
    return 0.015F + 0.8F * ruggedness * ruggedness;
}

/* Bounds on the values in a box, from those of the heights and relief under it. */
Range noise_value_bounds(const Noise *noise, Box box, Range height, double relief);

/* The most that a tunnel's value can be, in tunnel radii. */
#define TUNNEL_PEAK 4.0F
