/* Reads a heightmap file, or a set of tiles, into a Raster: a grid of heights in metres. The caller
 * owns the raster. One thread does this, at start-up. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "core/vec3.h"

enum {
    RASTER_MAX_SIDE = 65537,
    RASTER_MAX_PIXELS = 32769 * 32769,
};

typedef struct Raster {
    int32_t width, height;
    float *pixels; /* owned; by rows, top first; NaN marks a void */
    /* pixels from one row to the next; the width, unless this is a window on another */
    size_t pitch;
    double spacing[2]; /* metres between columns and between rows; 0 where the file does not say */
    bool is_stretched; /* the values had no unit, and were scaled to the options' heights */
    bool may_be_feet;  /* heights were taken as metres, though the georeference has feet */
} Raster;

typedef enum PixelEncoding {
    ENCODING_GRAY,
    ENCODING_TERRARIUM,
    ENCODING_TERRAIN_RGB,
} PixelEncoding;

extern const char *const encoding_names[];

typedef enum HeightUnit {
    UNIT_METRES,
    UNIT_FEET,
} HeightUnit;

/* One bit for each config key that affects reading. */
typedef enum RasterKey {
    RASTER_SPACING = 1,
    RASTER_HEIGHTS = 2,
    RASTER_SIZE = 4,
    RASTER_BYTE_ORDER = 8,
    RASTER_ENCODING = 16,
    RASTER_HEIGHT_UNIT = 32,
} RasterKey;

/* What the config says about a file. */
typedef struct RasterOptions {
    unsigned given; /* RasterKey bits */
    Range heights;  /* the heights of value 0 and of full scale, for files that have no unit */
    uint64_t size[2];
    bool big_endian;
    PixelEncoding encoding;
    HeightUnit height_unit;
} RasterOptions;

/* Reads one file, with the reader for its extension. On failure nothing is left to free, and
 * `culprit` has the key to blame, or 0. */
bool raster_read(const char *path, const RasterOptions *options, Raster *raster, RasterKey *culprit,
                 Error *error);

/* Like raster_read(), but joins the tiles that match a pattern. The only wildcard is `*`, and the
 * first `literal_size` bytes of the pattern are taken literally. */
bool raster_read_tiles(const char *pattern, size_t literal_size, const RasterOptions *options,
                       Raster *raster, RasterKey *culprit, Error *error);

bool raster_check_size(uint64_t width, uint64_t height, Error *error);

/* Checks the size against the limits, then allocates the pixels. */
bool raster_allocate(Raster *raster, uint64_t width, uint64_t height, Error *error);
void raster_free(Raster *raster);

/* Returns the range of the heights, ignoring voids. */
Range raster_range(const Raster *raster);

/* Fills voids smoothly from their surroundings, and counts them. */
bool raster_fill_voids(Raster *raster, size_t *count, Error *error);

static inline size_t raster_pixel_count(const Raster *raster)
{
    return (size_t)raster->width * (size_t)raster->height;
}

static inline float *raster_row(const Raster *raster, int32_t row)
{
    return raster->pixels + (size_t)row * raster->pitch;
}
