/* One octave of gradient noise, interpolated an axis at a time: x, then z, then y.
 *
 * 3D noise is a stack of 2D layers that fade into one another, which gives rock its ledges. Each
 * step is shared by all the samples that differ only along later axes, so a sample costs two
 * multiplies however the corners are hashed.
 *
 * Gradients have components in [-1, 1]. That bounds the noise by 1, and its second derivative along
 * x or z by 16 per wavelength squared.
 *
 * An Octave is immutable. An OctaveRun is scratch memory that belongs to one thread. */
#pragma once

#include "engine/field/lanes.h"
#include "engine/field/samples.h"

enum {
    KEPT_LINES = 32,
    NOTHING_KEPT = -1,
};

typedef struct Octave {
    uint64_t frequency[3]; /* noise cells per level-0 cell, in 32.32 fixed point */
    uint64_t phase[3];
    uint32_t seed;
} Octave;

/* Where a grid's points fall in the noise lattice along one axis. */
typedef struct NoiseAxis {
    uint32_t cell[STRIP_WIDTH];
    float offset[STRIP_WIDTH];
    float fade[STRIP_WIDTH];
} NoiseAxis;

/* A line of the noise lattice, interpolated along x: its value, and its slope along z. */
typedef struct NoiseLine {
    float value[STRIP_WIDTH];
    float slope[STRIP_WIDTH];
} NoiseLine;

/* The state for sampling one octave on one grid. It caches lines and layers for the next
 * samples. */
typedef struct OctaveRun {
    _Alignas(32) NoiseAxis axes[3];
    NoiseLine lines[KEPT_LINES];
    float layers[2][STRIP_WIDTH + MAX_LANES]; /* interpolated to the columns of a strip */
    int64_t line_keys[KEPT_LINES];
    int64_t layer_keys[2];
    uint32_t seed;
    int row_size;
} OctaveRun;

/* Draws an octave from a generator's state. Wavelengths are in level-0 cells. */
Octave octave_make(uint64_t *random, double wavelength, double vertical_wavelength);

/* Returns bounds on one layer under a box. */
Range octave_bounds(const Octave *octave, Box box, uint32_t layer);

/* The noise's greatest slopes per noise cell: along x or z in a layer, and along y between
 * layers. */
#define LAYER_SLOPE 2.75
#define STACK_SLOPE 3.0

#define HASH_X 0x9e3779b1U
#define HASH_Y 0x85ebca77U
#define HASH_Z 0xc2b2ae3dU

static inline BitLanes noise_hash(BitLanes sum)
{
    sum = (sum ^ sum >> 15) * 0x2c1b3c6dU;
    sum = (sum ^ sum >> 13) * 0x297a2d39U;
    return sum ^ sum >> 16;
}

/* Makes a gradient component from the upper half of each hash. */
static inline Lanes noise_gradient(BitLanes hash)
{
    return __builtin_convertvector((IntLanes)hash >> 16, Lanes) * 0x1p-15F;
}

static inline Lanes noise_fade(Lanes t)
{
    return t * t * t * (t * (t * 6 - 15) + 10);
}

/* Layers use a gentler fade, because a steeper one would make stairs. */
static inline Lanes stack_fade(Lanes t)
{
    return t * t * (3 - 2 * t);
}

typedef struct LinePoints {
    Lanes value, slope;
} LinePoints;

/* In each lane, `sum` is the hash input of the lattice point just before the sample. */
static inline LinePoints noise_along_x(BitLanes sum, Lanes offset, Lanes fade)
{
    BitLanes a = noise_hash(sum);
    BitLanes b = noise_hash(sum + HASH_X);
    return (LinePoints){
        lanes_lerp(noise_gradient(a) * offset, noise_gradient(b) * (offset - 1), fade),
        lanes_lerp(noise_gradient(a << 16), noise_gradient(b << 16), fade),
    };
}

static inline Lanes noise_along_z(LinePoints a, LinePoints b, Lanes offset, Lanes fade)
{
    return lanes_lerp(a.value + a.slope * offset, b.value + b.slope * (offset - 1), fade);
}

/* This uses integers, so that a point far from the origin is placed as finely as a near one. */
static inline uint64_t octave_position(const Octave *octave, int axis, int64_t coordinate)
{
    return (uint64_t)coordinate * octave->frequency[axis] + octave->phase[axis];
}

/* The same for a point off the lattice. */
static inline uint64_t position_of(const Octave *octave, int axis, double coordinate)
{
    double whole = floor(coordinate);
    return octave_position(octave, axis, (int64_t)whole) +
           (uint64_t)((coordinate - whole) * (double)octave->frequency[axis]);
}

static inline float position_offset(uint64_t position)
{
    return (float)(int32_t)((uint32_t)position >> 8) * 0x1p-24F;
}

/* Unrelated points in layers of noise, one in each lane, for when no work can be shared. */
typedef struct NoisePlaces {
    BitLanes sum;
    Lanes dx, dz;
} NoisePlaces;

/* Sets one lane to a point in layer 0. */
static inline void places_set(NoisePlaces *places, int lane, const Octave *octave, uint64_t x,
                              uint64_t z)
{
    places->sum[lane] = octave->seed + (uint32_t)(x >> 32) * HASH_X + (uint32_t)(z >> 32) * HASH_Z;
    places->dx[lane] = position_offset(x);
    places->dz[lane] = position_offset(z);
}

