/* The `heightmap` source: a Catmull-Rom surface through a raster's pixels. */
#pragma once

#include "engine/field/raster/raster.h"
#include "engine/field/source.h"

/* In metres, as x and z. */
typedef struct HeightmapPlace {
    double origin[2];
    double spacing[2];
} HeightmapPlace;

/* Requires a raster without voids, and takes its pixels, also when it fails. */
Source *heightmap_create(Raster *raster, HeightmapPlace place, double cell_size, Error *error);
