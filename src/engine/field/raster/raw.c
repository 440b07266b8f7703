/* Reads RAW files: rows of samples with no header. Nothing in the file confirms its size or byte
 * order. But terrain is smooth only when it is read correctly, so a few thousand probes reveal a
 * clear mistake. */
#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>

#include "engine/field/raster/reader.h"

enum {
    PROBES = 2048,
    LEAST_JUDGED_SIDE = 16,
    LONGEST_ASPECT = 8, /* the longest aspect ratio among the other sizes that are tried */
    CLEAR_RATIO = 4,    /* one reading is clearly wrong if it is this many times as rough */
};

typedef struct Reading {
    const uint8_t *bytes;
    uint64_t count, sample_size;
    bool big_endian;
} Reading;

static double value_at(const Reading *reading, uint64_t index)
{
    const uint8_t *bytes = reading->bytes + index * reading->sample_size;
    uint32_t bits = 0;
    for (uint64_t i = 0; i < reading->sample_size; i++)
        bits = bits << 8 | bytes[reading->big_endian ? i : reading->sample_size - 1 - i];
    float real;
    memcpy(&real, &bits, sizeof real);
    return reading->sample_size == 4 ? (double)real : (double)bits;
}

/* Returns an index below `end`. Golden-ratio steps spread the probes evenly, and in step with no
 * row length. */
static uint64_t probe_place(int probe, uint64_t end)
{
    return (uint64_t)(fmod(probe * 0.6180339887498949, 1) * (double)end);
}

/* Returns the total difference between samples that lie `lag` apart. */
static double roughness(const Reading *reading, uint64_t lag)
{
    double total = 0;
    for (int probe = 0; probe < PROBES; probe++) {
        uint64_t index = probe_place(probe, reading->count - lag);
        double difference = fabs(value_at(reading, index) - value_at(reading, index + lag));
        total += difference < 1e8 ? difference : 0;
    }
    return total;
}

/* Returns the roughness of samples that are a good part of a row apart, as a baseline. */
static double roughness_aside(const Reading *reading, uint64_t width)
{
    return (roughness(reading, width * 119 / 100) + roughness(reading, width * 69 / 100)) / 2;
}

/* If the rows do not line up at the given width, returns one at which they do. Otherwise returns
 * 0. */
static uint64_t better_width(const Reading *reading, uint64_t width)
{
    double least = roughness(reading, width) / CLEAR_RATIO;
    if (2 * CLEAR_RATIO * least <= roughness_aside(reading, width))
        return 0;
    uint64_t best = 0;
    for (uint64_t other = LEAST_JUDGED_SIDE; other <= RASTER_MAX_SIDE; other++) {
        uint64_t rows = reading->count / other;
        if (rows * other != reading->count || MAX(rows, other) > LONGEST_ASPECT * MIN(rows, other))
            continue;
        double rough = roughness(reading, other);
        if (rough < least && CLEAR_RATIO * rough < roughness_aside(reading, other)) {
            least = rough;
            best = other;
        }
    }
    return best;
}

/* 2ⁿ + 1 is nearly twice 2ⁿ⁻¹ + 1, so the rows nearly line up even if two such sides are
 * exchanged. */
static bool has_sides_exchanged(const Reading *reading, uint64_t width)
{
    uint64_t height = reading->count / width;
    double rough = roughness(reading, height);
    return width % height != 0 && 1.5 * rough < roughness(reading, width) &&
           2 * rough < roughness_aside(reading, height);
}

/* Returns the fraction of floats that are neither plausible heights nor no-data values. */
static double absurdity(const Reading *reading)
{
    int absurd = 0;
    for (int probe = 0; probe < PROBES; probe++) {
        double size = fabs(value_at(reading, probe_place(probe, reading->count)));
        absurd += (size > 0 && size < 1e-12) || (size > 1e8 && size < 1e29);
    }
    return (double)absurd / PROBES;
}

/* Returns nearly 0 for terrain and nearly 1 for noise, whatever the values' scale. */
static double disorder(const Reading *reading, uint64_t width)
{
    if (reading->sample_size == 4)
        return absurdity(reading);
    double far = roughness(reading, reading->count * 37 / 100 / width * width + width * 41 / 100);
    return (roughness(reading, 1) + roughness(reading, width)) / (2 * far + 1);
}

static Reading swapped(Reading reading)
{
    reading.big_endian = !reading.big_endian;
    return reading;
}

