/* Reads TIFF: the first image of the file, which is the finest, and GDAL's mask for it. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/field/raster/geotiff.h"

#include "base/util.h"

#define MAX_BLOCK_BYTES (256 * MIB)

enum {
    MAX_DIRECTORIES = 64,
    MAX_PLANES = 4,
};

typedef struct Image {
    Load *load;
    TIFF *tiff;
    /* Each colour plane has its own handle, since a strip can only be read forwards. The first
     * handle is `tiff`. */
    TIFF *planes[MAX_PLANES];
    size_t plane_count;
    uint8_t *pixels;   /* a row of a block, with its planes interleaved */
    char message[200]; /* libtiff's first error since this was cleared */
    bool is_flipped, is_mask;
    uint32_t block_width, block_height; /* of a tile; a strip is read a row at a time */
} Image;

static int on_error(TIFF *tiff, void *user, const char *module, const char *format, va_list args)
{
    (void)tiff, (void)module;
    Image *image = user;
    if (image && !image->message[0])
        vsnprintf(image->message, sizeof image->message, format, args);
    return 1;
}

static bool fail_as_damaged(Image *image)
{
    return LOAD_FAIL(image->load, 0, "damaged, cut short or not a TIFF: %s", image->message);
}

static uint16_t short_field(TIFF *tiff, uint32_t tag, uint16_t fallback)
{
    TIFFGetField(tiff, tag, &fallback);
    return fallback;
}

