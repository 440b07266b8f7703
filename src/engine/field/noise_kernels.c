/* Samples the noise source on a grid, a strip of columns at a time, with SIMD. This file is
 * compiled once for each instruction set. */
#include "engine/field/noise.h"

static NoiseScratch *scratch_of(const Samples *samples)
{
    return samples->scratch;
}

static inline void store_cover(Cover *out, IntLanes cover)
{
    typedef uint16_t CoverLanes __attribute__((vector_size(sizeof(Cover) * LANES)));
    CoverLanes narrow = __builtin_convertvector(cover, CoverLanes);
    memcpy(out, &narrow, sizeof narrow);
}

static void sample_strip_columns(const Noise *noise, Samples *samples, Strip strip)
{
    OctaveRun *runs = scratch_of(samples)->runs;
    const float *regions = run_layer(&runs[FLAT_REGION], strip, 0);
    const float *ridges = run_layer(&runs[FLAT_RIDGE], strip, 0);
    const float *layers[FLAT_COUNT];
    const int count = noise->flat_count;
    for (int i = FLAT_HILLS; i < count; i++)
        layers[i] = run_layer(&runs[i], strip, 0);

    /* The work is split into passes, because one column's chain of square roots is too long for the
     * processor to overlap with the next column's. */
    Hills hills[STRIP_WIDTH / LANES];
    Lanes crests[STRIP_WIDTH / LANES];
    Lanes heights[STRIP_WIDTH / LANES];
    Lanes ruggedness[STRIP_WIDTH / LANES];
    for (int column = 0, i = 0; column < STRIP_WIDTH; column += LANES, i++) {
        Hills sum = {.gain = 1};
        for (int octave = FLAT_HILLS; octave < count; octave++)
            hills_add(&sum, lanes_load(layers[octave] + column));
        hills[i] = sum;
    }
    for (int column = 0, i = 0; column < STRIP_WIDTH; column += LANES, i++) {
        crests[i] = land_crest(lanes_load(ridges + column));
        ruggedness[i] = land_ruggedness(lanes_load(regions + column));
    }
    for (int column = 0, i = 0; column < STRIP_WIDTH; column += LANES, i++) {
        heights[i] = land_height(lanes_load(regions + column), ruggedness[i], crests[i],
                                 hills[i].sum, hills[i].gullies);
    }
    int at = strip.first_row * samples->stride[2];
    for (int i = 0; i < STRIP_WIDTH / LANES; i++, at += LANES) {
        lanes_store(columns_of(samples)->height + at, heights[i] * noise->amplitude);
        lanes_store(scratch_of(samples)->relief + at, land_relief(ruggedness[i]) * noise->reach);
        store_cover(columns_of(samples)->cover + at,
                    land_cover(heights[i], ruggedness[i], hills[i].finest));
    }
}

Range SIMD_NAME(noise_sample_columns)(const Source *source, Samples *samples)
{
    const Noise *noise = (const Noise *)source;
    const Grid *grid = &samples->grid;
    columns_of(samples)->base = 0;
    for (int i = 0; i < noise->flat_count; i++)
        run_begin(&scratch_of(samples)->runs[i], &noise->flat[i], grid);
    for (int row = 0; row < grid->size[2]; row = strip_from(grid, row).end_row)
        sample_strip_columns(noise, samples, strip_from(grid, row));

    int columns = grid->size[0] * grid->size[2];
    return noise_value_bounds(noise, grid_box(grid), range_of(columns_of(samples)->height, columns),
                              range_of(scratch_of(samples)->relief, columns).max);
}

/* A band is the points of one strip at one height. */
typedef struct Band {
    float y;
    const float *height;
    const float *relief;
} Band;

static inline void fill_untouched(Band band, float *ground, float *natural)
{
    for (int i = 0; i < STRIP_WIDTH; i += LANES) {
        Lanes above = band.y - lanes_load(band.height + i);
        lanes_store(ground + i, above);
        lanes_store(natural + i, above);
    }
}

static inline Lanes crags_at(const NoiseSlice slices[DEEP_COUNT], int column)
{
    return slice_at(slices[DEEP_CRAG], column) + slice_at(slices[DEEP_DETAIL], column);
}

