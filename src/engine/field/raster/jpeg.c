/* Reads JPEG images, grey or in colour. */
#include <setjmp.h>
#include <stdio.h>

#include "engine/field/raster/reader.h"

/* libjpeg's headers need stdio.h first. */
#include <jerror.h>
#include <jpeglib.h>

enum {
    MAX_SCANS = 100, /* encoders write about ten, and each is a pass over the whole image */
    EXIF_MARKER = JPEG_APP0 + 1,
};

typedef struct Image {
    Load *load;
    struct jpeg_decompress_struct decoder;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf failure;
} Image;

static void on_error(j_common_ptr decoder)
{
    Image *image = decoder->client_data;
    char message[JMSG_LENGTH_MAX];
    decoder->err->format_message(decoder, message);
    error_set(image->load->error, ERROR_BAD_REQUEST, "damaged, cut short or not a JPEG: %s",
              message);
    longjmp(image->failure, 1);
}

/* libjpeg only warns of missing or damaged pixels and invents others, so its warnings are errors
 * here. */
static void on_message(j_common_ptr decoder, int level)
{
    const Image *image = decoder->client_data;
    bool is_in_header = image->decoder.input_scan_number == 0;
    if (level < 0 && (!is_in_header || decoder->err->msg_code == JWRN_JPEG_EOF))
        on_error(decoder);
}

static void on_progress(j_common_ptr decoder)
{
    Image *image = decoder->client_data;
    if (image->decoder.input_scan_number > MAX_SCANS) {
        error_set(image->load->error, ERROR_TOO_LARGE, "past the limit of %d scans", MAX_SCANS);
        longjmp(image->failure, 1);
    }
}

static bool read_header(Image *image)
{
    Load *load = image->load;
    j_decompress_ptr decoder = &image->decoder;
    jpeg_stdio_src(decoder, load->stream);
    jpeg_save_markers(decoder, EXIF_MARKER, UINT16_MAX);
    jpeg_read_header(decoder, TRUE);
    for (jpeg_saved_marker_ptr marker = decoder->marker_list; marker; marker = marker->next) {
        if (!load_check_exif(load, marker->data, marker->data_length))
            return false;
    }
    bool is_colour = decoder->out_color_space == JCS_RGB;
    if (!is_colour && decoder->out_color_space != JCS_GRAYSCALE)
        return LOAD_FAIL(load, 0, "its colours are neither grey nor RGB; save it as grey");
    load->layout = (Layout){
        .type = SAMPLE_U8, .channels = is_colour ? 3 : 1, .is_colour = is_colour, .is_lossy = true};
    return load_size(load, decoder->image_width, decoder->image_height);
}

static bool read_rows(Image *image)
{
    Load *load = image->load;
    j_decompress_ptr decoder = &image->decoder;
    decoder->dct_method = JDCT_ISLOW; /* the same bytes on every machine */
    decoder->progress = &image->progress;
    jpeg_start_decompress(decoder);
    JDIMENSION row_size = decoder->output_width * (JDIMENSION)decoder->output_components;
    JSAMPARRAY row = decoder->mem->alloc_sarray((j_common_ptr)decoder, JPOOL_IMAGE, row_size, 1);
    for (int32_t y = 0; y < load->raster->height; y++) {
        jpeg_read_scanlines(decoder, row, 1);
        if (!load_pixels(load, row[0], decoder->output_width, raster_row(load->raster, y), 1))
            return false;
    }
    jpeg_finish_decompress(decoder);
    return true;
}

static bool decode(Image *image)
{
    if (setjmp(image->failure))
        return false;
    jpeg_create_decompress(&image->decoder);
    return read_header(image) && (image->load->header_only || read_rows(image));
}

bool jpeg_load(Load *load)
{
    Image image = {.load = load, .progress.progress_monitor = on_progress};
    image.decoder.client_data = &image;
    image.decoder.err = jpeg_std_error(&image.errors);
    image.errors.error_exit = on_error;
    image.errors.emit_message = on_message;
    bool ok = decode(&image);
    jpeg_destroy_decompress(&image.decoder);
    return ok;
}
