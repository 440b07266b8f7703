/* SRTM tiles: one degree square, big-endian 16-bit metres, named for their south-west corner. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "field/raster/raster.h"

#define METRES_A_DEGREE 111195.0 /* on a sphere of the Earth's mean radius */

enum {
    SIDE_3_SECONDS = 1201,
    SIDE_1_SECOND = 3601,
};

static bool spacing_from_name(const char *name, Raster *raster, Error *error)
{
    int hemisphere = toupper((unsigned char)name[0]);
    if ((hemisphere != 'N' && hemisphere != 'S') || strspn(name + 1, "0123456789") != 2 ||
        name[1] > (hemisphere == 'N' ? '8' : '9') || (name[1] == '9' && name[2] != '0')) {
        return FAIL(error, ERROR_BAD_REQUEST,
                    "the name gives no latitude, as N43E007.hgt does, so set spacing");
    }
    int degrees = (name[1] - '0') * 10 + name[2] - '0';
    double latitude = (hemisphere == 'N' ? degrees : -degrees) + 0.5;
    double north_south = METRES_A_DEGREE / (raster->width - 1);
    /* Whole millimetres, so that the world does not depend on the last bit of a cosine. */
    raster->spacing[0] = round(north_south * cos(latitude * M_PI / 180) * 1000) / 1000;
    raster->spacing[1] = round(north_south * 1000) / 1000;
    return true;
}

bool hgt_read(const RasterFile *file, Raster *raster, Error *error)
{
    if (file->options->heights_given) {
        return FAIL(error, ERROR_BAD_REQUEST,
                    "an SRTM tile is in metres already; remove min_height and max_height");
    }
    uint64_t side = (uint64_t)sqrt((double)file->size / 2);
    if (side < 2 || side * side * 2 != file->size) {
        return FAIL(error, ERROR_BAD_REQUEST,
                    "%" PRIu64 " bytes is not a square of 16-bit heights (an SRTM tile has %d or "
                    "%d); is the file cut short, or still zipped?",
                    file->size, SIDE_3_SECONDS * SIDE_3_SECONDS * 2,
                    SIDE_1_SECOND * SIDE_1_SECOND * 2);
    }
    if (!raster_allocate(raster, side, side, error))
        return false;
    if (!file->options->spacing_given && !spacing_from_name(file->name, raster, error))
        return false;

    for (int32_t y = 0; y < raster->height; y++) {
        /* Each row is read into its own floats, and widened from the far end. */
        float *row = raster_row(raster, y);
        const uint8_t *bytes = (const uint8_t *)row;
        if (fread(row, 2, side, file->stream) != side)
            return FAIL(error, ERROR_BAD_REQUEST, "cannot read row %d", y);
        for (size_t x = side; x-- > 0;) {
            int16_t metres = (int16_t)(bytes[2 * x] << 8 | bytes[2 * x + 1]);
            row[x] = metres == INT16_MIN ? NAN : (float)metres;
        }
    }
    return true;
}
