/* The tags that GeoTIFF and GDAL add to a TIFF. */
#pragma once

#include <tiffio.h>

#include "engine/field/raster/reader.h"

/* Sets the spacing, the no-data value and the unit. Requires the raster's size and the layout. */
bool geotiff_describe(Load *load, TIFF *tiff, bool *south_is_up);
