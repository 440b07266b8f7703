/* Reads SRTM tiles, which are one degree square, hold big-endian 16-bit metres, and are named for
 * their south-west corner. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "engine/field/raster/reader.h"

enum {
    SIDE_3_SECONDS = 1201,
    SIDE_2_SECONDS = 1801,
    SIDE_1_SECOND = 3601,
};

/* Parses a part of a name such as N43 or E007, or returns NaN. `letters` has the letter for
 * positive degrees, then the one for negative. */
static double degrees_in(const char *part, const char letters[2], size_t digits, int most)
{
    int letter = toupper((unsigned char)part[0]);
    if ((letter != letters[0] && letter != letters[1]) || strspn(part + 1, "0123456789") != digits)
        return NAN;
    int degrees = (int)strtol(part + 1, NULL, 10);
    degrees = letter == letters[0] ? degrees : -degrees;
    return degrees >= -most && degrees < most ? (double)degrees : NAN;
}

static bool georeference_from_name(Load *load)
{
    double south = degrees_in(load->name, "NS", 2, 90);
    if (isnan(south)) {
        return load->options->given & RASTER_SPACING ||
               LOAD_FAIL(load, 0,
                         "the name gives no latitude, as N43E007.hgt does, so set spacing");
    }
    load->has_georeference = true;
    load->georeference =
        (Georeference){.coordinates = COORDINATES_DEGREES,
                       .step = {1.0 / (load->raster->width - 1), 1.0 / (load->raster->height - 1)},
                       .middle = {degrees_in(load->name + 3, "EW", 3, 180) + 0.5, south + 0.5}};
    return true;
}

bool hgt_load(Load *load)
{
    /* Beyond 50 degrees of latitude, a tile may have half as many columns. */
    bool is_narrow = load->size == (uint64_t)SIDE_2_SECONDS * SIDE_1_SECOND * 2;
    uint64_t width = is_narrow ? SIDE_2_SECONDS : (uint64_t)sqrt((double)load->size / 2);
    uint64_t height = is_narrow ? SIDE_1_SECOND : width;
    if (width < 2 || width * height * 2 != load->size) {
        return LOAD_FAIL(load, 0,
                         "%" PRIu64 " bytes is not a square of 16-bit heights (an SRTM tile has %d "
                         "or %d); is the file cut short, or a .zip under another name?",
                         load->size, SIDE_3_SECONDS * SIDE_3_SECONDS * 2,
                         SIDE_1_SECOND * SIDE_1_SECOND * 2);
    }
    load->layout.type = SAMPLE_I16;
    load->unit = 1;
    return load_size(load, width, height) && georeference_from_name(load) &&
           (load->header_only || load_bare_rows(load, true));
}
