/* A recipe's noises: a sum of octaves, or cellular noise. A Fractal is immutable, so any thread may
 * use it. */
#pragma once

#include "engine/field/octave.h"
#include "engine/field/recipe/operations.h"

/* A warp moves a point by this many of an octave's cells at most. */
#define MOST_SHIFT 0x1p22F

/* An octave's value is off by less than this. */
#define OCTAVE_ROUNDING 1e-5F

/* Cellular noise has a site near each point of its lattice, and measures in that lattice's cells.
 * It looks at the nearest 4×4 sites, so any other is at least UNSEEN_SITES away. */
#define JITTER 0.4F
#define UNSEEN_SITES (2 - JITTER)

typedef struct Fractal {
    int count;
    bool is_ridged; /* it is then 1 less the weighted magnitudes, and not the weighted sum */
    Octave octaves[MAX_OCTAVES];
    float weights[MAX_OCTAVES];
    float per_metre[MAX_OCTAVES][3]; /* the octaves' frequencies */
} Fractal;

Fractal fractal_make(Opcode opcode, const NoiseSpec *spec, uint64_t world_seed, double cell_size);

/* Returns bounds over a box, in cells, that a warp within these ranges moves by metres. */
Range fractal_bounds(const Fractal *fractal, Opcode opcode, Box box, const Range warp[3],
                     double cell_size);

/* Returns the value at a point, in cells, that the warp moves by metres. */
float fractal_at(const Fractal *fractal, Opcode opcode, Vec3 point, const float warp[3]);

/* Returns how fast the value can change when the warped point moves no faster than `speed` metres
 * along each axis. A cell's value has no such limit. */
double fractal_slope(const Fractal *fractal, Opcode opcode, Vec3 speed);

static inline bool is_fractal(Opcode opcode)
{
    return opcode >= OPCODE_NOISE2 && opcode <= OPCODE_CELL_BORDER;
}

static inline float fractal_start(const Fractal *fractal)
{
    return fractal->is_ridged;
}

static inline Lanes fractal_add(bool is_ridged, Lanes sum, Lanes weighted)
{
    return is_ridged ? sum - lanes_abs(weighted) : sum + weighted;
}

/* Places along one axis of an octave's lattice. */
typedef struct LatticePlace {
    BitLanes cell;
    Lanes offset;
} LatticePlace;

static inline LatticePlace place_shift(LatticePlace place, Lanes cells)
{
    const Lanes moved = place.offset + lanes_clamp(cells, -MOST_SHIFT, MOST_SHIFT);
    IntLanes whole = __builtin_convertvector(moved, IntLanes);
    whole += __builtin_convertvector(whole, Lanes) > moved;
    return (LatticePlace){place.cell + (BitLanes)whole,
                          moved - __builtin_convertvector(whole, Lanes)};
}

static ALWAYS_INLINE Lanes cellular_at(NoisePlaces at, bool is_border)
{
    Lanes dx[16];
    Lanes dz[16];
    Lanes least = lanes_of(INFINITY);
    Lanes own_x = {0};
    Lanes own_z = {0};
    IntLanes own_hash = {0};
    for (int i = 0; i < 16; i++) {
        const int x = i % 4 - 1;
        const int z = i / 4 - 1;
        const BitLanes hash = noise_hash(at.sum + (uint32_t)x * HASH_X + (uint32_t)z * HASH_Z);
        dx[i] = (float)x + noise_gradient(hash) * JITTER - at.dx;
        dz[i] = (float)z + noise_gradient(hash << 16) * JITTER - at.dz;
        const Lanes square = dx[i] * dx[i] + dz[i] * dz[i];
        const IntLanes is_nearer = square < least;
        least = lanes_min(square, least);
        own_x = lanes_select(is_nearer, dx[i], own_x);
        own_z = lanes_select(is_nearer, dz[i], own_z);
        own_hash = ints_select(is_nearer, (IntLanes)hash, own_hash);
    }
    if (!is_border)
        return noise_gradient(noise_hash((BitLanes)own_hash + HASH_Y));

    /* A border lies half way to another site. It starts with the nearest that an unseen one could
     * have, which keeps the distance continuous. */
    const Lanes unseen = (UNSEEN_SITES - lanes_sqrt(least));
    Lanes border = unseen * unseen;
    for (int i = 0; i < 16; i++) {
        const Lanes gap = (dx[i] - own_x) * (dx[i] - own_x) + (dz[i] - own_z) * (dz[i] - own_z);
        const Lanes excess = dx[i] * dx[i] + dz[i] * dz[i] - least;
        border = lanes_select(gap > 0, lanes_min(excess * excess / gap, border), border);
    }
    return lanes_sqrt(border) * 0.5F;
}

/* Returns an octave's value before its weight. For 2D noise, `y.cell` chooses the layer. */
static ALWAYS_INLINE Lanes octave_at(Opcode opcode, BitLanes seed, LatticePlace x, LatticePlace y,
                                     LatticePlace z)
{
    const NoisePlaces at = {seed + x.cell * HASH_X + y.cell * HASH_Y + z.cell * HASH_Z, x.offset,
                            z.offset};
    if (opcode == OPCODE_CELL_VALUE || opcode == OPCODE_CELL_BORDER)
        return cellular_at(at, opcode == OPCODE_CELL_BORDER);
    const Lanes below = noise_at(at);
    if (opcode == OPCODE_NOISE2)
        return below;
    return lanes_lerp(below, noise_at((NoisePlaces){at.sum + HASH_Y, at.dx, at.dz}),
                      stack_fade(y.offset));
}
