/* Checks an image's EXIF orientation. Image viewers apply it and GIS tools do not, so a rotated or
 * mirrored map is ambiguous. */
#include <libexif/exif-data.h>

#include "engine/field/raster/reader.h"

enum {
    UPRIGHT = 1,
    LAST_ORIENTATION = 8,
};

bool load_check_exif(Load *load, const uint8_t *exif, size_t size)
{
    ExifData *data = exif_data_new_from_data(exif, (unsigned)size);
    if (!data)
        return error_no_memory(load->error);
    const ExifEntry *entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    int orientation = entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2
                          ? exif_get_short(entry->data, exif_data_get_byte_order(data))
                          : UPRIGHT;
    exif_data_unref(data);
    return orientation <= UPRIGHT || orientation > LAST_ORIENTATION ||
           LOAD_FAIL(load, 0, NOT_UPRIGHT ", with no EXIF orientation");
}
