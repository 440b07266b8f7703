/* The first byte picks the format, the next the keys, and the rest is the file. */
#include "field/raster/raster.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"a.png", "a.tif",       "a.exr", "a.raw",
                                        "a.r32", "N43E007.hgt", "a.zip", "a.r16"};
    if (size < 2)
        return 0;
    RasterOptions options = {.given = data[1] % 32, .heights = {0, 100}, .size = {24, 16}};
    options.big_endian = options.given & RASTER_BYTE_ORDER;
    options.encoding = options.given & RASTER_ENCODING ? data[1] / 32 % 3 : ENCODING_GRAY;
    Path path = scratch_write(names[data[0] % COUNT_OF(names)], data + 2, size - 2);
    Raster raster;
    Error error;
    if (raster_read(path.text, &options, &raster, &(RasterKey){0}, &error) &&
        raster_pixel_count(&raster) < 100000 && raster_fill_voids(&raster, &(size_t){0}, &error))
        REQUIRE(isfinite(raster_range(&raster).min));
    raster_free(&raster);
    return 0;
}
