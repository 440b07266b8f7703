/* What a file's values and pixels measure. Where that is in doubt, the config must say. */
#include "field/raster/reader.h"

#define METRES_A_DEGREE 111195.0 /* on a sphere of the Earth's mean radius */

/* How far erosion and filters may push a map that was meant to run from 0 to 1. */
#define FRACTION_OVERSHOOT 0.5

static bool rescale(Raster *raster, double scale, double offset)
{
    for (size_t i = 0; (scale != 1 || offset != 0) && i < raster_pixel_count(raster); i++)
        raster->pixels[i] = (float)(offset + scale * raster->pixels[i]);
    return true;
}

/* From the value that is lowest and the one that is highest. */
static bool stretch(Load *load, double low, double high)
{
    Range heights = load->options->heights;
    double step = (heights.max - heights.min) / (high - low);
    load->raster->is_stretched = true;
    return rescale(load->raster, step, heights.min - step * low);
}

static bool settle_unsigned(Load *load, double full_scale)
{
    if (load->is_surveyed && !(load->options->given & RASTER_HEIGHTS)) {
        return LOAD_FAIL(load, 0,
                         "the file does not say what its unsigned values measure; set min_height "
                         "and max_height, to 0 and %.0f if they are metres",
                         full_scale);
    }
    return load->is_inverted ? stretch(load, full_scale, 0) : stretch(load, 0, full_scale);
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
        return stretch(load, 0, 1);
    return !are_fractions || load->is_surveyed || !(values.min < values.max) ||
           LOAD_FAIL(load, 0,
                     "its values run from %g to %g, which look like fractions; set min_height and "
                     "max_height to the heights of 0 and 1",
                     values.min, values.max);
}

bool load_settle_units(Load *load)
{
    SampleType type = load->layout.type;
    bool is_signed = type >= SAMPLE_I8 && type <= SAMPLE_I32;
    if (!load->is_metres && !is_signed && load->options->encoding == ENCODING_GRAY)
        return type <= SAMPLE_U32 ? settle_unsigned(load, sample_full_scale(type))
                                  : settle_floats(load);
    if (load->options->given & RASTER_HEIGHTS) {
        return LOAD_FAIL(load, RASTER_HEIGHTS,
                         "its heights are in metres already; remove min_height and max_height");
    }
    return rescale(load->raster, load->scale, load->offset);
}

void load_spacing_from_degrees(Load *load, double width, double height, double latitude)
{
    /* Whole millimetres, so that the world does not depend on the last bit of a cosine. */
    load->raster->spacing[0] =
        round(METRES_A_DEGREE * width * cos(latitude * M_PI / 180) * 1000) / 1000;
    load->raster->spacing[1] = round(METRES_A_DEGREE * height * 1000) / 1000;
}
