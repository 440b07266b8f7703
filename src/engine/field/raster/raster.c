#include <inttypes.h>
#include <stdlib.h>

#include "engine/field/raster/reader.h"

bool raster_check_size(uint64_t width, uint64_t height, Error *error)
{
    if (width == 0 || height == 0)
        return FAIL(error, ERROR_BAD_REQUEST, "the map has no pixels");
    if (width > RASTER_MAX_SIDE || height > RASTER_MAX_SIDE || width * height > RASTER_MAX_PIXELS) {
        return FAIL(error, ERROR_TOO_LARGE,
                    "%" PRIu64 " by %" PRIu64
                    " pixels is past the limit of %d a side and %d in all",
                    width, height, RASTER_MAX_SIDE, RASTER_MAX_PIXELS);
    }
    return true;
}

bool raster_allocate(Raster *raster, uint64_t width, uint64_t height, Error *error)
{
    if (!raster_check_size(width, height, error))
        return false;
    raster->width = (int32_t)width;
    raster->height = (int32_t)height;
    raster->pitch = (size_t)width;
    raster->pixels = calloc(raster_pixel_count(raster), sizeof(float));
    return raster->pixels || error_no_memory(error);
}

void raster_free(Raster *raster)
{
    free(raster->pixels);
    *raster = (Raster){0};
}

Range raster_range(const Raster *raster)
{
    float min = INFINITY;
    float max = -INFINITY;
    for (int32_t y = 0; y < raster->height; y++) {
        const float *row = raster_row(raster, y);
        for (int32_t x = 0; x < raster->width; x++) {
            min = row[x] < min ? row[x] : min;
            max = row[x] > max ? row[x] : max;
        }
    }
    return (Range){min, max};
}

bool load_size(Load *load, uint64_t width, uint64_t height)
{
    Raster *raster = load->raster;
    if (raster->pixels) {
        return (width == (uint64_t)raster->width && height == (uint64_t)raster->height) ||
               LOAD_FAIL(load, 0, "the file changed while it was read");
    }
    if (!load->header_only)
        return raster_allocate(raster, width, height, load->error);
    *raster = (Raster){.width = (int32_t)width, .height = (int32_t)height};
    return raster_check_size(width, height, load->error);
}

bool raster_read(const char *path, const RasterOptions *options, Raster *raster, RasterKey *culprit,
                 Error *error)
{
    *raster = (Raster){0};
    Load load = {.path = path, .options = options, .raster = raster, .error = error};
    bool ok = load_file(&load);
    if (ok && !(load_settle_spacing(&load) && load_settle_units(&load))) {
        error_prefix(error, "%s: ", path);
        ok = false;
    }
    *culprit = load.culprit;
    if (!ok)
        raster_free(raster);
    return ok;
}
