#include "engine/field/raster/geotiff.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    TAG_PIXEL_SCALE = 33550,
    TAG_TIE_POINTS = 33922,
    TAG_TRANSFORMATION = 34264,
    TAG_KEYS = 34735,
    TAG_GDAL_METADATA = 42112,
    TAG_GDAL_NO_DATA = 42113,

    KEY_MODEL = 1024,
    KEY_RASTER_TYPE = 1025,
    KEY_PROJECTION = 3072,
    KEY_LINEAR_UNIT = 3076,
    KEY_VERTICAL_SYSTEM = 4096,
    KEY_VERTICAL_UNIT = 4099,

    MODEL_PROJECTED = 1,
    MODEL_GEOGRAPHIC = 2,
    PIXEL_IS_POINT = 2,
    EPSG_WEB_MERCATOR = 3857,
    EPSG_METRE = 9001,
    EPSG_FOOT = 9002,
    EPSG_SURVEY_FOOT = 9003,
    EPSG_CLARKES_FOOT = 9005,
    EPSG_NGVD29_SURVEY_FEET = 5702,
    EPSG_NAVD88_SURVEY_FEET = 6360,
    EPSG_NAVD88_FEET = 8228,
};

/* Returns the values of a tag that libtiff does not know, or NULL if there are fewer than
 * `least`. */
static const void *tag_values(TIFF *tiff, uint32_t tag, TIFFDataType type, uint32_t least,
                              uint32_t *count)
{
    const TIFFField *field = TIFFFindField(tiff, tag, type);
    void *values = NULL;
    if (!field)
        return NULL;
    if (!TIFFFieldPassCount(field))
        return TIFFGetField(tiff, tag, &values) ? values : NULL;
    return TIFFGetField(tiff, tag, count, &values) && *count >= least ? values : NULL;
}

static const double *tag_numbers(TIFF *tiff, uint32_t tag, uint32_t least)
{
    return tag_values(tiff, tag, TIFF_DOUBLE, least, &(uint32_t){0});
}

/* libtiff ends the text with a NUL. */
static const char *tag_text(TIFF *tiff, uint32_t tag)
{
    return tag_values(tiff, tag, TIFF_ASCII, 1, &(uint32_t){0});
}

/* Returns a GeoKey's value, or 0 if it is missing. After a header, each key is an id, a location, a
 * count and a value. */
static int geo_key(TIFF *tiff, int id)
{
    uint32_t count = 0;
    const uint16_t *keys = tag_values(tiff, TAG_KEYS, TIFF_SHORT, 4, &count);
    for (uint32_t i = 4; keys && i + 4 <= count; i += 4) {
        if (keys[i] == id && keys[i + 1] == 0)
            return keys[i + 3];
    }
    return 0;
}

/* Returns 0 for an unknown unit. */
static double metres_in_unit(int unit)
{
    return unit == EPSG_METRE         ? 1
           : unit == EPSG_FOOT        ? FOOT
           : unit == EPSG_SURVEY_FOOT ? SURVEY_FOOT
                                      : 0;
}

/* Returns the text after the first `role="…">` in GDAL's metadata, or NULL. */
static const char *gdal_item(TIFF *tiff, const char *role)
{
    const char *metadata = tag_text(tiff, TAG_GDAL_METADATA);
    const char *item = metadata ? strstr(metadata, role) : NULL;
    const char *text = item ? strchr(item, '>') : NULL;
    return text ? text + 1 : NULL;
}

static double height_unit(TIFF *tiff)
{
    static const struct {
        const char *start;
        double metres;
    } units[] = {{"m<", 1},      {"met", 1},     {"cm<", 0.01},
                 {"mm<", 0.001}, {"km<", 1000},  {"ft<", FOOT},
                 {"foot", FOOT}, {"feet", FOOT}, {"US survey f", SURVEY_FOOT}};
    const char *name = gdal_item(tiff, "role=\"unittype\"");
    for (size_t i = 0; name && i < COUNT_OF(units); i++) {
        if (strncasecmp(name, units[i].start, strlen(units[i].start)) == 0)
            return units[i].metres;
    }
    return metres_in_unit(geo_key(tiff, KEY_VERTICAL_UNIT));
}

