/* The first byte picks the format, the next the keys, and the rest is the file. */
#include <string.h>

#include "engine/field/raster/raster.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"a.png", "a.tif", "a.exr", "a.raw", "a.r32", "N43E007.hgt",
                                        "a.zip", "a.r16", "a.asc", "a.jpg", "a.webp"};
    if (size < 2)
        return 0;
    RasterOptions options = {.given = data[1] % 32, .heights = {0, 100}, .size = {24, 16}};
    options.big_endian = options.given & RASTER_BYTE_ORDER;
    options.encoding = options.given & RASTER_ENCODING ? data[1] / 32 % 3 : ENCODING_GRAY;
    Path path = scratch_write(names[data[0] % COUNT_OF(names)], data + 2, size - 2);
    /* An ASCII grid's .prj follows it, after a NUL. */
    const uint8_t *end = strstr(path.text, ".asc") ? memchr(data + 2, 0, size - 2) : NULL;
    if (end)
        scratch_write("a.asc", data + 2, (size_t)(end - data) - 2);
    scratch_write("a.prj", end ? end + 1 : data, end ? size - (size_t)(end + 1 - data) : 0);
    Raster raster;
    Error error;
    if (raster_read(path.text, &options, &raster, &(RasterKey){0}, &error) &&
        raster_pixel_count(&raster) < 100000 && raster_fill_voids(&raster, &(size_t){0}, &error))
        REQUIRE(isfinite(raster_range(&raster).min));
    raster_free(&raster);
    return 0;
}
