#include "field/raster/raster.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"

typedef bool Reader(const RasterFile *file, Raster *raster, Error *error);

static const char *const extensions[] = {".hgt", ".png", NULL};
static Reader *const readers[] = {hgt_read, png_read};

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

static bool read_open_file(RasterFile *file, Raster *raster, Error *error)
{
    struct stat status;
    if (fstat(fileno(file->stream), &status) != 0 || !S_ISREG(status.st_mode))
        return FAIL(error, ERROR_BAD_REQUEST, "not a regular file");
    file->size = (uint64_t)status.st_size;

    const char *extension = strrchr(file->name, '.');
    int format = extension ? text_find(extensions, extension, strlen(extension)) : -1;
    if (format < 0) {
        return FAIL(error, ERROR_BAD_REQUEST, "a heightmap's name must end in %s",
                    text_choices(extensions).text);
    }
    return readers[format](file, raster, error);
}

bool raster_read(const char *path, const RasterOptions *options, Raster *raster, Error *error)
{
    *raster = (Raster){0};
    const char *slash = strrchr(path, '/');
    RasterFile file = {fopen(path, "rbe"), slash ? slash + 1 : path, 0, options};
    if (!file.stream)
        return FAIL(error, ERROR_BAD_REQUEST, "%s: %s", path, strerror(errno));
    bool ok = read_open_file(&file, raster, error);
    fclose(file.stream);
    if (!ok) {
        error_prefix(error, "%s: ", path);
        raster_free(raster);
    }
    return ok;
}