static bool describe_values(Load *load, TIFF *tiff)
{
    const char *no_data = tag_text(tiff, TAG_GDAL_NO_DATA);
    if (no_data && no_data[0]) {
        double value = strtod(no_data, NULL);
        load->layout.has_no_data = true;
        load->layout.no_data = load->layout.type == SAMPLE_F32 ? (float)value : value;
    }
    const char *scale = gdal_item(tiff, "role=\"scale\"");
    const char *offset = gdal_item(tiff, "role=\"offset\"");
    double unit = height_unit(tiff);
    load->unit = unit;
    load->scale = (scale ? strtod(scale, NULL) : 1) * (unit ? unit : 1);
    load->offset = (offset ? strtod(offset, NULL) : 0) * (unit ? unit : 1);
    /* A unit alone is often left behind when values are stretched to fit unsigned samples. */
    load->is_metres = load->scale != (unit ? unit : 1) || load->offset != 0 ||
                      (unit && !(load->options->given & RASTER_HEIGHTS));
    return isfinite(load->scale + load->offset) ||
           LOAD_FAIL(load, 0, "its scale or offset is not a number");
}

static bool is_utm(int projection)
{
    return projection > 32600 && projection <= 32760 && projection % 100 <= 60;
}

/* GeoTIFF 1.1 gives a coordinate system's code without its unit, so some codes are checked too. */
static bool has_feet(TIFF *tiff)
{
    int unit = geo_key(tiff, KEY_MODEL) == MODEL_GEOGRAPHIC ? 0 : geo_key(tiff, KEY_LINEAR_UNIT);
    int vertical = geo_key(tiff, KEY_VERTICAL_SYSTEM);
    return unit == EPSG_FOOT || unit == EPSG_SURVEY_FOOT || unit == EPSG_CLARKES_FOOT ||
           vertical == EPSG_NGVD29_SURVEY_FEET || vertical == EPSG_NAVD88_SURVEY_FEET ||
           vertical == EPSG_NAVD88_FEET;
}

static void describe_system(Georeference *where, TIFF *tiff)
{
    int model = geo_key(tiff, KEY_MODEL);
    int projection = geo_key(tiff, KEY_PROJECTION);
    where->coordinates = model == MODEL_GEOGRAPHIC         ? COORDINATES_DEGREES
                         : projection == EPSG_WEB_MERCATOR ? COORDINATES_WEB_MERCATOR
                                                           : COORDINATES_LENGTHS;
    where->unit = metres_in_unit(geo_key(tiff, KEY_LINEAR_UNIT));
    if (!where->unit &&
        (model == MODEL_PROJECTED ? is_utm(projection) : where->step[0] >= FINEST_LIKELY_METRES))
        where->unit = 1;
    where->code = projection;
    where->has_feet = has_feet(tiff);
    where->marks_centres = geo_key(tiff, KEY_RASTER_TYPE) == PIXEL_IS_POINT;
}

bool geotiff_describe(Load *load, TIFF *tiff, bool *south_is_up)
{
    const double *scale = tag_numbers(tiff, TAG_PIXEL_SCALE, 2);
    const double *tie = tag_numbers(tiff, TAG_TIE_POINTS, 6);
    const double *matrix = scale ? NULL : tag_numbers(tiff, TAG_TRANSFORMATION, 16);
    load->has_georeference = scale || matrix;
    *south_is_up = matrix && matrix[0] * matrix[5] > matrix[1] * matrix[4];
    double half_width = load->raster->width / 2.0;
    double half_height = load->raster->height / 2.0;
    if (matrix) {
        load->georeference =
            (Georeference){.step = {hypot(matrix[0], matrix[4]), hypot(matrix[1], matrix[5])},
                           .middle = {matrix[3] + matrix[0] * half_width + matrix[1] * half_height,
                                      matrix[7] + matrix[4] * half_width + matrix[5] * half_height},
                           .is_rotated = matrix[0] < 0 || matrix[1] != 0 || matrix[4] != 0};
    } else if (scale) {
        load->georeference =
            (Georeference){.step = {fabs(scale[0]), fabs(scale[1])},
                           .middle = {tie ? tie[3] + (half_width - tie[0]) * fabs(scale[0]) : NAN,
                                      tie ? tie[4] - (half_height - tie[1]) * fabs(scale[1]) : NAN},
                           .is_rotated = scale[0] < 0 || scale[1] < 0};
    }
    if (load->has_georeference)
        describe_system(&load->georeference, tiff);
    return describe_values(load, tiff);
}
