/* What the readers of heightmap formats share. One thread.
 *
 * A reader allocates the raster, describes its pixels in `layout`, and passes them to
 * load_pixels(). What they measure is settled afterwards, in units.c. */
#pragma once

#include <stdio.h>

#include "field/raster/raster.h"

typedef enum SampleType {
    SAMPLE_U8,
    SAMPLE_U16,
    SAMPLE_U32,
    SAMPLE_I8,
    SAMPLE_I16,
    SAMPLE_I32,
    SAMPLE_F16,
    SAMPLE_F32,
    SAMPLE_F64,
} SampleType;

typedef enum Alpha {
    ALPHA_NONE,
    ALPHA_CHANNEL, /* it follows the colour; transparent black is a void */
    ALPHA_KEY,     /* likewise, but all that is transparent is a void */
} Alpha;

/* Samples are in this machine's byte order. */
typedef struct Layout {
    SampleType type;
    size_t channels;
    bool is_colour; /* the first three are red, green and blue */
    Alpha alpha;
    bool has_no_data;
    double no_data;
} Layout;

typedef struct Load {
    FILE *stream;
    const char *name; /* without its folder */
    uint64_t size;
    const RasterOptions *options;
    Raster *raster;
    Error *error;
    RasterKey culprit;

    Layout layout;
    size_t pixels_done;

    /* What the file says of its values. */
    bool is_metres; /* after these two: */
    double scale, offset;
    bool is_surveyed; /* it has a place on the Earth */
    bool is_bare;     /* it could not have said anything */
    bool is_inverted; /* zero is white */
} Load;

#define LOAD_FAIL(load, key, ...)                                                                  \
    ((load)->culprit = (RasterKey)(key), FAIL((load)->error, ERROR_BAD_REQUEST, __VA_ARGS__))

#define CUT_SHORT "the file is cut short, or its header claims more than it holds"

size_t sample_size(SampleType type);

/* The greatest value of an unsigned type; 0 for the others. */
double sample_full_scale(SampleType type);

/* Turns `count` pixels into values, and writes them `stride` apart. */
bool load_pixels(Load *load, const void *samples, size_t count, float *values, size_t stride);

/* Loads the whole raster from the stream: rows of single samples, with nothing between them. */
bool load_bare_rows(Load *load, bool big_endian);

/* Turns the values into metres. */
bool load_settle_units(Load *load);

/* Sets the spacing from a pixel's width and height in degrees. */
void load_spacing_from_degrees(Load *load, double width, double height, double latitude);

bool exr_load(Load *load);
bool hgt_load(Load *load);
bool png_load(Load *load);
bool raw_load(Load *load);
bool tiff_load(Load *load);
bool zip_load(Load *load);