static inline Lanes noise_at(NoisePlaces at)
{
    Lanes fade = noise_fade(at.dx);
    return noise_along_z(noise_along_x(at.sum, at.dx, fade),
                         noise_along_x(at.sum + HASH_Z, at.dx, fade), at.dz, noise_fade(at.dz));
}

static inline void run_place_axis(OctaveRun *run, const Octave *octave, const Grid *grid, int axis)
{
    NoiseAxis *out = &run->axes[axis];
    uint64_t position = octave_position(octave, axis, grid_coordinate(grid, axis, 0));
    uint64_t step = octave->frequency[axis] << grid->lod;
    int count = (grid->size[axis] + LANES - 1) / LANES * LANES;
    for (int i = 0; i < count; i++, position += step) {
        out->cell[i] = (uint32_t)(position >> 32);
        out->offset[i] = position_offset(position);
    }
    for (int i = 0; i < count; i += LANES) {
        Lanes t = lanes_load(out->offset + i);
        lanes_store(out->fade + i, axis == 1 ? stack_fade(t) : noise_fade(t));
    }
}

/* Prepares a run for 2D noise. For 3D noise, also call run_place_axis() for axis 1. */
static inline void run_begin(OctaveRun *run, const Octave *octave, const Grid *grid)
{
    run->seed = octave->seed;
    run->row_size = grid->size[0];
    memset(run->line_keys, NOTHING_KEPT, sizeof run->line_keys);
    memset(run->layer_keys, NOTHING_KEPT, sizeof run->layer_keys);
    run_place_axis(run, octave, grid, 0);
    run_place_axis(run, octave, grid, 2);
}

static inline const NoiseLine *run_line(OctaveRun *run, uint32_t y, uint32_t z)
{
    uint32_t slot = (y * 2 + z % 2) % KEPT_LINES;
    uint32_t sum = run->seed + y * HASH_Y + z * HASH_Z;
    NoiseLine *line = &run->lines[slot];
    if (run->line_keys[slot] == sum)
        return line;
    run->line_keys[slot] = sum;
    const NoiseAxis *x = &run->axes[0];
    for (int i = 0, count = run->row_size; i < count; i += LANES) {
        LinePoints points = noise_along_x(sum + (BitLanes)lanes_load(x->cell + i) * HASH_X,
                                          lanes_load(x->offset + i), lanes_load(x->fade + i));
        lanes_store(line->value + i, points.value);
        lanes_store(line->slope + i, points.slope);
    }
    return line;
}

static inline LinePoints line_load(const NoiseLine *line, int first)
{
    return (LinePoints){lanes_load(line->value + first), lanes_load(line->slope + first)};
}

static inline void run_fill_layer(OctaveRun *run, Strip strip, uint32_t y, float *out)
{
    const NoiseAxis *z = &run->axes[2];
    const int count = run->row_size;
    for (int row = strip.first_row; row < strip.end_row;) {
        const uint32_t cell = z->cell[row];
        const NoiseLine *a = run_line(run, y, cell);
        const NoiseLine *b = run_line(run, y, cell + 1);
        for (; row < strip.end_row && z->cell[row] == cell; row++, out += count) {
            Lanes offset = lanes_of(z->offset[row]);
            Lanes fade = lanes_of(z->fade[row]);
            for (int i = 0; i < count; i += LANES)
                lanes_store(out + i, noise_along_z(line_load(a, i), line_load(b, i), offset, fade));
        }
    }
}

/* Gives layer `y` of a strip the place of its parity. Returns whether it must be filled in. */
static inline bool run_take_layer(OctaveRun *run, Strip strip, uint32_t y)
{
    const int64_t key = (int64_t)strip.first_row << 32 | y;
    const bool is_new = run->layer_keys[y % 2] != key;
    run->layer_keys[y % 2] = key;
    return is_new;
}

/* Returns layer `y` of the noise lattice across a strip. Layer 0 serves as 2D noise. The result
 * lasts until the next call for a layer of the same parity. */
static inline const float *run_layer(OctaveRun *run, Strip strip, uint32_t y)
{
    if (run_take_layer(run, strip, y))
        run_fill_layer(run, strip, y, run->layers[y % 2]);
    return run->layers[y % 2];
}

/* 3D noise across a strip at one height of the grid. */
typedef struct NoiseSlice {
    const float *below, *above;
    float below_weight, above_weight;
    uint32_t cell;
} NoiseSlice;

/* Moves a slice to the grid's height `y`. A slice starts zeroed, and serves only one strip. */
static inline void slice_move(NoiseSlice *slice, OctaveRun *run, Strip strip, int y, float gain)
{
    uint32_t cell = run->axes[1].cell[y];
    if (!slice->below || slice->cell != cell) {
        slice->below = run_layer(run, strip, cell);
        slice->above = run_layer(run, strip, cell + 1);
        slice->cell = cell;
    }
    slice->above_weight = run->axes[1].fade[y] * gain;
    slice->below_weight = gain - slice->above_weight;
}

static inline Lanes slice_at(NoiseSlice slice, int column)
{
    return lanes_load(slice.below + column) * slice.below_weight +
           lanes_load(slice.above + column) * slice.above_weight;
}
