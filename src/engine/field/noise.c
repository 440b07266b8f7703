/* Sets up the noise source, and bounds its values in a box by interval arithmetic. noise_kernels.c
 * samples it on grids, and noise_point.c at single points. */
#include "engine/field/noise.h"

#include <stdlib.h>

/* This generator is SplitMix64. */
static uint64_t next_random(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

static Octave octave_make(uint64_t *random, double wavelength, double vertical_wavelength)
{
    Octave octave = {.seed = (uint32_t)next_random(random)};
    for (int axis = 0; axis < 3; axis++) {
        double cells = MAX(axis == 1 ? vertical_wavelength : wavelength, 0x1p-8);
        octave.frequency[axis] = (uint64_t)(0x1p32 / cells);
        octave.phase[axis] = next_random(random);
    }
    return octave;
}

static Range lanes_range(Lanes lanes)
{
    return (Range){MIN(MIN(lanes[0], lanes[1]), MIN(lanes[2], lanes[3])),
                   MAX(MAX(lanes[0], lanes[1]), MAX(lanes[2], lanes[3]))};
}

static Lanes lows_and_highs(Range range)
{
    return (Lanes){(float)range.min, (float)range.min, (float)range.max, (float)range.max};
}

/* The noise's curvature limits how far it can stray from a bilinear patch through the box's
 * corners. */
static Range octave_bounds(const Octave *octave, Box box)
{
    const int64_t x[2] = {(int64_t)floor(box.min.x), (int64_t)ceil(box.max.x)};
    const int64_t z[2] = {(int64_t)floor(box.min.z), (int64_t)ceil(box.max.z)};
    double width = (double)(x[1] - x[0]) * (double)octave->frequency[0] * 0x1p-32;
    double depth = (double)(z[1] - z[0]) * (double)octave->frequency[2] * 0x1p-32;
    double stray = 16.0 / 8 * (width * width + depth * depth) + 1e-5;
    if (stray >= 1)
        return (Range){-1, 1};

    NoisePlaces places = {0};
    for (int i = 0; i < 4; i++)
        places_set(&places, i, octave, octave_position(octave, 0, x[i % 2]),
                   octave_position(octave, 2, z[i / 2]));
    Range corners = lanes_range(noise_at(places));
    return (Range){MAX(corners.min - stray, -1), MIN(corners.max + stray, 1)};
}

/* Returns the range of the absolute value. */
static Range size_of(Range range)
{
    return (Range){MAX(MAX(range.min, -range.max), 0), MAX(-range.min, range.max)};
}

/* Reverses the lanes' order, for an argument that lowers the land as it grows. */
static Lanes highs_and_lows(Range range)
{
    return lows_and_highs((Range){range.max, range.min});
}

static Range height_bounds(const Noise *noise, Box box, double *relief)
{
    Range region = octave_bounds(&noise->flat[FLAT_REGION], box);
    Range ridge = octave_bounds(&noise->flat[FLAT_RIDGE], box);
    Range hills = {0, 0};
    Range gullies = {0, 0};
    double gain = 1;
    for (int i = FLAT_HILLS; i < noise->flat_count; i++) {
        Range octave = octave_bounds(&noise->flat[i], box);
        hills = (Range){hills.min + octave.min * gain, hills.max + octave.max * gain};
        Range size = size_of(octave);
        gullies = (Range){gullies.min + size.min * gain, gullies.max + size.max * gain};
        gain *= HILL_GAIN;
    }

    /* Lanes 0 and 1 take the lows, 2 and 3 the highs, each with both ends of the ruggedness. */
    Lanes ruggedness = land_ruggedness(
        (Lanes){(float)region.min, (float)region.max, (float)region.min, (float)region.max});
    Range height = lanes_range(land_height(lows_and_highs(region), ruggedness,
                                           land_crest(highs_and_lows(size_of(ridge))),
                                           lows_and_highs(hills), highs_and_lows(gullies)));
    *relief = (land_relief(ruggedness)[1] + 1e-4) * noise->reach;
    return (Range){(height.min - 1e-4) * noise->amplitude, (height.max + 1e-4) * noise->amplitude};
}

Range noise_value_bounds(const Noise *noise, Box box, Range height, double relief)
{
    Range above = range_above(box, height);
    double rounding = 1e-6 * (noise->reach + noise->floor);
    if (noise->reach == 0 || above.min > noise->reach + rounding ||
        above.max < -noise->floor - rounding)
        return above;
    return (Range){above.min - relief - rounding,
                   MAX(above.max + relief, TUNNEL_WIDEST * noise->tunnel_radius)};
}

static Range noise_bounds(const Source *source, Box box)
{
    const Noise *noise = (const Noise *)source;
    Range anywhere = noise_value_bounds(noise, box, noise->heights, noise->reach);
    if (anywhere.min > 0 || anywhere.max < 0)
        return anywhere;
    double relief;
    Range height = height_bounds(noise, box, &relief);
    return noise_value_bounds(noise, box, height, relief);
}

static void noise_destroy(Source *source)
{
    free(source);
}

static void choose_octaves(Noise *noise, const NoiseSettings *settings)
{
    uint64_t random = settings->seed + 2178; /* seed 1 starts in a valley below the peaks */
    double wavelength = settings->wavelength;
    noise->deep[DEEP_CRAG] = octave_make(&random, wavelength / 5.3, wavelength / 11.9);
    noise->deep[DEEP_DETAIL] = octave_make(&random, wavelength / 15.1, wavelength / 28.3);
    /* The tunnel noise is squashed vertically, so that most tunnels are level enough to walk. */
    noise->deep[DEEP_TUNNEL_A] = octave_make(&random, wavelength / 2.3, wavelength / 2.9);
    noise->deep[DEEP_TUNNEL_B] = octave_make(&random, wavelength / 1.7, wavelength / 4.7);

    noise->flat[FLAT_REGION] = octave_make(&random, wavelength * 3.1, 1);
    noise->flat[FLAT_RIDGE] = octave_make(&random, wavelength * 1.3, 1);
    noise->flat_count = FLAT_HILLS + settings->octaves;
    for (int i = FLAT_HILLS; i < noise->flat_count; i++) {
        noise->flat[i] = octave_make(&random, wavelength, 1);
        wavelength /= 2.07; /* not 2, or the octaves' lattices would line up */
    }
}

Source *noise_create(const NoiseSettings *settings, Simd simd)
{
    Noise *noise = calloc(1, sizeof *noise);
    if (!noise)
        return NULL;
    choose_octaves(noise, settings);
    noise->amplitude = (float)settings->amplitude;
    if (settings->caves && settings->cave_depth > 0) {
        /* The ground may stand `reach` above the 2D height, and cave_depth counts from there. */
        noise->reach = (float)CLAMP(settings->amplitude * 0.45, 1e-3, settings->cave_depth * 0.3);
        noise->floor = (float)settings->cave_depth - noise->reach;
        noise->tunnel_radius = (float)(settings->wavelength / 80);
    }
    noise->source = (Source){
        .bounds = noise_bounds,
        .sample_columns = SIMD_PICK(simd, noise_sample_columns),
        .carve = noise->reach > 0 ? SIMD_PICK(simd, noise_carve) : NULL,
        .distance_bound = noise_distance_bound,
        .stratum = noise_stratum,
        .destroy = noise_destroy,
    };
    double relief;
    noise->heights = height_bounds(noise, box_grow((Box){0}, 2.0 * WORLD_CELLS), &relief);
    return &noise->source;
}
