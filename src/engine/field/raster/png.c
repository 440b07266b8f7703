/* Reads PNG images. Values are heights, so gamma and colour profiles are not applied. */
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/field/raster/reader.h"

enum {
    DEFLATE_BEST_RATIO = 1032,
    SIGNATURE_BYTES = 8,
    CHUNK_FRAME_BYTES = 12,
    MAX_PIXEL_BYTES = 8,
};

static void on_error(png_structp png, png_const_charp message)
{
    error_set(png_get_error_ptr(png), ERROR_BAD_REQUEST, "damaged, cut short or not a PNG: %s",
              message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

/* Looks for the IEND chunk first, so that a large file is not decoded only to find its end
 * missing. */
static bool has_end(const Load *load)
{
    uint8_t head[8];
    for (off_t at = SIGNATURE_BYTES; pread(fileno(load->stream), head, 8, at) == 8;
         at += (off_t)png_get_uint_32(head) + CHUNK_FRAME_BYTES) {
        if (memcmp(head + 4, "IEND", 4) == 0)
            return true;
    }
    return false;
}

static Layout expand_pixels(png_structp png, png_infop info)
{
    bool has_key = png_get_valid(png, info, PNG_INFO_tRNS) &&
                   png_get_color_type(png, info) != PNG_COLOR_TYPE_PALETTE;
    png_set_expand(png);
    png_set_swap(png);
    png_read_update_info(png, info);
    int colour_type = png_get_color_type(png, info);
    Alpha alpha = has_key ? ALPHA_KEY : ALPHA_CHANNEL;
    return (Layout){.type = png_get_bit_depth(png, info) == 16 ? SAMPLE_U16 : SAMPLE_U8,
                    .channels = png_get_channels(png, info),
                    .is_colour = colour_type & PNG_COLOR_MASK_COLOR,
                    .alpha = colour_type & PNG_COLOR_MASK_ALPHA ? alpha : ALPHA_NONE};
}

/* An interlaced image is seven sparser images, each of which is written straight to its pixels. */
static bool load_pass(Load *load, png_structp png, png_bytep row, bool interlaced, int pass)
{
    const Raster *raster = load->raster;
    int left = interlaced ? PNG_PASS_START_COL(pass) : 0;
    int top = interlaced ? PNG_PASS_START_ROW(pass) : 0;
    int across = interlaced ? PNG_PASS_COL_OFFSET(pass) : 1;
    int down = interlaced ? PNG_PASS_ROW_OFFSET(pass) : 1;
    int count = (raster->width - left + across - 1) / across;
    for (int32_t y = top; count > 0 && y < raster->height; y += down) {
        png_read_row(png, row, NULL);
        if (!load_pixels(load, row, (size_t)count, raster_row(raster, y) + left, (size_t)across))
            return false;
    }
    return true;
}

static bool decode(Load *load, png_structp png, png_infop info, png_bytep row)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_init_io(png, load->stream);
    png_read_info(png, info);
    uint64_t rows = png_get_image_height(png, info);
    if (!load_size(load, png_get_image_width(png, info), rows))
        return false;
    if (load->header_only)
        return true;
    if (png_get_rowbytes(png, info) * rows > load->size * DEFLATE_BEST_RATIO || !has_end(load))
        return LOAD_FAIL(load, 0, CUT_SHORT);

    load->layout = expand_pixels(png, info);
    bool interlaced = png_get_interlace_type(png, info) != PNG_INTERLACE_NONE;
    for (int pass = 0; pass < (interlaced ? PNG_INTERLACE_ADAM7_PASSES : 1); pass++) {
        if (!load_pass(load, png, row, interlaced, pass))
            return false;
    }
    png_read_end(png, NULL);
    return true;
}

bool png_load(Load *load)
{
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, load->error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_bytep row = calloc(RASTER_MAX_SIDE, MAX_PIXEL_BYTES);
    bool ok = info && row ? decode(load, png, info, row) : error_no_memory(load->error);
    png_destroy_read_struct(&png, &info, NULL);
    free(row);
    return ok;
}
