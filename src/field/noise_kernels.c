/* The noise source's inner loops. Compiled once for each instruction set. */
#include "field/noise.h"

static Strip strip_from(const Grid *grid, int first_row)
{
    return (Strip){first_row, MIN(first_row + STRIP_WIDTH / grid->size[0], grid->size[2])};
}

static Range range_of(const float *values, int count)
{
    Lanes low = lanes_of(values[0]);
    Lanes high = low;
    for (int i = 0; i + LANES <= count; i += LANES) {
        low = lanes_min(low, lanes_load(values + i));
        high = lanes_max(high, lanes_load(values + i));
    }
    float min = values[0];
    float max = values[0];
    for (int lane = 0; lane < LANES; lane++) {
        float last = values[MAX(count - 1 - lane, 0)];
        min = MIN(min, MIN(low[lane], last));
        max = MAX(max, MAX(high[lane], last));
    }
    return (Range){min, max};
}

static inline void store_cover(Cover *out, IntLanes cover)
{
    typedef uint16_t CoverLanes __attribute__((vector_size(sizeof(Cover) * LANES)));
    CoverLanes narrow = __builtin_convertvector(cover, CoverLanes);
    memcpy(out, &narrow, sizeof narrow);
}

static void survey_strip(const Noise *noise, Samples *samples, Strip strip)
{
    OctaveRun *runs = samples->noise->runs;
    const float *regions = run_layer(&runs[FLAT_REGION], strip, 0);
    const float *ridges = run_layer(&runs[FLAT_RIDGE], strip, 0);
    const float *layers[FLAT_COUNT];
    const int count = noise->flat_count;
    for (int i = FLAT_HILLS; i < count; i++)
        layers[i] = run_layer(&runs[i], strip, 0);

    int at = strip.first_row * samples->stride[2];
    for (int column = 0; column < STRIP_WIDTH; column += LANES, at += LANES) {
        Hills hills = {.gain = 1};
        for (int i = FLAT_HILLS; i < count; i++)
            hills_add(&hills, lanes_load(layers[i] + column));
        Lanes region = lanes_load(regions + column);
        Lanes crest = land_crest(lanes_load(ridges + column));
        Lanes ruggedness = land_ruggedness(region);
        Lanes height = land_height(region, ruggedness, crest, hills.sum, hills.gullies);
        lanes_store(samples->height + at, height * noise->amplitude);
        lanes_store(samples->relief + at, land_relief(ruggedness) * noise->reach);
        store_cover(samples->cover + at, land_cover(height, ruggedness, hills.finest));
    }
}

Range SIMD_NAME(noise_survey)(const Source *source, Samples *samples)
{
    const Noise *noise = (const Noise *)source;
    const Grid *grid = &samples->grid;
    for (int i = 0; i < noise->flat_count; i++)
        run_begin(&samples->noise->runs[i], &noise->flat[i], grid);
    for (int row = 0; row < grid->size[2]; row = strip_from(grid, row).end_row)
        survey_strip(noise, samples, strip_from(grid, row));

    int columns = grid->size[0] * grid->size[2];
    return noise_value_bounds(noise, grid_box(grid), range_of(samples->height, columns),
                              range_of(samples->relief, columns).max);
}

/* One height of one strip. */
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

/* Outside −floor < y − height < reach this gives exactly what fill_untouched() does. */
static inline void fill_carved(const Noise *noise, Band band, const NoiseSlice slices[DEEP_COUNT],
                               float *ground, float *natural)
{
    const Carving carving = carving_of(noise);
    for (int i = 0; i < STRIP_WIDTH; i += LANES) {
        Lanes above = band.y - lanes_load(band.height + i);
        Carved carved =
            land_carve(carving, above, lanes_load(band.relief + i),
                       slice_at(slices[DEEP_CRAG], i) + slice_at(slices[DEEP_DETAIL], i),
                       slice_at(slices[DEEP_TUNNEL_A], i), slice_at(slices[DEEP_TUNNEL_B], i));
        IntLanes in_band = (above > -carving.floor) & (above < carving.reach);
        lanes_store(ground + i, carved.surface);
        lanes_store(natural + i, lanes_select(in_band, lanes_max(carved.surface, carved.tunnel),
                                              carved.surface));
    }
}

static void carve_strip(const Noise *noise, Samples *samples, Strip strip)
{
    int at = strip.first_row * samples->stride[2];
    Band band = {.height = samples->height + at, .relief = samples->relief + at};
    Range height = range_of(band.height, (strip.end_row - strip.first_row) * samples->stride[2]);
    for (int y = 0; y < samples->grid.size[1]; y++, at += samples->stride[1]) {
        band.y = (float)grid_coordinate(&samples->grid, 1, y);
        if (band.y - (float)height.max >= noise->reach ||
            band.y - (float)height.min <= -noise->floor) {
            fill_untouched(band, samples->ground + at, samples->natural + at);
            continue;
        }
        NoiseSlice slices[DEEP_COUNT];
        for (int i = 0; i < DEEP_COUNT; i++)
            slices[i] = run_slice(&samples->noise->runs[i], strip, y, deep_gains[i]);
        fill_carved(noise, band, slices, samples->ground + at, samples->natural + at);
    }
}

void SIMD_NAME(noise_carve)(const Source *source, Samples *samples)
{
    const Noise *noise = (const Noise *)source;
    const Grid *grid = &samples->grid;
    samples->natural = samples->storage[STAGE_NATURAL];
    for (int i = 0; i < DEEP_COUNT; i++) {
        run_begin(&samples->noise->runs[i], &noise->deep[i], grid);
        run_place_axis(&samples->noise->runs[i], &noise->deep[i], grid, 1);
    }
    for (int row = 0; row < grid->size[2]; row = strip_from(grid, row).end_row)
        carve_strip(noise, samples, strip_from(grid, row));
}
