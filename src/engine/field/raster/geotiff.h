/* Reads the tags that GeoTIFF and GDAL add to a TIFF. tiff.c calls it, on the loading thread. */
#pragma once

#include <tiffio.h>

#include "engine/field/raster/reader.h"

/* Sets the load's georeference, no-data value and unit. The raster's size and the layout must be
 * set first. */
bool geotiff_describe(Load *load, TIFF *tiff, bool *south_is_up);
