/* The `noise` source: plains, hills and ridges in 2D, and crags and tunnels in 3D. Its Field owns
 * it. It is immutable, so any thread may use it. Stored edits depend on its values, so no change
 * here may alter a single bit of them. */
#pragma once

#include "base/material.h"
#include "engine/field/octave.h"
#include "engine/field/strata.h"

enum {
    NOISE_MAX_OCTAVES = 12
};

/* Lengths are in level-0 cells. */
typedef struct NoiseSettings {
    uint64_t seed;
    double amplitude;
    double wavelength;
    int octaves;
    bool caves;
    double cave_depth;
} NoiseSettings;

/* Returns NULL when out of memory. */
Source *noise_create(const NoiseSettings *settings, double cell_size, Simd simd);

/* The rest is private to the noise source's files. */

enum {
    FLAT_REGION, /* chooses between lowland and mountains */
    FLAT_RIDGE,
    FLAT_HILLS, /* the first of the hills' octaves */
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
    float floor;         /* tunnels end this far below the 2D height */
    float tunnel_radius; /* a typical radius, in cells */
    Range heights;       /* bounds on the 2D height over the whole world */
} Noise;

typedef struct NoiseScratch {
    Columns columns;
    float relief[GRID_MAX_COLUMNS]; /* how far 3D noise may move the ground in each column */
    OctaveRun runs[FLAT_COUNT];
} NoiseScratch;

Range noise_sample_columns_plain(const Source *source, Samples *samples);
Range noise_sample_columns_avx2(const Source *source, Samples *samples);
void noise_carve_plain(const Source *source, Samples *samples, Coverage coverage);
void noise_carve_avx2(const Source *source, Samples *samples, Coverage coverage);
DistanceBound noise_distance_bound(const Source *source, Vec3 point, Vec3 direction);
uint8_t noise_material_at(const Source *source, Vec3 point);

/* The land_ functions shape the landscape from 2D noise. Each is monotonic in each argument, so the
 * same functions also give bounds. */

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

/* Returns 0 in the lowlands, and 1 in the mountains. */
static inline Lanes land_ruggedness(Lanes region)
{
    Lanes t = lanes_clamp(region * 2.6F + 0.45F, 0, 1);
    return t * t * (3 - 2 * t);
}

/* Returns 1 on a ridge, where the ridge noise is 0, and less as that noise grows in magnitude. */
static inline Lanes land_crest(Lanes ridge)
{
    Lanes t = lanes_max(1.06F - 2.1F * lanes_sqrt(ridge * ridge + 0.0008F), lanes_of(0));
    return t * t;
}

/* Returns the height in amplitudes, never past ±2. `hills` sums the values of the hills' octaves,
 * and `gullies` sums their magnitudes. `gullies` has a crease wherever an octave is zero, which
 * sharpens the mountains. */
static inline Lanes land_height(Lanes region, Lanes ruggedness, Lanes crest, Lanes hills,
                                Lanes gullies)
{
    Lanes mountains = crest * 1.5F + 0.75F - gullies * 2.3F;
    Lanes lift =
        region * 0.9F - 0.35F + hills * (1.0F - 0.4F * ruggedness) + ruggedness * mountains;
    Lanes square = lift * lift;
    return lift / lanes_sqrt(lanes_sqrt(1 + square * square * 0.0625F));
}

/* Returns the fraction of the reach that crags may take. */
static inline Lanes land_relief(Lanes ruggedness)
{
    return 0.015F + 0.8F * ruggedness * ruggedness;
}

/* Returns bounds on the values in a box, given bounds on the heights and relief under it. */
Range noise_value_bounds(const Noise *noise, Box box, Range height, double relief);

/* Returns a Cover in the low bytes of each lane. The finest octave roughens the covers' borders. */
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

/* The settings that shape overhangs and tunnels, with reciprocals that save divisions. */
typedef struct Carving {
    float reach, floor, radius, per_reach, per_floor;
} Carving;

static inline Carving carving_of(const Noise *noise)
{
    return (Carving){noise->reach, noise->floor, noise->tunnel_radius, 1.0001F / noise->reach,
                     16 / noise->floor};
}

/* Returns how far the 3D noise `crags` pushes the ground, from −1 to 1. */
static inline Lanes land_push(Lanes crags)
{
    return lanes_clamp(crags, -1, 1);
}

/* The ground is solid where both the surface and the tunnel are negative. `above` is y less the 2D
 * height. Outside −floor < above < reach, the surface is exactly `above`,
 * and no tunnel changes its sign. */
static inline Lanes land_surface(Carving carving, Lanes above, Lanes relief, Lanes push)
{
    Lanes share = above * carving.per_reach;
    return above + relief * lanes_max(1 - share * share, lanes_of(0)) * push;
}

/* Returns the squared distance from a tunnel's axis. Squaring keeps tunnels from affecting most
 * coarse samples of the ground. */
static inline Lanes tunnel_offset(Lanes a, Lanes b)
{
    return a * a + b * b;
}

/* Returns the offset at which a tunnel's wall lies. The crag noise widens tunnels into halls, and
 * in rough land opens some to the sky. Towards the floor they narrow to nothing. */
static inline Lanes tunnel_width(Carving carving, Lanes above, Lanes relief, Lanes push)
{
    Lanes share = above * carving.per_reach;
    Lanes roof = lanes_max(push + relief * carving.per_reach * 0.7F - 0.9F, -0.8F - share) * 8;
    return lanes_min(lanes_min(0.8F + push * (0.5F + push), roof),
                     (above + carving.floor) * carving.per_floor - 1);
}

static inline Lanes land_tunnel(Carving carving, Lanes width, Lanes offset)
{
    return (width - offset) * carving.radius;
}
