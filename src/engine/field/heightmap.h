/* The `heightmap` source: a Catmull-Rom surface through a raster's pixels. The source owns the
 * pixels. It is immutable, so any thread may use it. */
#pragma once

#include "engine/field/raster/raster.h"
#include "engine/field/strata.h"

/* Each pair is x and z, in metres. */
typedef struct HeightmapPlace {
    double origin[2];
    double spacing[2];
} HeightmapPlace;

typedef struct Heightmap Heightmap;

/* Takes ownership of the raster's pixels, even on failure. The raster must have no voids. */
Heightmap *heightmap_create(Raster *raster, HeightmapPlace place, double cell_size, Error *error);
void heightmap_destroy(Heightmap *map);

/* Returns the map as a source. Destroying either destroys both. */
Source *heightmap_source(Heightmap *map);

/* The rest take level-0 cells, and give heights in metres. */

/* Sets the height of each of a grid's columns. */
void heightmap_fill(const Heightmap *map, const Grid *grid, float *metres);
double heightmap_at(const Heightmap *map, Vec3 point);
Range heightmap_range(const Heightmap *map, Box box);

/* Returns the most that the height changes under the box, in a move of `step`. */
double heightmap_slope(const Heightmap *map, Box box, Vec3 step);
