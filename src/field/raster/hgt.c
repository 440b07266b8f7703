/* SRTM tiles: one degree square, big-endian 16-bit metres, named for their south-west corner. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "field/raster/reader.h"

enum {
    SIDE_3_SECONDS = 1201,
    SIDE_2_SECONDS = 1801,
    SIDE_1_SECOND = 3601,
};

static bool spacing_from_name(Load *load)
{
    const char *name = load->name;
    int hemisphere = toupper((unsigned char)name[0]);
    if ((hemisphere != 'N' && hemisphere != 'S') || strspn(name + 1, "0123456789") != 2 ||
        name[1] > (hemisphere == 'N' ? '8' : '9') || (name[1] == '9' && name[2] != '0'))
        return LOAD_FAIL(load, 0,
                         "the name gives no latitude, as N43E007.hgt does, so set spacing");
    int degrees = (name[1] - '0') * 10 + name[2] - '0';
    load_spacing_from_degrees(load, 1.0 / (load->raster->width - 1),
                              1.0 / (load->raster->height - 1),
                              (hemisphere == 'N' ? degrees : -degrees) + 0.5);
    return true;
}

bool hgt_load(Load *load)
{
    /* Beyond 50 degrees, a tile may have half as many columns. */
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
    return raster_allocate(load->raster, width, height, load->error) &&
           (load->options->given & RASTER_SPACING || spacing_from_name(load)) &&
           load_bare_rows(load, true);
}
