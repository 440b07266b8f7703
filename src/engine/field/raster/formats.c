/* Opens a heightmap file, and picks its reader by the extension. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/progress.h"
#include "base/text.h"
#include "engine/field/raster/reader.h"

#define RAW_KEYS (RASTER_SIZE | RASTER_BYTE_ORDER)

enum {
    LONGEST_COMMAND_PATH = 90 /* so that an error has room for the whole command */
};

typedef struct Format {
    const char *extension;
    bool (*load)(Load *load);
    unsigned own_keys; /* the keys that it takes besides spacing, the heights and their unit */
} Format;

static const Format formats[] = {
    {".png", png_load, RASTER_ENCODING},
    {".tif", tiff_load, RASTER_ENCODING},
    {".tiff", tiff_load, RASTER_ENCODING},
    {".exr", exr_load, RASTER_ENCODING},
    {".jpg", jpeg_load, RASTER_ENCODING},
    {".jpeg", jpeg_load, RASTER_ENCODING},
    {".webp", webp_load, RASTER_ENCODING},
    {".asc", asc_load, 0},
    {".raw", raw_load, RAW_KEYS},
    {".r16", raw_load, RAW_KEYS},
    {".r32", raw_load, RAW_KEYS},
    {".hgt", hgt_load, 0},
    {".zip", zip_load, 0},
};

/* These are the grids that GDAL reads and terraind does not. */
static const char *const gdal_extensions[] = {
    ".adf", ".bag", ".bil", ".bip",  ".bsq",  ".bt",  ".ddf", ".dem", ".dt0", ".dt1",
    ".dt2", ".ers", ".flt", ".gpkg", ".grd",  ".gtx", ".h5",  ".hdf", ".hf2", ".hfz",
    ".img", ".jp2", ".nc",  ".rst",  ".sdat", ".ter", ".vrt", ".xyz", NULL};

static const char *extension_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot : path + strlen(path);
}

static const Format *find_format(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strcasecmp(extension_of(path), formats[i].extension) == 0)
            return &formats[i];
    }
    return NULL;
}

static bool is_for_gdal(const char *path)
{
    const char *extension = extension_of(path);
    return text_find(gdal_extensions, extension, strlen(extension)) >= 0;
}

bool is_raster_name(const char *path)
{
    return find_format(path) || is_for_gdal(path);
}

/* Appends a path as one quoted shell word that cannot be mistaken for an option. */
static void append_argument(Buffer *command, const char *path, size_t size, const char *ending)
{
    buffer_printf(command, " '%s", path[0] == '-' ? "./" : "");
    for (size_t i = 0; i < size; i++)
        buffer_printf(command, path[i] == '\'' ? "'\\'%c" : "%c", path[i]);
    buffer_printf(command, "%s'", ending);
}

static bool advise_gdal(Load *load)
{
    bool is_long = strlen(load->path) > LONGEST_COMMAND_PATH;
    const char *path = is_long ? load->name : load->path;
    size_t extension_size = strlen(extension_of(path));
    /* The command must not write over a TIFF, which may be the very one that a .vrt reads. */
    char *tiff = text_format("%.*s.tif", (int)(strlen(load->path) - extension_size), load->path);
    bool is_taken = !tiff || access(tiff, F_OK) == 0;
    free(tiff);

    Buffer command = {0};
    append_argument(&command, path, strlen(path), "");
    append_argument(&command, path, strlen(path) - (is_taken ? 0 : extension_size), ".tif");
    if (command.failed) {
        error_no_memory(load->error);
    } else {
        error_set(load->error, ERROR_BAD_REQUEST, "convert it to a GeoTIFF%s: gdal_translate%.*s",
                  is_long ? ", in its folder" : "", (int)command.size, (char *)command.data);
    }
    buffer_free(&command);
    return false;
}

static bool refuse_extension(Load *load)
{
    if (is_for_gdal(load->name))
        return advise_gdal(load);
    const char *extensions[COUNT_OF(formats) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        extensions[i] = formats[i].extension;
    return LOAD_FAIL(load, 0,
                     "a heightmap's name must end in %s; gdal_translate converts most other grids",
                     text_choices(extensions).text);
}

static bool load_open_file(Load *load)
{
    struct stat status;
    if (fstat(fileno(load->stream), &status) != 0 || !S_ISREG(status.st_mode))
        return LOAD_FAIL(load, 0, "not a regular file");
    load->size = (uint64_t)status.st_size;
    const Format *format = find_format(load->name);
    if (!format)
        return refuse_extension(load);
    if (load->size == 0)
        return LOAD_FAIL(load, 0, "the file is empty");

    unsigned ignored = load->options->given & ~format->own_keys;
    if (ignored & RASTER_SIZE)
        return LOAD_FAIL(load, RASTER_SIZE, "size is only for RAW files; remove it");
    if (ignored & RASTER_BYTE_ORDER)
        return LOAD_FAIL(load, RASTER_BYTE_ORDER, "byte_order is only for RAW files; remove it");
    if (ignored & RASTER_ENCODING)
        return LOAD_FAIL(load, RASTER_ENCODING, "encoding is only for images; remove it");
    return format->load(load);
}

bool load_file(Load *load)
{
    /* O_NONBLOCK keeps open() from waiting if the path is a pipe. */
    int descriptor = open(load->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return LOAD_FAIL(load, 0, "%s: %s", load->path, strerror(errno));
    load->stream = fdopen(descriptor, "rb");
    if (!load->stream) {
        close(descriptor);
        return error_no_memory(load->error);
    }
    const char *slash = strrchr(load->path, '/');
    load->name = slash ? slash + 1 : load->path;
    load->layout.channels = 1;
    load->scale = 1;
    bool ok = load_open_file(load);
    progress_end();
    fclose(load->stream);
    load->stream = NULL;
    if (!ok)
        error_prefix(load->error, "%s: ", load->path);
    return ok;
}