/* Outside −reach < y − height < reach this gives exactly what fill_untouched() does. */
static inline void fill_craggy(Carving carving, Band band, const NoiseSlice slices[DEEP_COUNT],
                               float *restrict ground, float *restrict natural)
{
    for (int i = 0; i < STRIP_WIDTH; i += LANES) {
        Lanes surface = land_surface(carving, band.y - lanes_load(band.height + i),
                                     lanes_load(band.relief + i), crags_at(slices, i));
        lanes_store(ground + i, surface);
        lanes_store(natural + i, surface);
    }
}

/* Outside −floor < y − height < reach this changes nothing. */
static inline void add_tunnels(Carving carving, Band band, const NoiseSlice slices[DEEP_COUNT],
                               float *restrict natural)
{
    /* Most points are so far from a tunnel that its width does not matter. */
    Lanes offsets[STRIP_WIDTH / LANES];
    unsigned near = 0;
    for (int column = 0, i = 0; column < STRIP_WIDTH; column += LANES, i++) {
        offsets[i] = tunnel_offset(slice_at(slices[DEEP_TUNNEL_A], column),
                                   slice_at(slices[DEEP_TUNNEL_B], column));
        Lanes most = (TUNNEL_WIDEST - offsets[i]) * carving.radius;
        near |= (unsigned)(lanes_bits(most > lanes_load(natural + column)) != 0) << i;
    }
    for (; near; near &= near - 1) {
        int column = __builtin_ctz(near) * LANES;
        Lanes surface = lanes_load(natural + column);
        Lanes above = band.y - lanes_load(band.height + column);
        Lanes tunnel = land_tunnel(carving, above, lanes_load(band.relief + column),
                                   crags_at(slices, column), offsets[__builtin_ctz(near)]);
        IntLanes in_band = (above > -carving.floor) & (above < carving.reach);
        lanes_store(natural + column, lanes_select(in_band, lanes_max(surface, tunnel), surface));
    }
}

static void carve_strip(const Noise *noise, Samples *samples, Strip strip)
{
    const Carving carving = carving_of(noise);
    const int columns = (strip.end_row - strip.first_row) * samples->stride[2];
    int at = strip.first_row * samples->stride[2];
    Band band = {.height = columns_of(samples)->height + at,
                 .relief = scratch_of(samples)->relief + at};
    const Range height = range_of(band.height, columns);
    const float tunnel_top =
        (float)range_of(band.relief, columns).max + TUNNEL_WIDEST * carving.radius;
    NoiseSlice slices[DEEP_COUNT] = {0};
    for (int y = 0; y < samples->grid.size[1]; y++, at += samples->stride[1]) {
        band.y = (float)grid_coordinate(&samples->grid, 1, y);
        const float lowest = band.y - (float)height.max;
        const float highest = band.y - (float)height.min;
        bool is_carved = lowest < carving.reach && highest > -carving.floor;
        for (int i = 0; is_carved && i < DEEP_COUNT; i++)
            slice_move(&slices[i], &scratch_of(samples)->runs[i], strip, y, deep_gains[i]);
        if (is_carved && highest > -carving.reach)
            fill_craggy(carving, band, slices, samples->ground + at, samples->natural + at);
        else
            fill_untouched(band, samples->ground + at, samples->natural + at);
        if (is_carved && lowest < tunnel_top)
            add_tunnels(carving, band, slices, samples->natural + at);
    }
}

void SIMD_NAME(noise_carve)(const Source *source, Samples *samples, Coverage coverage)
{
    (void)coverage;
    const Noise *noise = (const Noise *)source;
    const Grid *grid = &samples->grid;
    samples->natural = samples->storage[STAGE_NATURAL];
    for (int i = 0; i < DEEP_COUNT; i++) {
        run_begin(&scratch_of(samples)->runs[i], &noise->deep[i], grid);
        run_place_axis(&scratch_of(samples)->runs[i], &noise->deep[i], grid, 1);
    }
    for (int row = 0; row < grid->size[2]; row = strip_from(grid, row).end_row)
        carve_strip(noise, samples, strip_from(grid, row));
}
