#include "engine/field/recipe/fractal.h"

#include <xxhash.h>

/* Each octave's wavelength is this much shorter. With 2, their lattices would line up. */
#define LACUNARITY 2.07

/* Noise changes more slowly between layers than within one. With this it looks alike on each axis.
 */
#define LAYERS_PER_WAVELENGTH 1.8

/* These bring all but about one value in a thousand within ±1. */
#define NOISE2_SCALE 1.7
#define NOISE3_SCALE 1.85

static bool is_cellular(Opcode opcode)
{
    return opcode == OPCODE_CELL_VALUE || opcode == OPCODE_CELL_BORDER;
}

static void set_weights(Fractal *fractal, Opcode opcode, double gain)
{
    double gains[MAX_OCTAVES];
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < fractal->count; i++) {
        gains[i] = i == 0 ? 1 : gains[i - 1] * gain;
        sum += gains[i];
        squares += gains[i] * gains[i];
    }
    /* Octaves partly cancel, but their magnitudes do not. */
    const double scale = (opcode == OPCODE_NOISE2 ? NOISE2_SCALE : NOISE3_SCALE) *
                         (fractal->is_ridged ? 2 / sum : 1 / sqrt(squares));
    for (int i = 0; i < fractal->count; i++)
        fractal->weights[i] = (float)(gains[i] * scale);
}

Fractal fractal_make(Opcode opcode, const NoiseSpec *spec, uint64_t world_seed, double cell_size)
{
    Fractal fractal = {spec->octaves, .is_ridged = spec->is_ridged};
    const uint64_t seeds[] = {world_seed, (uint64_t)spec->seed,
                              is_cellular(opcode)       ? 0
                              : opcode == OPCODE_NOISE2 ? 2
                                                        : 3};
    uint64_t random = XXH3_64bits(seeds, sizeof seeds);
    double divisor = cell_size;
    for (int i = 0; i < fractal.count; i++) {
        const Octave *octave = &fractal.octaves[i];
        fractal.octaves[i] =
            octave_make(&random, spec->wavelength / divisor,
                        spec->vertical_wavelength / (divisor * LAYERS_PER_WAVELENGTH));
        for (int axis = 0; axis < 3; axis++)
            fractal.per_metre[i][axis] =
                (float)((double)octave->frequency[axis] * 0x1p-32 / cell_size);
        divisor *= LACUNARITY;
    }
    if (is_cellular(opcode))
        fractal.weights[0] = opcode == OPCODE_CELL_VALUE ? 1 : 1 / fractal.per_metre[0][0];
    else
        set_weights(&fractal, opcode, spec->gain);
    return fractal;
}

/* Puts one octave in each lane, from the `first` on. */
static Lanes octaves_at(const Fractal *fractal, Opcode opcode, int first, Vec3 point,
                        const float warp[3])
{
    BitLanes seeds = {0};
    LatticePlace places[3] = {0};
    for (int axis = 0; axis < 3; axis += opcode == OPCODE_NOISE3 ? 1 : 2) {
        Lanes shift = {0};
        for (int lane = 0; lane < MIN(LANES, fractal->count - first); lane++) {
            const Octave *octave = &fractal->octaves[first + lane];
            const uint64_t position = position_of(octave, axis, point.at[axis]);
            seeds[lane] = octave->seed;
            places[axis].cell[lane] = (uint32_t)(position >> 32);
            places[axis].offset[lane] = position_offset(position);
            shift[lane] = warp[axis] * fractal->per_metre[first + lane][axis];
        }
        places[axis] = place_shift(places[axis], shift);
    }
    return octave_at(opcode, seeds, places[0], places[1], places[2]);
}

float fractal_at(const Fractal *fractal, Opcode opcode, Vec3 point, const float warp[3])
{
    Lanes sum = lanes_of(fractal_start(fractal));
    for (int first = 0; first < fractal->count; first += LANES) {
        const Lanes values = octaves_at(fractal, opcode, first, point, warp);
        for (int i = first; i < MIN(first + LANES, fractal->count); i++)
            sum = fractal_add(fractal->is_ridged, sum,
                              lanes_of(values[i - first] * fractal->weights[i]));
    }
    return sum[0];
}

static Range range_join(Range a, Range b)
{
    return (Range){MIN(a.min, b.min), MAX(a.max, b.max)};
}