static bool find_sample_type(Load *load, TIFF *tiff)
{
    int format = short_field(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    unsigned bits = short_field(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    for (SampleType type = SAMPLE_U8; type <= SAMPLE_F64; type++) {
        int its_format = type <= SAMPLE_U32   ? SAMPLEFORMAT_UINT
                         : type <= SAMPLE_I32 ? SAMPLEFORMAT_INT
                                              : SAMPLEFORMAT_IEEEFP;
        load->layout.type = type;
        if (format == its_format && bits == 8 * sample_size(type))
            return true;
    }
    return LOAD_FAIL(
        load, 0, "its %u-bit samples are not supported; save 8, 16 or 32-bit integers, or floats",
        bits);
}

static bool find_channels(Image *image)
{
    Load *load = image->load;
    TIFF *tiff = image->tiff;
    int kind = short_field(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    int samples = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    bool has_planes = short_field(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    /* GIS tools often write red, green and blue as plain bands. */
    bool has_colour_bands = kind == PHOTOMETRIC_MINISBLACK && load->layout.type <= SAMPLE_U16 &&
                            (samples == 3 || samples == 4);
    int colours = kind == PHOTOMETRIC_RGB || has_colour_bands ? 3 : 1;
    uint16_t extra_count = 0;
    uint16_t *extras = NULL;
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    bool has_spare = samples == colours + 1;
    bool has_alpha =
        has_spare && extra_count > 0 && extras[extra_count - 1] != EXTRASAMPLE_UNSPECIFIED;
    if (kind > PHOTOMETRIC_RGB)
        return LOAD_FAIL(load, 0, "its colours are neither grey nor RGB; save it as one of those");
    if (samples != colours + (has_alpha || (has_spare && colours > 1)))
        return LOAD_FAIL(load, 0, "it has %d bands; save the one with the heights alone", samples);
    load->is_inverted = kind == PHOTOMETRIC_MINISWHITE;
    load->layout.channels = has_planes && colours == 1 ? 1 : (size_t)samples;
    load->layout.is_colour = colours > 1;
    load->layout.alpha = has_alpha && load->layout.channels > 1 ? ALPHA_CHANNEL : ALPHA_NONE;
    image->plane_count = has_planes ? load->layout.channels : 1;
    return true;
}

/* This runs before any decoding, so that a large file that is cut short is refused at once. */
static bool check_blocks(Image *image)
{
    TIFF *tiff = image->tiff;
    uint32_t count = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    uint64_t file_size = image->load->size;
    bool has_data = image->is_mask;
    for (uint32_t i = 0; i < count; i++) {
        int failed = 0;
        uint64_t size = TIFFGetStrileByteCountWithErr(tiff, i, &failed);
        if (failed || size > file_size || TIFFGetStrileOffset(tiff, i) > file_size - size)
            return LOAD_FAIL(image->load, 0, CUT_SHORT);
        /* libtiff makes up the blocks that a header lacks, and they would pass as sparse ones. */
        if (size == 0 && count > file_size / 4)
            return LOAD_FAIL(image->load, 0, CUT_SHORT);
        has_data |= size > 0;
    }
    return has_data || LOAD_FAIL(image->load, 0, "the file holds no pixels");
}

/* `samples` is NULL for a block that GDAL left out. Such a block has no data or, if the file has no
 * no-data value, is all zeros. */
static bool load_row(Image *image, const uint8_t *samples, uint32_t x, uint32_t y)
{
    const Raster *raster = image->load->raster;
    float *values =
        raster_row(raster, image->is_flipped ? raster->height - 1 - (int32_t)y : (int32_t)y) + x;
    size_t count = MIN(image->block_width, (uint32_t)raster->width - x);
    if (samples && !image->is_mask)
        return load_pixels(image->load, samples, count, values, 1);
    for (size_t i = 0; i < count; i++) {
        if (image->is_mask ? !samples || !(samples[i / 8] & 0x80 >> i % 8)
                           : image->load->layout.has_no_data)
            values[i] = NAN;
        else if (!image->is_mask)
            values[i] = 0;
    }
    return true;
}

/* Sets `samples` to `block`, or to NULL where the file leaves the block out. */
static bool read_block(Image *image, uint16_t plane, uint32_t x, uint32_t y, uint8_t *block,
                       const uint8_t **samples)
{
    TIFF *tiff = image->planes[plane];
    bool is_tiled = TIFFIsTiled(tiff);
    uint32_t index =
        is_tiled ? TIFFComputeTile(tiff, x, y, 0, plane) : TIFFComputeStrip(tiff, y, plane);
    bool is_sparse =
        TIFFGetStrileByteCount(tiff, index) == 0 && TIFFGetStrileOffset(tiff, index) == 0;
    *samples = is_sparse ? NULL : block;
    image->message[0] = '\0';
    return is_sparse ||
           (is_tiled ? TIFFReadEncodedTile(tiff, index, block, -1)
                     : TIFFReadScanline(tiff, block, y, plane)) >= 0 ||
           fail_as_damaged(image);
}

/* Returns the pixels that start at `offset` in each plane's block, with their planes
 * interleaved. */
static const uint8_t *interleave(Image *image, const uint8_t *const *planes, size_t offset)
{
    if (image->plane_count == 1)
        return planes[0] ? planes[0] + offset : NULL;
    const Layout *layout = &image->load->layout;
    size_t size = sample_size(layout->type);
    /* A plane's block that is left out holds the no-data value, or else zeros. */
    uint16_t mark = layout->has_no_data ? (uint16_t)fmin(fmax(layout->no_data, 0), UINT16_MAX) : 0;
    uint8_t left_out[sizeof(double)] = {(uint8_t)mark};
    if (size > 1)
        memcpy(left_out, &mark, sizeof mark);
    uint8_t *next = image->pixels;
    for (size_t i = 0; i < image->block_width; i++) {
        for (size_t plane = 0; plane < image->plane_count; plane++, next += size)
            memcpy(next, planes[plane] ? planes[plane] + offset + i * size : left_out, size);
    }
    return image->pixels;
}

static bool load_block(Image *image, uint8_t *blocks, size_t block_size, uint32_t x, uint32_t y)
{
    const uint8_t *planes[MAX_PLANES] = {0};
    for (size_t plane = 0; plane < image->plane_count; plane++) {
        if (!read_block(image, (uint16_t)plane, x, y, blocks + plane * block_size, &planes[plane]))
            return false;
    }
    uint32_t rows = MIN(image->block_height, (uint32_t)image->load->raster->height - y);
    for (uint32_t row = 0; row < rows; row++) {
        size_t offset = row * (block_size / image->block_height);
        if (!load_row(image, interleave(image, planes, offset), x, y + row))
            return false;
    }
    return true;
}

static bool load_blocks(Image *image)
{
    TIFF *tiff = image->tiff;
    const Raster *raster = image->load->raster;
    image->block_width = (uint32_t)raster->width;
    image->block_height = 1;
    if (TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &image->block_width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &image->block_height);
    }
    uint64_t size = TIFFIsTiled(tiff) ? TIFFTileSize64(tiff) : TIFFScanlineSize64(tiff);
    if (size == 0 || size > MAX_BLOCK_BYTES / image->plane_count)
        return LOAD_FAIL(image->load, 0, "a tile must take from 1 byte to %zu MiB",
                         MAX_BLOCK_BYTES / MIB);
    uint8_t *blocks = malloc(size * image->plane_count);
    image->pixels = malloc(size / image->block_height * image->plane_count);
    bool ok = blocks && image->pixels ? check_blocks(image) : error_no_memory(image->load->error);
    for (uint32_t y = 0; ok && y < (uint32_t)raster->height; y += image->block_height) {
        for (uint32_t x = 0; ok && x < (uint32_t)raster->width; x += image->block_width)
            ok = load_block(image, blocks, size, x, y);
    }
    free(image->pixels);
    free(blocks);
    return ok;
}

static void read_size(TIFF *tiff, uint32_t size[2])
{
    size[0] = size[1] = 0;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &size[0]);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &size[1]);
}

static bool load_mask(Image *image, const uint32_t size[2])
{
    for (int i = 0; i < MAX_DIRECTORIES && TIFFReadDirectory(image->tiff); i++) {
        uint32_t kind = 0;
        uint32_t its_size[2];
        TIFFGetField(image->tiff, TIFFTAG_SUBFILETYPE, &kind);
        read_size(image->tiff, its_size);
        image->is_mask = kind == FILETYPE_MASK && its_size[0] == size[0] &&
                         its_size[1] == size[1] &&
                         short_field(image->tiff, TIFFTAG_BITSPERSAMPLE, 1) == 1;
        if (image->is_mask) {
            image->plane_count = 1;
            return load_blocks(image);
        }
    }
    return true;
}

static bool open_plane(Image *image, size_t plane)
{
    Load *load = image->load;
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return error_no_memory(load->error);
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, image);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_error, NULL);
    int descriptor = dup(fileno(load->stream));
    lseek(descriptor, 0, SEEK_SET);
    /* "m" turns off mapping, or the whole file would count as memory in use. */
    image->planes[plane] = TIFFFdOpenExt(descriptor, load->name, "rm", options);
    TIFFOpenOptionsFree(options);
    if (!image->planes[plane])
        close(descriptor);
    return image->planes[plane] || fail_as_damaged(image);
}

static bool load_image(Image *image)
{
    Load *load = image->load;
    uint32_t size[2];
    read_size(image->tiff, size);
    int orientation = short_field(image->tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
    if (orientation != ORIENTATION_TOPLEFT && orientation != ORIENTATION_BOTLEFT)
        return LOAD_FAIL(load, 0, NOT_UPRIGHT);
    if (!find_sample_type(load, image->tiff) || !find_channels(image) ||
        !load_size(load, size[0], size[1]) ||
        !geotiff_describe(load, image->tiff, &image->is_flipped))
        return false;
    image->is_flipped |= orientation == ORIENTATION_BOTLEFT;
    if (load->header_only)
        return true;
    for (size_t plane = 1; plane < image->plane_count; plane++) {
        if (!open_plane(image, plane))
            return false;
    }
    return load_blocks(image) && load_mask(image, size);
}

bool tiff_load(Load *load)
{
    Image image = {.load = load};
    if (!open_plane(&image, 0))
        return false;
    image.tiff = image.planes[0];
    bool ok = load_image(&image);
    for (size_t plane = 0; plane < MAX_PLANES && image.planes[plane]; plane++)
        TIFFClose(image.planes[plane]);
    return ok;
}
