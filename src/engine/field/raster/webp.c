/* Reads WebP images, lossless or lossy. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <webp/decode.h>
#include <webp/demux.h>

#include "base/buffer.h"
#include "engine/field/raster/reader.h"

#define DAMAGED "damaged, cut short or not a WebP image"

enum {
    FORMAT_LOSSLESS = 2,
    RGBA_BYTES = 4,
};

/* Most programs leave out the "Exif" prefix that the data has in a JPEG, so it is added here. */
static bool check_exif(Load *load, WebPData chunk)
{
    static const char start[] = "Exif\0";
    Buffer exif = {0};
    if (chunk.size < sizeof start || memcmp(chunk.bytes, start, sizeof start) != 0)
        buffer_append(&exif, start, sizeof start);
    buffer_append(&exif, chunk.bytes, MIN(chunk.size, UINT16_MAX));
    bool ok =
        exif.failed ? error_no_memory(load->error) : load_check_exif(load, exif.data, exif.size);
    buffer_free(&exif);
    return ok;
}

static bool check_chunks(Load *load, WebPData file)
{
    WebPDemuxer *chunks = WebPDemux(&file);
    if (!chunks)
        return LOAD_FAIL(load, 0, DAMAGED);
    WebPChunkIterator exif;
    bool ok = !WebPDemuxGetChunk(chunks, "EXIF", 1, &exif) || check_exif(load, exif.chunk);
    WebPDemuxReleaseChunkIterator(&exif);
    WebPDemuxDelete(chunks);
    return ok;
}

static bool read_header(Load *load, WebPData file)
{
    WebPBitstreamFeatures features;
    if (WebPGetFeatures(file.bytes, file.size, &features) != VP8_STATUS_OK)
        return LOAD_FAIL(load, 0, DAMAGED);
    if (features.has_animation)
        return LOAD_FAIL(load, 0, "it is an animation; save one frame");
    /* Encoders change the colour of transparent pixels, so none of those is a height. */
    load->layout = (Layout){.type = SAMPLE_U8,
                            .channels = RGBA_BYTES,
                            .is_colour = true,
                            .alpha = ALPHA_KEY,
                            .is_lossy = features.format != FORMAT_LOSSLESS};
    return check_chunks(load, file) &&
           load_size(load, (uint64_t)features.width, (uint64_t)features.height);
}

/* libwebp decodes only whole images. An RGBA pixel is as large as a float, so the image is decoded
 * into the raster and converted in place. */
static bool read_rows(Load *load, WebPData file)
{
    const Raster *raster = load->raster;
    size_t width = (size_t)raster->width;
    size_t size = (raster->pitch * (size_t)(raster->height - 1) + width) * RGBA_BYTES;
    if (!WebPDecodeRGBAInto(file.bytes, file.size, (uint8_t *)raster->pixels, size,
                            (int)raster->pitch * RGBA_BYTES))
        return LOAD_FAIL(load, 0, DAMAGED);
    uint8_t *row = malloc(width * RGBA_BYTES);
    bool ok = row || error_no_memory(load->error);
    for (int32_t y = 0; ok && y < raster->height; y++) {
        memcpy(row, raster_row(raster, y), width * RGBA_BYTES);
        ok = load_pixels(load, row, width, raster_row(raster, y), 1);
    }
    free(row);
    return ok;
}

bool webp_load(Load *load)
{
    size_t size = (size_t)load->size;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(load->stream), 0);
    if (bytes == MAP_FAILED)
        return error_no_memory(load->error);
    WebPData file = {bytes, size};
    bool ok = read_header(load, file) && (load->header_only || read_rows(load, file));
    munmap(bytes, size);
    return ok;
}
