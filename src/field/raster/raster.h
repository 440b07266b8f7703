/* A heightmap file as a grid of heights in metres. Used by one thread, at start. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "base/vec3.h"

enum {
    RASTER_MAX_SIDE = 65537,
    RASTER_MAX_PIXELS = 32769 * 32769,
};

typedef struct Raster {
    int32_t width, height;
    float *pixels;     /* owned; by rows, top first; NaN marks a void */
    double spacing[2]; /* metres between columns and between rows; 0 where the file does not say */
} Raster;

/* What the config says about a file. */
typedef struct RasterOptions {
    Range heights;      /* of value 0 and of full scale, for files that have no unit */
    bool heights_given; /* so that a file with a unit can refuse them */
    bool spacing_given;
} RasterOptions;

/* Picks the reader by the extension. On failure nothing is left to free. */
bool raster_read(const char *path, const RasterOptions *options, Raster *raster, Error *error);
void raster_free(Raster *raster);

/* Fills voids smoothly from their surroundings, and counts them. */
bool raster_fill_voids(Raster *raster, size_t *count, Error *error);

static inline float *raster_row(const Raster *raster, int32_t row)
{
    return raster->pixels + (size_t)row * (size_t)raster->width;
}

/* For the readers. */

typedef struct RasterFile {
    FILE *stream;
    const char *name; /* without its folder */
    uint64_t size;
    const RasterOptions *options;
} RasterFile;

/* Checks the size against the limits, then allocates the pixels. */
bool raster_allocate(Raster *raster, uint64_t width, uint64_t height, Error *error);

bool hgt_read(const RasterFile *file, Raster *raster, Error *error);
bool png_read(const RasterFile *file, Raster *raster, Error *error);