static Range range_between(Range below, Range above, uint64_t position)
{
    const double t = stack_fade(lanes_of(position_offset(position)))[0];
    return (Range){below.min + (above.min - below.min) * t,
                   below.max + (above.max - below.max) * t};
}

/* Between two layers the noise moves steadily from one to the other. */
static Range stack_bounds(const Octave *octave, Box box)
{
    const double bottom = floor(box.min.y);
    const double top = ceil(box.max.y);
    if ((top - bottom) * (double)octave->frequency[1] * 0x1p-32 >= 1)
        return (Range){-1, 1};
    const uint64_t from = octave_position(octave, 1, (int64_t)bottom);
    const uint64_t to = octave_position(octave, 1, (int64_t)top);
    const uint32_t layer = (uint32_t)(from >> 32);
    const Range first = octave_bounds(octave, box, layer);
    const Range second = octave_bounds(octave, box, layer + 1);
    const Range start = range_between(first, second, from);
    if ((uint32_t)(to >> 32) == layer)
        return range_join(start, range_between(first, second, to));
    const Range end = range_between(second, octave_bounds(octave, box, layer + 2), to);
    return range_join(range_join(start, second), end);
}

static Range cellular_bounds(const Fractal *fractal, Opcode opcode, Box box, bool is_anywhere)
{
    const float still[3] = {0};
    const double wavelength = 1 / (double)fractal->per_metre[0][0];
    const Vec3 size = is_anywhere ? vec3_splat(INFINITY) : vec3_sub(box.max, box.min);
    const double reach = vec3_length(vec3(size.x, 0, size.z)) / 2 *
                             (double)fractal->octaves[0].frequency[0] * 0x1p-32 +
                         10 * OCTAVE_ROUNDING;
    const double border =
        reach < 1 ? octaves_at(fractal, OPCODE_CELL_BORDER, 0, box_center(box), still)[0] : 0;
    if (opcode == OPCODE_CELL_BORDER)
        return (Range){MAX(border - reach, 0) * wavelength,
                       MIN(border + reach, UNSEEN_SITES / 2 + OCTAVE_ROUNDING) * wavelength};
    if (border <= reach)
        return (Range){-1, 1};
    const double value = octaves_at(fractal, opcode, 0, box_center(box), still)[0];
    return (Range){value, value};
}

Range fractal_bounds(const Fractal *fractal, Opcode opcode, Box box, const Range warp[3],
                     double cell_size)
{
    bool is_anywhere = false;
    for (int axis = 0; axis < 3; axis++) {
        const double most = MAX(-warp[axis].min, warp[axis].max);
        is_anywhere |= most * fractal->per_metre[fractal->count - 1][axis] > MOST_SHIFT / 2;
        box.min.at[axis] += (warp[axis].min - most * 1e-6) / cell_size;
        box.max.at[axis] += (warp[axis].max + most * 1e-6) / cell_size;
    }
    if (is_cellular(opcode))
        return cellular_bounds(fractal, opcode, box, is_anywhere);

    Range sum = {fractal_start(fractal), fractal_start(fractal)};
    for (int i = 0; i < fractal->count; i++) {
        const Octave *octave = &fractal->octaves[i];
        Range range = is_anywhere               ? (Range){-1, 1}
                      : opcode == OPCODE_NOISE2 ? octave_bounds(octave, box, 0)
                                                : stack_bounds(octave, box);
        if (fractal->is_ridged)
            range = (Range){-MAX(-range.min, range.max), -MAX(MAX(range.min, -range.max), 0)};
        sum.min += (range.min - OCTAVE_ROUNDING) * fractal->weights[i];
        sum.max += (range.max + OCTAVE_ROUNDING) * fractal->weights[i];
    }
    return sum;
}

double fractal_slope(const Fractal *fractal, Opcode opcode, Vec3 speed)
{
    if (is_cellular(opcode))
        return opcode == OPCODE_CELL_BORDER ? speed.x + speed.z : INFINITY;
    double slope = 0;
    for (int i = 0; i < fractal->count; i++) {
        const float *per_metre = fractal->per_metre[i];
        const double rising = opcode == OPCODE_NOISE3 ? STACK_SLOPE * per_metre[1] * speed.y : 0;
        slope += fractal->weights[i] * (LAYER_SLOPE * per_metre[0] * (speed.x + speed.z) + rising);
    }
    return slope;
}
