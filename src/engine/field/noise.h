/* The `noise` source: plains, hills and ridges in 2D; crags and tunnels in 3D.
 * Stored edits lie on its values, so no change here may alter a single bit of them. */
#pragma once

#include "base/material.h"
#include "engine/field/octave.h"
#include "engine/field/source.h"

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
DistanceBound noise_distance_bound(const Source *source, Vec3 point, Vec3 direction);
Stratum noise_stratum(const Source *source, Vec3 point);

/* The landscape, as functions of 2D noise. Each is monotonic in each argument, so the bounds
 * come from these same functions. */

#define HILL_GAIN 0.47F

typedef struct Hills {
    Lanes sum, gullies, finest;
    float gain; /* of the next octave; 1 at first */
} Hills;

static inline void hills_add(Hills *hills, Lanes octave)
{
    hills->finest = octave;
    hills->sum += octave * hills->gain;
    hills->gullies += lanes_max(octave, -octave) * hills->gain;
    hills->gain *= HILL_GAIN;
}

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

/* A Cover in the low bytes of each lane. The finest octave frays the borders. */
static inline IntLanes land_cover(Lanes height, Lanes ruggedness, Lanes finest)
{
    const IntLanes zero = {0};
    Lanes altitude = height + (0.05F + 0.35F * ruggedness) * finest;
    IntLanes cover = zero + (MATERIAL_SAND | MATERIAL_SAND << 8);
    cover = ints_select(altitude > -0.78F, zero + (MATERIAL_GRASS | MATERIAL_DIRT << 8), cover);
    cover = ints_select(altitude > 0.95F, zero + MATERIAL_ROCK, cover);
    return ints_select(altitude > 1.35F, zero + MATERIAL_SNOW, cover);
}

static const float deep_gains[DEEP_COUNT] = {
    [DEEP_CRAG] = 2.6F, [DEEP_DETAIL] = 0.9F, [DEEP_TUNNEL_A] = 17, [DEEP_TUNNEL_B] = 13};

/* The most that a tunnel's value can be, in tunnel radii. */
#define TUNNEL_WIDEST 2.31F

typedef struct Carving {
    float reach, floor, radius, per_reach, per_floor;
} Carving;

static inline Carving carving_of(const Noise *noise)
{
    return (Carving){noise->reach, noise->floor, noise->tunnel_radius, 1.0001F / noise->reach,
                     16 / noise->floor};
}

/* The ground is solid where both the surface and the tunnel are negative. `above` is y less the 2D
 * height, and `crags` is 3D noise. Outside −floor < above < reach, the surface is exactly `above`,
 * and no tunnel changes its sign. */
static inline Lanes land_surface(Carving carving, Lanes above, Lanes relief, Lanes crags)
{
    Lanes share = above * carving.per_reach;
    return above + relief * lanes_max(1 - share * share, lanes_of(0)) * lanes_clamp(crags, -1, 1);
}

/* The square of the distance, so that coarse samples of the ground seldom feel a tunnel. */
static inline Lanes tunnel_offset(Lanes a, Lanes b)
{
    return a * a + b * b;
}

/* The crag noise swells tunnels into halls, and in rough land opens some to the sky. Towards the
 * floor they narrow to nothing. */
static inline Lanes land_tunnel(Carving carving, Lanes above, Lanes relief, Lanes crags,
                                Lanes offset)
{
    Lanes share = above * carving.per_reach;
    Lanes push = lanes_clamp(crags, -1, 1);
    Lanes roof = lanes_max(push + relief * carving.per_reach * 0.7F - 0.9F, -0.8F - share) * 8;
    Lanes width = lanes_min(lanes_min(0.8F + push * (0.5F + push), roof),
                            (above + carving.floor) * carving.per_floor - 1);
    return (width - offset) * carving.radius;
}
