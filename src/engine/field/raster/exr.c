/* Reads OpenEXR: the finest level of the first part, stored as scan lines or tiles. */
#include <openexr.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/field/raster/reader.h"

enum {
    MAX_BLOCK_PIXELS = 4096 * 4096,
};

typedef struct Image {
    Load *load;
    exr_context_t context;
    exr_attr_box2i_t window;
    bool is_tiled;
    int32_t block_width, block_height;
    int first_channel; /* skips the A channel, which is ignored */
    exr_decode_pipeline_t decoder;
    uint8_t *block;
} Image;

static int64_t read_bytes(exr_const_context_t context, void *user, void *bytes, uint64_t size,
                          uint64_t offset, exr_stream_error_func_ptr_t on_error)
{
    (void)context, (void)on_error;
    return pread(fileno(((Load *)user)->stream), bytes, size, (off_t)offset);
}

static int64_t file_size(exr_const_context_t context, void *user)
{
    (void)context;
    return (int64_t)((Load *)user)->size;
}

/* The default handler would print on standard error. */
static void ignore_error(exr_const_context_t context, exr_result_t code, const char *message)
{
    (void)context, (void)code, (void)message;
}

static bool check(Image *image, exr_result_t result)
{
    return result == EXR_ERR_SUCCESS ||
           LOAD_FAIL(image->load, 0, "damaged, cut short or not an OpenEXR image: %s",
                     exr_get_default_error_message(result));
}

/* Accepts one channel of any name, or R, G and B, in each case with or without A. The file sorts
 * its channels by name. */
static bool find_channels(Image *image)
{
    const exr_attr_chlist_t *list;
    if (!check(image, exr_get_channels(image->context, 0, &list)))
        return false;
    int count = list->num_channels;
    int first = count > 1 && strcmp(list->entries[0].name.str, "A") == 0;
    bool is_colour = count - first == 3; /* in the order B, G, R, but only their mean is used */
    image->first_channel = first;
    bool fits = is_colour || count - first == 1;
    bool all_halves = true;
    for (int i = 0; fits && i < count; i++) {
        const exr_attr_chlist_entry_t *channel = &list->entries[i];
        all_halves &= channel->pixel_type == EXR_PIXEL_HALF;
        fits = channel->x_sampling == 1 && channel->y_sampling == 1 &&
               channel->pixel_type != EXR_PIXEL_UINT &&
               (!is_colour || strcmp(channel->name.str,
                                     (const char *[]){"R", "G", "B", "A"}[count - 1 - i]) == 0);
    }
    /* OpenEXR 3.1 mixes channels up when it widens four halves itself. */
    image->load->layout = (Layout){.type = all_halves ? SAMPLE_F16 : SAMPLE_F32,
                                   .channels = (size_t)count,
                                   .is_colour = is_colour};
    return fits || LOAD_FAIL(image->load, 0, "save the heights as one channel of halves or floats");
}

static bool find_blocks(Image *image)
{
    Load *load = image->load;
    exr_storage_t storage = EXR_STORAGE_SCANLINE;
    exr_compression_t compression = EXR_COMPRESSION_NONE;
    if (!check(image, exr_get_storage(image->context, 0, &storage)) ||
        !check(image, exr_get_compression(image->context, 0, &compression)) ||
        !check(image, exr_get_data_window(image->context, 0, &image->window)))
        return false;
    if (storage > EXR_STORAGE_TILED || compression > EXR_COMPRESSION_PXR24)
        return LOAD_FAIL(load, 0,
                         "B44, DWA and deep images are not supported; save it with ZIP or PIZ");
    const exr_attr_box2i_t *window = &image->window;
    if (!load_size(load, (uint64_t)((int64_t)window->max.x - window->min.x + 1),
                   (uint64_t)((int64_t)window->max.y - window->min.y + 1)))
        return false;
    image->is_tiled = storage == EXR_STORAGE_TILED;
    image->block_width = load->raster->width;
    if (!check(image, image->is_tiled
                          ? exr_get_tile_sizes(image->context, 0, 0, 0, &image->block_width,
                                               &image->block_height)
                          : exr_get_scanlines_per_chunk(image->context, 0, &image->block_height)))
        return false;
    int64_t pixels = (int64_t)image->block_width * image->block_height;
    if (pixels <= 0 || pixels > MAX_BLOCK_PIXELS)
        return LOAD_FAIL(load, 0, "a tile must have from 1 to %d pixels", MAX_BLOCK_PIXELS);
    image->block =
        calloc(((size_t)pixels + 1) * load->layout.channels, sample_size(load->layout.type));
    return image->block || error_no_memory(load->error);
}

