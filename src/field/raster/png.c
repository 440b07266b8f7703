/* Greyscale PNG. Values are heights, so gamma and colour profiles are left unapplied. */
#include <png.h>

#include "field/raster/raster.h"

enum {
    DEFLATE_BEST_RATIO = 1032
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

static void widen_rows(Raster *raster, Range heights)
{
    double step = (heights.max - heights.min) / UINT16_MAX;
    for (int32_t y = 0; y < raster->height; y++) {
        float *row = raster_row(raster, y);
        const uint8_t *bytes = (const uint8_t *)row;
        for (size_t x = (size_t)raster->width; x-- > 0;)
            row[x] = (float)(heights.min + step * (bytes[2 * x] << 8 | bytes[2 * x + 1]));
    }
}

static bool decode(png_structp png, png_infop info, const RasterFile *file, Raster *raster,
                   Error *error)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_init_io(png, file->stream);
    png_read_info(png, info);
    if (png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR)
        return FAIL(error, ERROR_BAD_REQUEST, "this is a colour image; export 16-bit greyscale");
    uint64_t rows = png_get_image_height(png, info);
    if (png_get_rowbytes(png, info) * rows > file->size * DEFLATE_BEST_RATIO)
        return FAIL(error, ERROR_BAD_REQUEST, "the header claims more pixels than the file holds");
    if (!raster_allocate(raster, png_get_image_width(png, info), rows, error))
        return false;

    png_set_expand_16(png);
    png_set_strip_alpha(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (int pass = 0; pass < passes; pass++) {
        for (int32_t y = 0; y < raster->height; y++)
            png_read_row(png, (png_bytep)raster_row(raster, y), NULL);
    }
    png_read_end(png, NULL);
    widen_rows(raster, file->options->heights);
    return true;
}

bool png_read(const RasterFile *file, Raster *raster, Error *error)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    bool ok = info ? decode(png, info, file, raster, error) : error_no_memory(error);
    png_destroy_read_struct(&png, &info, NULL);
    return ok;
}
