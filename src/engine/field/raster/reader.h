/* Declarations private to the heightmap readers. A Load is the state of reading one file. It
 * borrows what it points to, and belongs to one thread.
 *
 * A reader gives the size to load_size(), describes its pixels in `layout`, and passes them to
 * load_pixels() unless only the header is wanted. units.c then decides what the values measure. */
#pragma once

#include <stdio.h>

#include "engine/field/raster/georeference.h"
#include "engine/field/raster/raster.h"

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
    ALPHA_CHANNEL, /* alpha follows the colour, and transparent black is a void */
    ALPHA_KEY,     /* alpha follows the colour, and every transparent pixel is a void */
} Alpha;

/* The layout of a pixel's samples, which are in this machine's byte order. */
typedef struct Layout {
    SampleType type;
    size_t channels;
    bool is_colour; /* the first three channels are red, green and blue */
    Alpha alpha;
    bool has_no_data;
    double no_data;
    bool is_lossy;
} Layout;

/* The state for loading one file into a raster. */
typedef struct Load {
    /* The caller sets these. A raster that has pixels already is a window to be filled. */
    const char *path;
    const RasterOptions *options;
    Raster *raster;
    Error *error;
    bool header_only;

    FILE *stream;
    const char *name; /* without its folder */
    uint64_t size;
    RasterKey culprit;

    Layout layout;
    size_t pixels_done;

    /* What the file says of its values. */
    bool is_metres; /* the values are metres once they are scaled and offset */
    double scale, offset;
    /* metres per unit that the file names, or 0; included in `scale` and `offset` */
    double unit;
    bool has_georeference; /* `georeference` is set */
    Georeference georeference;
    bool is_bare;     /* the format has no header that could name a unit */
    bool is_inverted; /* zero is white */
} Load;

#define LOAD_FAIL(load, key, ...)                                                                  \
    ((load)->culprit = (RasterKey)(key), FAIL((load)->error, ERROR_BAD_REQUEST, __VA_ARGS__))

#define CUT_SHORT "the file is cut short, or its header claims more than it holds"
#define NOT_UPRIGHT "it is marked as rotated or mirrored; save it upright"

/* Reads the file at `path` with the reader for its extension. An error names the file. */
bool load_file(Load *load);

/* Whether the extension is that of a grid, even one that must be converted first. */
bool is_raster_name(const char *path);

/* Sets the raster's size, within the limits, and allocates its pixels if they are needed. */
bool load_size(Load *load, uint64_t width, uint64_t height);

size_t sample_size(SampleType type);

/* Returns the greatest value of an unsigned type, and 0 for other types. */
double sample_full_scale(SampleType type);

/* Turns `count` pixels into values, and writes them `stride` apart. */
bool load_pixels(Load *load, const void *samples, size_t count, float *values, size_t stride);

/* Loads the whole raster from the stream: rows of single samples, with nothing between them. */
bool load_bare_rows(Load *load, bool big_endian);

/* Refuses an image that its EXIF data marks as rotated or mirrored. The data starts with "Exif". */
bool load_check_exif(Load *load, const uint8_t *exif, size_t size);

typedef enum ValueKind {
    VALUES_LENGTHS,
    VALUES_UNSIGNED,
    VALUES_FLOATS, /* lengths or fractions, which only their range tells apart */
} ValueKind;

ValueKind load_value_kind(const Load *load);

/* Turns the values into metres. */
bool load_settle_units(Load *load);

/* Sets the raster's spacing from the georeference, unless the config gives one. */
bool load_settle_spacing(Load *load);

/* Reads the coordinate system and the heights' unit from a .prj beside the file. `found` says
 * whether there is one. */
bool load_prj(Load *load, bool *found);

bool asc_load(Load *load);
bool exr_load(Load *load);
bool hgt_load(Load *load);
bool jpeg_load(Load *load);
bool png_load(Load *load);
bool raw_load(Load *load);
bool tiff_load(Load *load);
bool webp_load(Load *load);
bool zip_load(Load *load);
