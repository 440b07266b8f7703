/* Converts each pixel's samples to one value, or to a void, which is a pixel with no data. */
#define IMATH_HALF_NO_LOOKUP_TABLE
#include <half.h>
#include <stdlib.h>

#include "base/progress.h"
#include "base/text.h"
#include "engine/field/raster/reader.h"

enum {
    RUN_SAMPLES = 1024,
    LOSSY_GREY_STEPS = 4,
};

/* Files of floats mark missing data with the lowest float, or with 1e30 and the like. */
#define ABSURD_VALUE 1e20

const char *const encoding_names[] = {"gray", "terrarium", "terrain-rgb", NULL};

size_t sample_size(SampleType type)
{
    static const uint8_t sizes[] = {1, 2, 4, 1, 2, 4, 2, 4, 8};
    return sizes[type];
}

double sample_full_scale(SampleType type)
{
    return type <= SAMPLE_U32 ? ldexp(1, 8 * (int)sample_size(type)) - 1 : 0;
}

static void widen(SampleType type, const void *samples, size_t count, double *wide)
{
#define WIDEN(name, Type, convert)                                                                 \
    case name:                                                                                     \
        for (size_t i = 0; i < count; i++)                                                         \
            wide[i] = convert(((const Type *)samples)[i]);                                         \
        break
    switch (type) {
        WIDEN(SAMPLE_U8, uint8_t, (double));
        WIDEN(SAMPLE_U16, uint16_t, (double));
        WIDEN(SAMPLE_U32, uint32_t, (double));
        WIDEN(SAMPLE_I8, int8_t, (double));
        WIDEN(SAMPLE_I16, int16_t, (double));
        WIDEN(SAMPLE_I32, int32_t, (double));
        WIDEN(SAMPLE_F16, uint16_t, imath_half_to_float);
        WIDEN(SAMPLE_F32, float, (double));
        WIDEN(SAMPLE_F64, double, (double));
    }
#undef WIDEN
}

/* Files often use these no-data values without saying so. A true depth that equals one of them is
 * filled in from its neighbours. */
static bool is_usual_no_data(double value)
{
    return value == -9999 || value == -32767 || value == -32768 || value == -99999;
}

static bool is_no_data(const Layout *layout, double value)
{
    return !(fabs(value) < ABSURD_VALUE) ||
           (layout->has_no_data ? value == layout->no_data : is_usual_no_data(value));
}

static bool is_void(const Layout *layout, const double *pixel)
{
    int colours = layout->is_colour ? 3 : 1;
    bool is_black = true;
    bool lacks_data = true;
    for (int i = 0; i < colours; i++) {
        is_black &= pixel[i] == 0;
        lacks_data &= is_no_data(layout, pixel[i]);
    }
    bool is_transparent = layout->alpha != ALPHA_NONE && pixel[colours] == 0;
    return lacks_data || (is_transparent && (is_black || layout->alpha == ALPHA_KEY));
}

/* Returns how far rounding, dithering and colour profiles may set a grey's channels apart. */
static double grey_tolerance(const Layout *layout, double value)
{
    if (layout->type >= SAMPLE_F16)
        return fmax(fabs(value), 1) / 1000;
    return layout->is_lossy ? LOSSY_GREY_STEPS : fmax(sample_full_scale(layout->type) / 255, 1);
}

static bool value_of_grey(Load *load, const double *rgb, double *value)
{
    double low = fmin(rgb[0], rgb[1]);
    double high = fmax(rgb[0], rgb[1]);
    /* The median is the true grey where just one channel is off. */
    *value = CLAMP(rgb[2], low, high);
    double spread = fmax(high, rgb[2]) - fmin(low, rgb[2]);
    if (spread <= grey_tolerance(&load->layout, *value) && !isnan(rgb[0] + rgb[1] + rgb[2]))
        return true;
    return LOAD_FAIL(load, 0, "this is a colour image; set encoding to %s",
                     load->layout.is_lossy ? "gray, if its brightness is the height"
                                           : text_choices(encoding_names).text);
}

