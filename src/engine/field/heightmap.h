/* The `heightmap` source: a Catmull-Rom surface through a raster's pixels. The source owns the
 * pixels. It is immutable, so any thread may use it. */
#pragma once

#include "engine/field/raster/raster.h"
#include "engine/field/source.h"

/* Each pair is x and z, in metres. */
typedef struct HeightmapPlace {
    double origin[2];
    double spacing[2];
} HeightmapPlace;

/* Takes ownership of the raster's pixels, even on failure. The raster must have no voids. */
Source *heightmap_create(Raster *raster, HeightmapPlace place, double cell_size, Error *error);
