/* Converts a pixel's size from a file's own coordinates to metres. */
#include "engine/field/raster/reader.h"

#define METRES_PER_DEGREE 111195.0 /* on a sphere of the Earth's mean radius */
#define MERCATOR_RADIUS 6378137.0

static void find_spacing(const Georeference *where, double spacing[2])
{
    /* Results are rounded, so that the world does not depend on the last bit of a cosine. */
    if (where->coordinates == COORDINATES_DEGREES) {
        double shrink = cos(where->middle[1] * M_PI / 180);
        spacing[0] = round(METRES_PER_DEGREE * where->step[0] * shrink * 1000) / 1000;
        spacing[1] = round(METRES_PER_DEGREE * where->step[1] * 1000) / 1000;
        return;
    }
    double unit = where->coordinates == COORDINATES_WEB_MERCATOR
                      ? round(1e6 / cosh(where->middle[1] / MERCATOR_RADIUS)) / 1e6
                      : where->unit;
    spacing[0] = where->step[0] * unit;
    spacing[1] = where->step[1] * unit;
}

bool load_settle_spacing(Load *load)
{
    if (!load->has_georeference || load->options->given & RASTER_SPACING)
        return true;
    double *spacing = load->raster->spacing;
    find_spacing(&load->georeference, spacing);
    return (spacing[0] > 1e-6 && spacing[1] > 1e-6 && isfinite(spacing[0] + spacing[1])) ||
           LOAD_FAIL(load, 0,
                     "its pixels' size is in no unit that is known, so set spacing, and "
                     "height_unit if its heights are in feet");
}