static bool load_block(Image *image, const exr_chunk_info_t *chunk, int32_t x, int32_t y)
{
    exr_decode_pipeline_t *decoder = &image->decoder;
    if (!check(image, decoder->channels
                          ? exr_decoding_update(image->context, 0, chunk, decoder)
                          : exr_decoding_initialize(image->context, 0, chunk, decoder)))
        return false;
    int channels = decoder->channel_count;
    int size = (int)sample_size(image->load->layout.type);
    for (int i = 0; i < channels; i++) {
        exr_coding_channel_info_t *channel = &decoder->channels[i];
        channel->decode_to_ptr = image->block + (ptrdiff_t)i * size;
        channel->user_data_type = size == 2 ? EXR_PIXEL_HALF : EXR_PIXEL_FLOAT;
        channel->user_bytes_per_element = (int16_t)size;
        channel->user_pixel_stride = channels * size;
        channel->user_line_stride = chunk->width * channel->user_pixel_stride;
    }
    if (!check(image, exr_decoding_choose_default_routines(image->context, 0, decoder)) ||
        !check(image, exr_decoding_run(image->context, 0, decoder)))
        return false;
    const Raster *raster = image->load->raster;
    const uint8_t *block = image->block + (ptrdiff_t)image->first_channel * size;
    size_t width = (size_t)MIN(chunk->width, raster->width - x);
    for (int32_t row = 0; row < MIN(chunk->height, raster->height - y); row++) {
        if (!load_pixels(image->load, block + (ptrdiff_t)row * chunk->width * channels * size,
                         width, raster_row(raster, y + row) + x, 1))
            return false;
    }
    return true;
}

static bool visit_blocks(Image *image, bool decoding)
{
    const Raster *raster = image->load->raster;
    for (int32_t y = 0; y < raster->height; y += image->block_height) {
        for (int32_t x = 0; x < raster->width; x += image->block_width) {
            exr_chunk_info_t chunk;
            exr_result_t found =
                image->is_tiled
                    ? exr_read_tile_chunk_info(image->context, 0, x / image->block_width,
                                               y / image->block_height, 0, 0, &chunk)
                    : exr_read_scanline_chunk_info(image->context, 0, image->window.min.y + y,
                                                   &chunk);
            if (found != EXR_ERR_SUCCESS ||
                chunk.data_offset + chunk.packed_size > image->load->size)
                return LOAD_FAIL(image->load, 0, CUT_SHORT);
            if (decoding && !load_block(image, &chunk, x, y))
                return false;
        }
    }
    return true;
}

bool exr_load(Load *load)
{
    Image image = {.load = load};
    exr_context_initializer_t settings = EXR_DEFAULT_CONTEXT_INITIALIZER;
    settings.user_data = load;
    settings.read_fn = read_bytes;
    settings.size_fn = file_size;
    settings.error_handler_fn = ignore_error;
    /* The first visit refuses a file that is cut short before any of it is decoded. */
    bool ok = check(&image, exr_start_read(&image.context, load->name, &settings)) &&
              find_channels(&image) && find_blocks(&image) &&
              (load->header_only || (visit_blocks(&image, false) && visit_blocks(&image, true)));
    if (image.decoder.channels)
        exr_decoding_destroy(image.context, &image.decoder);
    exr_finish(&image.context);
    free(image.block);
    return ok;
}
