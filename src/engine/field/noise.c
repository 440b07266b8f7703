/* Sets up the noise source, and bounds its values in a box by interval arithmetic. noise_kernels.c
 * samples it on grids, and noise_point.c at single points. */
#include "engine/field/noise.h"

#include <stdlib.h>

static Range lanes_range(Lanes lanes)
{
    return (Range){MIN(MIN(lanes[0], lanes[1]), MIN(lanes[2], lanes[3])),
                   MAX(MAX(lanes[0], lanes[1]), MAX(lanes[2], lanes[3]))};
}

static Lanes lows_and_highs(Range range)
{
    return (Lanes){(float)range.min, (float)range.min, (float)range.max, (float)range.max};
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
    Range region = octave_bounds(&noise->flat[FLAT_REGION], box, 0);
    Range ridge = octave_bounds(&noise->flat[FLAT_RIDGE], box, 0);
    Range hills = {0, 0};
    Range gullies = {0, 0};
    double gain = 1;
    for (int i = FLAT_HILLS; i < noise->flat_count; i++) {
        Range octave = octave_bounds(&noise->flat[i], box, 0);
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

Source *noise_create(const NoiseSettings *settings, double cell_size, Simd simd)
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
        .cell_size = cell_size,
        .scratch_bytes = sizeof(NoiseScratch),
        .bounds = noise_bounds,
        .sample_columns = SIMD_PICK(simd, noise_sample_columns),
        .fill = noise->reach > 0 ? SIMD_PICK(simd, noise_carve) : strata_fill,
        .materials = strata_materials,
        .distance_bound = noise_distance_bound,
        .material_at = noise_material_at,
        .destroy = noise_destroy,
    };
    double relief;
    noise->heights = height_bounds(noise, box_grow((Box){0}, 2.0 * WORLD_CELLS), &relief);
    return &noise->source;
}