/* Returns the greatest step between neighbours, as a fraction of the values' range. */
static double steepness(const Reading *reading, uint64_t width)
{
    Range values = {INFINITY, -INFINITY};
    double step = 0;
    for (int probe = 0; probe < 4 * PROBES; probe++) {
        uint64_t index = probe_place(probe, reading->count - width);
        double here = value_at(reading, index);
        double beside = value_at(reading, index % width > 0 ? index - 1 : index + 1);
        double below = value_at(reading, index + width);
        step = fmax(step, fmax(fabs(here - beside), fabs(here - below)));
        values =
            (Range){fmin(values.min, fmin(beside, below)), fmax(values.max, fmax(beside, below))};
    }
    return fmin(step / (values.max - values.min + 1), 1);
}

static bool is_swapped(const Load *load, const Reading *reading, uint64_t width)
{
    Reading other = swapped(*reading);
    /* A byte-swapped ramp may be level except for one cliff. So may a true map, and the user then
     * settles it by setting byte_order. */
    bool checks_cliffs = reading->sample_size == 2 && !(load->options->given & RASTER_BYTE_ORDER);
    return disorder(reading, width) > CLEAR_RATIO * disorder(&other, width) + 0.05 ||
           (checks_cliffs &&
            steepness(reading, width) > CLEAR_RATIO * steepness(&other, width) + 0.5);
}

static bool check_layout(Load *load, Reading reading, uint64_t width)
{
    Reading other = swapped(reading);
    if (is_swapped(load, &reading, width)) {
        return LOAD_FAIL(load, RASTER_BYTE_ORDER,
                         "it is far smoother in the other byte order; set byte_order = %s",
                         other.big_endian ? "big" : "little");
    }
    uint64_t better = has_sides_exchanged(&reading, width) ? reading.count / width
                                                           : better_width(&reading, width);
    if (!better && reading.sample_size == 2 && disorder(&reading, width) > 0.5)
        better = better_width(&other, width);
    if (better) {
        return LOAD_FAIL(load, RASTER_SIZE,
                         "its rows do not line up at a width of %" PRIu64 "; set size = %" PRIu64
                         " %" PRIu64,
                         width, better, reading.count / better);
    }
    return reading.sample_size != 4 || absurdity(&reading) < 0.25 ||
           LOAD_FAIL(load, RASTER_SIZE, "these are not 32-bit floats; check size, or name it .r16");
}

static bool check_reading(Load *load)
{
    const Raster *raster = load->raster;
    if (MIN(raster->width, raster->height) < LEAST_JUDGED_SIDE)
        return true;
    void *bytes = mmap(NULL, load->size, PROT_READ, MAP_PRIVATE, fileno(load->stream), 0);
    if (bytes == MAP_FAILED)
        return error_no_memory(load->error);
    Reading reading = {bytes, raster_pixel_count(raster), sample_size(load->layout.type),
                       load->options->big_endian};
    bool ok = check_layout(load, reading, (uint64_t)raster->width);
    munmap(bytes, load->size);
    return ok;
}

/* Infers the sample size if the name does not give it, and the sides if the config does not. */
static bool find_shape(Load *load, uint64_t *sample_bytes, uint64_t sides[2])
{
    if (load->options->given & RASTER_SIZE) {
        uint64_t pixels = sides[0] * sides[1];
        uint64_t fitting = load->size / pixels;
        if (*sample_bytes == 0)
            *sample_bytes = fitting == 1 || fitting == 4 ? fitting : 2;
        return pixels * *sample_bytes == load->size ||
               LOAD_FAIL(load, RASTER_SIZE,
                         "size = %" PRIu64 " %" PRIu64 " needs %" PRIu64
                         " bytes, and the file has %" PRIu64,
                         sides[0], sides[1], pixels * *sample_bytes, load->size);
    }
    if (*sample_bytes == 0)
        *sample_bytes = load->size % 2 ? 1 : 2;
    sides[0] = sides[1] = (uint64_t)sqrt((double)load->size / (double)*sample_bytes);
    return sides[0] * sides[1] * *sample_bytes == load->size ||
           LOAD_FAIL(load, 0,
                     "%" PRIu64
                     " bytes is not a square of %d-bit samples; set size = WIDTH HEIGHT, "
                     "unless the file is cut short",
                     load->size, 8 * (int)*sample_bytes);
}

bool raw_load(Load *load)
{
    const char *extension = strrchr(load->name, '.');
    uint64_t sample_bytes = strcasecmp(extension, ".r16") == 0   ? 2
                            : strcasecmp(extension, ".r32") == 0 ? 4
                                                                 : 0;
    uint64_t sides[2] = {load->options->size[0], load->options->size[1]};
    if (!find_shape(load, &sample_bytes, sides))
        return false;
    load->layout.type = sample_bytes == 4 ? SAMPLE_F32 : sample_bytes == 2 ? SAMPLE_U16 : SAMPLE_U8;
    load->is_bare = true;
    return load_size(load, sides[0], sides[1]) &&
           (load->header_only ||
            (check_reading(load) && load_bare_rows(load, load->options->big_endian)));
}
