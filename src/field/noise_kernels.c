/* The noise source's inner loops. Compiled once for each instruction set. */
#include "base/material.h"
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

static inline IntLanes cover_of(int top, int soil)
{
    return (IntLanes){0} + (top | soil << 8);
}

static inline void lay_cover(Lanes altitude, Cover *out)
{
    typedef uint16_t CoverLanes __attribute__((vector_size(sizeof(Cover) * LANES)));
    IntLanes cover = cover_of(MATERIAL_SAND, MATERIAL_SAND);
    cover = ints_select(altitude > -0.78F, cover_of(MATERIAL_GRASS, MATERIAL_DIRT), cover);
    cover = ints_select(altitude > 0.95F, cover_of(MATERIAL_ROCK, MATERIAL_ROCK), cover);
    cover = ints_select(altitude > 1.35F, cover_of(MATERIAL_SNOW, MATERIAL_ROCK), cover);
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
        Lanes hills = {0};
        Lanes gullies = {0};
        Lanes finest = {0};
        float gain = 1;
        for (int i = FLAT_HILLS; i < count; i++) {
            finest = lanes_load(layers[i] + column);
            hills += finest * gain;
            gullies += lanes_max(finest, -finest) * gain;
            gain *= HILL_GAIN;
        }
        Lanes region = lanes_load(regions + column);
        Lanes crest = land_crest(lanes_load(ridges + column));
        Lanes ruggedness = land_ruggedness(region);
        Lanes height = land_height(region, ruggedness, crest, hills, gullies);
        lanes_store(samples->height + at, height * noise->amplitude);
        lanes_store(samples->relief + at, land_relief(ruggedness) * noise->reach);
        lay_cover(height + (0.05F + 0.35F * ruggedness) * finest,
                  samples->cover + at); /* with frayed borders */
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
    const float reach = noise->reach;
    const float floor = noise->floor;
    const float radius = noise->tunnel_radius;
    const float per_reach = 1.0001F / reach;
    const float per_floor = 4 * TUNNEL_PEAK / floor;
    for (int i = 0; i < STRIP_WIDTH; i += LANES) {
        Lanes above = band.y - lanes_load(band.height + i);
        Lanes relief = lanes_load(band.relief + i);
        Lanes share = above * per_reach;
        Lanes push =
            lanes_clamp(slice_at(slices[DEEP_CRAG], i) + slice_at(slices[DEEP_DETAIL], i), -1, 1);
        Lanes surface = above + relief * lanes_max(1 - share * share, lanes_of(0)) * push;

        /* The crag noise swells tunnels into halls, and in rough land opens some to the sky.
         * Towards the floor they narrow to nothing. The value falls with the square of the
         * distance, so that coarse samples of the ground seldom feel a tunnel. */
        Lanes a = slice_at(slices[DEEP_TUNNEL_A], i);
        Lanes b = slice_at(slices[DEEP_TUNNEL_B], i);
        Lanes roof = lanes_max(push + relief * per_reach * 0.7F - 0.9F, -0.8F - share) * 8;
        Lanes width = lanes_min(lanes_min(0.8F + push * (0.5F + push), roof),
                                (above + floor) * per_floor - 1);
        Lanes tunnel = (width - (a * a + b * b)) * radius;

        lanes_store(ground + i, surface);
        lanes_store(natural + i, lanes_select((above > -floor) & (above < reach),
                                              lanes_max(surface, tunnel), surface));
    }
}

static void carve_strip(const Noise *noise, Samples *samples, Strip strip)
{
    static const float gains[DEEP_COUNT] = {
        [DEEP_CRAG] = 2.6F, [DEEP_DETAIL] = 0.9F, [DEEP_TUNNEL_A] = 17, [DEEP_TUNNEL_B] = 13};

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
            slices[i] = run_slice(&samples->noise->runs[i], strip, y, gains[i]);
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
