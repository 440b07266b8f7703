/* Decides what a file's values measure, and converts them to metres. Where that is ambiguous, the
 * config must say. */
#include "engine/field/raster/reader.h"

/* Erosion and filters may push a map that was meant to run from 0 to 1 this far outside that
 * range. */
#define FRACTION_OVERSHOOT 0.5

static bool rescale(Raster *raster, double scale, double offset)
{
    for (int32_t y = 0; (scale != 1 || offset != 0) && y < raster->height; y++) {
        float *row = raster_row(raster, y);
        for (int32_t x = 0; x < raster->width; x++)
            row[x] = (float)(offset + scale * row[x]);
    }
    return true;
}

/* Converts values that are lengths once they are scaled and offset. */
static bool convert_lengths(Load *load, double scale, double offset)
{
    bool given = load->options->given & RASTER_HEIGHT_UNIT;
    double unit = load->options->height_unit == UNIT_FEET ? FOOT : 1;
    double named = load->options->encoding != ENCODING_GRAY ? 1 : load->unit;
    if (!named) {
        load->raster->may_be_feet = !given && load->georeference.has_feet;
        return rescale(load->raster, scale * unit, offset * unit);
    }
    if (given && !is_same_unit(unit, named)) {
        return LOAD_FAIL(load, RASTER_HEIGHT_UNIT,
                         "the file says that its heights are in another unit; remove height_unit");
    }
    return rescale(load->raster, scale, offset);
}

/* Maps the value `low` to min_height, and `high` to max_height. */
static bool map_to_heights(Load *load, double low, double high)
{
    Range heights = load->options->heights;
    double step = (heights.max - heights.min) / (high - low);
    load->raster->is_stretched = true;
    /* A range of heights as long as the values' own range only says that the values are lengths. */
    bool are_lengths = step == 1 && (load->has_georeference || high > 1) && !load->unit;
    if (are_lengths)
        return convert_lengths(load, step, heights.min - step * low);
    if (load->options->height_unit == UNIT_FEET) {
        return LOAD_FAIL(load, RASTER_HEIGHT_UNIT,
                         "its values are stretched from min_height to max_height, which are "
                         "metres; remove height_unit");
    }
    return rescale(load->raster, step, heights.min - step * low);
}

static bool settle_unsigned(Load *load, double full_scale)
{
    if (load->has_georeference && !(load->options->given & RASTER_HEIGHTS)) {
        if (load->options->given & RASTER_HEIGHT_UNIT)
            return convert_lengths(load, 1, 0);
        return LOAD_FAIL(load, 0,
                         "the file does not say what its unsigned values measure; set min_height "
                         "and max_height, to 0 and %.0f if they are metres, or height_unit",
                         full_scale);
    }
    return load->is_inverted ? map_to_heights(load, full_scale, 0)
                             : map_to_heights(load, 0, full_scale);
}

/* Surveys store metres in floats, and terrain editors store fractions. */
static bool settle_floats(Load *load)
{
    Range heights = load->options->heights;
    Range values = raster_range(load->raster);
    bool are_fractions = values.min >= -FRACTION_OVERSHOOT && values.max <= 1 + FRACTION_OVERSHOOT;
    bool given = load->options->given & RASTER_HEIGHTS;
    if (given && !are_fractions && heights.max - heights.min != 1) {
        return LOAD_FAIL(load, RASTER_HEIGHTS,
                         "its values run from %g to %g, so they are metres; remove min_height and "
                         "max_height",
                         values.min, values.max);
    }
    if (given || (are_fractions && load->is_bare))
        return map_to_heights(load, 0, 1);
    if (!are_fractions || load->has_georeference || !(values.min < values.max))
        return convert_lengths(load, 1, 0);
    return LOAD_FAIL(load, 0,
                     "its values run from %g to %g, which look like fractions; set min_height and "
                     "max_height to the heights of 0 and 1",
                     values.min, values.max);
}

ValueKind load_value_kind(const Load *load)
{
    SampleType type = load->layout.type;
    bool is_signed = type >= SAMPLE_I8 && type <= SAMPLE_I32;
    if (load->is_metres || is_signed || load->options->encoding != ENCODING_GRAY)
        return VALUES_LENGTHS;
    return type <= SAMPLE_U32 ? VALUES_UNSIGNED : VALUES_FLOATS;
}

bool load_settle_units(Load *load)
{
    ValueKind kind = load_value_kind(load);
    if (kind == VALUES_UNSIGNED)
        return settle_unsigned(load, sample_full_scale(load->layout.type));
    if (kind == VALUES_FLOATS)
        return settle_floats(load);
    if (load->options->given & RASTER_HEIGHTS) {
        return LOAD_FAIL(load, RASTER_HEIGHTS,
                         "its heights are in metres already; remove min_height and max_height");
    }
    return convert_lengths(load, load->scale, load->offset);
}