static bool value_of_colour(Load *load, const double *rgb, double *value)
{
    if (load->options->encoding != ENCODING_GRAY) {
        /* An editor may have saved the bytes as 16 bits each. */
        double step = load->layout.type == SAMPLE_U16 ? 257 : 1;
        double code = (rint(rgb[0] / step) * 256 + rint(rgb[1] / step)) * 256 + rint(rgb[2] / step);
        *value =
            load->options->encoding == ENCODING_TERRARIUM ? code / 256 - 32768 : code / 10 - 10000;
        return true;
    }
    *value = (rgb[0] + rgb[1] + rgb[2]) / 3;
    return (rgb[0] == rgb[1] && rgb[1] == rgb[2]) || load->options->given & RASTER_ENCODING ||
           value_of_grey(load, rgb, value);
}

static bool load_run(Load *load, const double *pixel, size_t count, float *values, size_t stride)
{
    const Layout layout = load->layout;
    if (layout.channels == 1) {
        for (size_t i = 0; i < count; i++)
            values[i * stride] = is_no_data(&layout, pixel[i]) ? NAN : (float)pixel[i];
        return true;
    }
    for (size_t i = 0; i < count; i++, pixel += layout.channels) {
        double value = pixel[0];
        if (is_void(&layout, pixel))
            value = NAN;
        else if (layout.is_colour && !value_of_colour(load, pixel, &value))
            return false;
        values[i * stride] = (float)value;
    }
    return true;
}

bool load_pixels(Load *load, const void *samples, size_t count, float *values, size_t stride)
{
    const Layout *layout = &load->layout;
    PixelEncoding encoding = load->options->encoding;
    if (encoding != ENCODING_GRAY && (!layout->is_colour || layout->type > SAMPLE_U16)) {
        return LOAD_FAIL(load, RASTER_ENCODING,
                         "encoding = %s needs bytes of red, green and blue, which this image lacks",
                         encoding_names[encoding]);
    }
    if (encoding != ENCODING_GRAY && layout->is_lossy) {
        return LOAD_FAIL(load, RASTER_ENCODING,
                         "encoding = %s needs exact colours, and this image's lossy compression "
                         "has changed them; get it as PNG or lossless WebP",
                         encoding_names[encoding]);
    }
    size_t pixel_size = layout->channels * sample_size(layout->type);
    double wide[RUN_SAMPLES] = {0};
    for (size_t done = 0, run; done < count; done += run) {
        run = MIN(count - done, RUN_SAMPLES / layout->channels);
        widen(layout->type, (const char *)samples + done * pixel_size, run * layout->channels,
              wide);
        if (!load_run(load, wide, run, values + done * stride, stride))
            return false;
    }
    load->pixels_done += count;
    progress_show("reading pixels", load->pixels_done, raster_pixel_count(load->raster));
    return true;
}

static void swap_bytes(void *row, size_t count, size_t size)
{
    for (size_t i = 0; size == 2 && i < count; i++)
        ((uint16_t *)row)[i] = __builtin_bswap16(((uint16_t *)row)[i]);
    for (size_t i = 0; size == 4 && i < count; i++)
        ((uint32_t *)row)[i] = __builtin_bswap32(((uint32_t *)row)[i]);
}

bool load_bare_rows(Load *load, bool big_endian)
{
    size_t width = (size_t)load->raster->width;
    size_t size = sample_size(load->layout.type);
    void *row = malloc(width * size);
    bool ok = row || error_no_memory(load->error);
    for (int32_t y = 0; ok && y < load->raster->height; y++) {
        ok = fread(row, size, width, load->stream) == width ||
             LOAD_FAIL(load, 0, "cannot read row %d: the file is damaged or cut short", y);
        if (ok && big_endian)
            swap_bytes(row, width, size);
        ok = ok && load_pixels(load, row, width, raster_row(load->raster, y), 1);
    }
    free(row);
    return ok;
}
