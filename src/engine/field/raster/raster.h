/* A heightmap file, or a set of tiles, as a grid of heights in metres. Used by one thread, at
 * start. */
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
    float *pixels;     /* owned; by rows, top first; NaN marks a void */
    size_t pitch;      /* from one row to the next: the width, unless this is a window on another */
    double spacing[2]; /* metres between columns and between rows; 0 where the file does not say */
    bool is_stretched; /* to the options' heights, having no unit of its own */
    bool may_be_feet;  /* its heights were taken as metres, though its georeference has feet */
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

/* The config's keys that bear on reading, as bits. */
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
    Range heights;  /* of value 0 and of full scale, for files that have no unit */
    uint64_t size[2];
    bool big_endian;
    PixelEncoding encoding;
    HeightUnit height_unit;
} RasterOptions;

/* Picks the reader by the extension. On failure nothing is left to free, and `culprit` has the key
 * to blame, or 0. */
bool raster_read(const char *path, const RasterOptions *options, Raster *raster, RasterKey *culprit,
                 Error *error);

/* Likewise, joining the tiles that match a pattern. Its only wildcard is `*`, and its first
 * `literal_size` bytes have none. */
bool raster_read_tiles(const char *pattern, size_t literal_size, const RasterOptions *options,
                       Raster *raster, RasterKey *culprit, Error *error);

bool raster_check_size(uint64_t width, uint64_t height, Error *error);

/* Checks the size against the limits, then allocates the pixels. */
bool raster_allocate(Raster *raster, uint64_t width, uint64_t height, Error *error);
void raster_free(Raster *raster);

/* Of the pixels that are not voids. */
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
