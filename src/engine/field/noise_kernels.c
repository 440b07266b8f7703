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
    NoiseSlice slices[DEEP_COUNT];
} Band;

static inline void fill_untouched(const Band *band, float *restrict ground, float *restrict natural)
{
    for (int i = 0; i < STRIP_WIDTH; i += LANES) {
        Lanes above = band->y - lanes_load(band->height + i);
        lanes_store(ground + i, above);
        lanes_store(natural + i, above);
    }
}

static inline Lanes crags_at(const Band *band, int column)
{
    return slice_at(band->slices[DEEP_CRAG], column) + slice_at(band->slices[DEEP_DETAIL], column);
}

/* What the crags leave for the tunnels. The work is split into passes, since the processor overlaps
 * short ones better. */
typedef struct Crags {
    Lanes push[STRIP_WIDTH / LANES];
    Lanes width[STRIP_WIDTH / LANES];
} Crags;

/* Outside −reach < y − height < reach this gives exactly what fill_untouched() does. */
static inline void fill_craggy(Carving carving, Band band, Crags *restrict crags,
                               float *restrict ground)
{
    for (int column = 0, i = 0; column < STRIP_WIDTH; column += LANES, i++) {
        crags->push[i] = land_push(crags_at(&band, column));
        lanes_store(ground + column,
                    land_surface(carving, band.y - lanes_load(band.height + column),
                                 lanes_load(band.relief + column), crags->push[i]));
    }
}

/* Returns whether a tunnel of that width can change any value. */
static inline bool find_widths(Carving carving, Band band, Crags *restrict crags,
                               const float *restrict ground)
{
    IntLanes matters = {0};
    for (int column = 0, i = 0; column < STRIP_WIDTH; column += LANES, i++) {
        crags->width[i] = tunnel_width(carving, band.y - lanes_load(band.height + column),
                                       lanes_load(band.relief + column), crags->push[i]);
        matters |= crags->width[i] * carving.radius > lanes_load(ground + column);
    }
    return lanes_bits(matters) != 0;
}

/* Only a band that reaches past −floor < y − height < reach `is_clipped` to that. */
static ALWAYS_INLINE void add_tunnels(Carving carving, Band band, const Crags *restrict crags,
                                      bool is_clipped, const float *restrict ground,
                                      float *restrict natural)
{
    for (int column = 0, i = 0; column < STRIP_WIDTH; column += LANES, i++) {
        Lanes surface = lanes_load(ground + column);
        Lanes offset = tunnel_offset(slice_at(band.slices[DEEP_TUNNEL_A], column),
                                     slice_at(band.slices[DEEP_TUNNEL_B], column));
        Lanes carved = lanes_max(surface, land_tunnel(carving, crags->width[i], offset));
        Lanes above = band.y - lanes_load(band.height + column);
        IntLanes is_within = (above > -carving.floor) & (above < carving.reach);
        lanes_store(natural + column,
                    is_clipped ? lanes_select(is_within, carved, surface) : carved);
    }
}

/* Returns a y above which a strip has only air, and no solid within two points. */
static float top_of_surface(const Samples *samples, Strip strip)
{
    const Grid *grid = &samples->grid;
    const int end = MIN(strip.end_row + 2, grid->size[2]) * samples->stride[2];
    const float *height = columns_of(samples)->height;
    const float *relief = scratch_of(samples)->relief;
    Lanes top = lanes_of(-INFINITY);
    /* The last strip has columns to spare, which only raise the result. */
    for (int at = MAX(strip.first_row - 2, 0) * samples->stride[2]; at < end; at += LANES)
        top = lanes_max(top, lanes_load(height + at) + lanes_load(relief + at));
    const double highest = range_of_lanes(top, top).max;
    return (float)(highest + fabs(highest) * 1e-6 + 2.001 * (1 << grid->lod));
}

static void carve_strip(const Noise *noise, Samples *samples, Strip strip, Coverage coverage)
{
    const Carving carving = carving_of(noise);
    const int columns = (strip.end_row - strip.first_row) * samples->stride[2];
    int at = strip.first_row * samples->stride[2];
    Band band = {.height = columns_of(samples)->height + at,
                 .relief = scratch_of(samples)->relief + at};
    const Range height = range_of(band.height, columns);
    const float top = coverage == COVER_SURFACE ? top_of_surface(samples, strip) : INFINITY;
    const float tunnel_top =
        (float)range_of(band.relief, columns).max + TUNNEL_WIDEST * carving.radius;
    OctaveRun *runs = scratch_of(samples)->runs;
    for (int y = 0; y < samples->grid.size[1]; y++, at += samples->stride[1]) {
        float *ground = samples->ground + at;
        float *natural = samples->natural + at;
        band.y = (float)grid_coordinate(&samples->grid, 1, y);
        const float lowest = band.y - (float)height.max;
        const float highest = band.y - (float)height.min;
        if (band.y > top || lowest >= carving.reach || highest <= -carving.floor) {
            fill_untouched(&band, ground, natural);
            continue;
        }
        Crags crags;
        for (int i = DEEP_CRAG; i <= DEEP_DETAIL; i++)
            slice_move(&band.slices[i], &runs[i], strip, y, deep_gains[i]);
        fill_craggy(carving, band, &crags, ground);
        if (lowest >= tunnel_top || !find_widths(carving, band, &crags, ground)) {
            memcpy(natural, ground, STRIP_WIDTH * sizeof *ground);
            continue;
        }
        for (int i = DEEP_TUNNEL_A; i <= DEEP_TUNNEL_B; i++)
            slice_move(&band.slices[i], &runs[i], strip, y, deep_gains[i]);
        if (lowest > -carving.floor && highest < carving.reach)
            add_tunnels(carving, band, &crags, false, ground, natural);
        else
            add_tunnels(carving, band, &crags, true, ground, natural);
    }
}

void SIMD_NAME(noise_carve)(const Source *source, Samples *samples, Coverage coverage)
{
    const Noise *noise = (const Noise *)source;
    const Grid *grid = &samples->grid;
    samples->natural = samples->storage[STAGE_NATURAL];
    for (int i = 0; i < DEEP_COUNT; i++) {
        run_begin(&scratch_of(samples)->runs[i], &noise->deep[i], grid);
        run_place_axis(&scratch_of(samples)->runs[i], &noise->deep[i], grid, 1);
    }
    for (int row = 0; row < grid->size[2]; row = strip_from(grid, row).end_row)
        carve_strip(noise, samples, strip_from(grid, row), coverage);
}
