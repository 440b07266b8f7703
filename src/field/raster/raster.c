#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/progress.h"
#include "base/text.h"
#include "field/raster/reader.h"

#define RAW_KEYS (RASTER_SIZE | RASTER_BYTE_ORDER)

typedef struct Format {
    const char *extension;
    bool (*load)(Load *load);
    unsigned own_keys; /* beside spacing and the heights */
} Format;

static const Format formats[] = {
    {".png", png_load, RASTER_ENCODING},
    {".tif", tiff_load, RASTER_ENCODING},
    {".tiff", tiff_load, RASTER_ENCODING},
    {".exr", exr_load, RASTER_ENCODING},
    {".raw", raw_load, RAW_KEYS},
    {".r16", raw_load, RAW_KEYS},
    {".r32", raw_load, RAW_KEYS},
    {".hgt", hgt_load, 0},
    {".zip", zip_load, 0},
};

bool raster_allocate(Raster *raster, uint64_t width, uint64_t height, Error *error)
{
    if (width == 0 || height == 0)
        return FAIL(error, ERROR_BAD_REQUEST, "the map has no pixels");
    if (width > RASTER_MAX_SIDE || height > RASTER_MAX_SIDE || width * height > RASTER_MAX_PIXELS) {
        return FAIL(error, ERROR_TOO_LARGE,
                    "%" PRIu64 " by %" PRIu64
                    " pixels is past the limit of %d a side and %d in all",
                    width, height, RASTER_MAX_SIDE, RASTER_MAX_PIXELS);
    }
    raster->width = (int32_t)width;
    raster->height = (int32_t)height;
    raster->pixels = calloc(width * height, sizeof(float));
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
    for (size_t i = 0; i < raster_pixel_count(raster); i++) {
        min = raster->pixels[i] < min ? raster->pixels[i] : min;
        max = raster->pixels[i] > max ? raster->pixels[i] : max;
    }
    return (Range){min, max};
}

static const Format *find_format(Load *load)
{
    const char *extensions[COUNT_OF(formats) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        extensions[i] = formats[i].extension;
    const char *extension = strrchr(load->name, '.');
    int found = extension ? text_find(extensions, extension, strlen(extension)) : -1;
    if (found >= 0)
        return &formats[found];
    error_set(load->error, ERROR_BAD_REQUEST, "a heightmap's name must end in %s",
              text_choices(extensions).text);
    return NULL;
}

static bool load_open_file(Load *load)
{
    struct stat status;
    if (fstat(fileno(load->stream), &status) != 0 || !S_ISREG(status.st_mode))
        return LOAD_FAIL(load, 0, "not a regular file");
    load->size = (uint64_t)status.st_size;
    if (load->size == 0)
        return LOAD_FAIL(load, 0, "the file is empty");
    const Format *format = find_format(load);
    if (!format)
        return false;

    unsigned ignored = load->options->given & ~format->own_keys;
    if (ignored & RASTER_SIZE)
        return LOAD_FAIL(load, RASTER_SIZE, "size is only for RAW files; remove it");
    if (ignored & RASTER_BYTE_ORDER)
        return LOAD_FAIL(load, RASTER_BYTE_ORDER, "byte_order is only for RAW files; remove it");
    if (ignored & RASTER_ENCODING)
        return LOAD_FAIL(load, RASTER_ENCODING, "encoding is only for images; remove it");
    return format->load(load) && load_settle_units(load);
}

bool raster_read(const char *path, const RasterOptions *options, Raster *raster, RasterKey *culprit,
                 Error *error)
{
    *raster = (Raster){0};
    *culprit = 0;
    /* Without waiting, in case it is a pipe. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return FAIL(error, ERROR_BAD_REQUEST, "%s: %s", path, strerror(errno));
    const char *slash = strrchr(path, '/');
    Load load = {.stream = fdopen(descriptor, "rb"),
                 .name = slash ? slash + 1 : path,
                 .options = options,
                 .raster = raster,
                 .error = error,
                 .layout.channels = 1,
                 .scale = 1};
    if (!load.stream) {
        close(descriptor);
        return error_no_memory(error);
    }
    bool ok = load_open_file(&load);
    progress_end();
    fclose(load.stream);
    if (!ok) {
        *culprit = load.culprit;
        error_prefix(error, "%s: ", path);
        raster_free(raster);
    }
    return ok;
}
