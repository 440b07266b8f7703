/* Places tiles by their georeference, which for SRTM is the name. Nothing is resampled, so their
 * pixels must all lie on one grid. */
#include "engine/field/raster/tiles.h"

/* Tiles need not match exactly, because files round their numbers. */
#define STEP_TOLERANCE 1e-5 /* of a pixel's size */
#define PLACE_TOLERANCE 0.1 /* of a pixel */

#define FARTHEST_PIXEL 1e15

bool tile_is_georeferenced(const Tile *tile)
{
    const Georeference *where = &tile->georeference;
    return tile->has_georeference && !where->is_rotated && where->step[0] > 0 &&
           where->step[1] > 0 &&
           isfinite(where->middle[0] + where->middle[1] + where->step[0] + where->step[1]);
}

/* Returns why two tiles cannot be joined, or NULL if they can. */
static const char *mismatch(const Georeference *a, const Georeference *b)
{
    if (a->coordinates != b->coordinates || (a->code && b->code && a->code != b->code) ||
        (a->name_hash && b->name_hash && a->name_hash != b->name_hash) ||
        (a->coordinates == COORDINATES_LENGTHS && a->unit && b->unit &&
         !is_same_unit(a->unit, b->unit)))
        return "their coordinate systems differ; gdalwarp merges such tiles";
    for (int axis = 0; axis < 2; axis++) {
        if (fabs(a->step[axis] / b->step[axis] - 1) > STEP_TOLERANCE)
            return "their pixels differ in size; gdalwarp merges such tiles";
    }
    return NULL;
}

/* Returns the longitude of the tile's middle, from 0 to 360. */
static double eastward(const Tile *tile)
{
    return tile->georeference.middle[0] + (tile->georeference.middle[0] < 0 ? 360 : 0);
}

/* Tiles on both sides of the 180th meridian are neighbours. */
static void unwrap_longitudes(TileSet *set)
{
    Range as_given = {INFINITY, -INFINITY};
    Range unwrapped = as_given;
    for (const Tile *tile = set->tiles; tile < set->tiles + set->count; tile++) {
        double longitude = tile->georeference.middle[0];
        as_given = (Range){fmin(as_given.min, longitude), fmax(as_given.max, longitude)};
        unwrapped =
            (Range){fmin(unwrapped.min, eastward(tile)), fmax(unwrapped.max, eastward(tile))};
    }
    if (as_given.max - as_given.min > 180 && unwrapped.max - unwrapped.min < 90) {
        for (Tile *tile = set->tiles; tile < set->tiles + set->count; tile++)
            tile->georeference.middle[0] = eastward(tile);
    }
}

/* Returns how many pixels the tile's top-left corner lies from the first tile's. */
static double offset_from(const Tile *first, const Tile *tile, int axis)
{
    const Georeference *from = &first->georeference;
    const Georeference *to = &tile->georeference;
    double between_middles = (to->middle[axis] - from->middle[axis]) / from->step[axis];
    return (axis == 0 ? between_middles : -between_middles) -
           (tile->size[axis] - first->size[axis] + to->marks_centres - from->marks_centres) / 2.0;
}

static bool place_along(TileSet *set, int axis)
{
    const Tile *first = set->tiles;
    int64_t start = 0;
    int64_t end = 0;
    for (Tile *tile = set->tiles; tile < first + set->count; tile++) {
        double offset = fmax(fmin(offset_from(first, tile, axis), FARTHEST_PIXEL), -FARTHEST_PIXEL);
        tile->at[axis] = llround(offset);
        if (fabs(offset - (double)tile->at[axis]) > PLACE_TOLERANCE) {
            return tiles_refuse(set, tile, first,
                                "their pixels are not on one grid; gdalwarp merges such tiles");
        }
        start = MIN(start, tile->at[axis]);
        end = MAX(end, tile->at[axis] + tile->size[axis]);
    }
    for (size_t i = 0; i < set->count; i++)
        set->tiles[i].at[axis] -= start;
    Georeference *map = &set->map->georeference;
    double to_middle = (double)(start + end - first->size[axis]) / 2 * map->step[axis];
    map->middle[axis] += axis == 0 ? to_middle : -to_middle;
    return true;
}

bool tiles_place_georeferenced(TileSet *set)
{
    /* A tile that names no system is taken to be in that of the others. */
    const Tile *named = set->tiles;
    bool has_feet = false;
    for (const Tile *tile = set->tiles; tile < set->tiles + set->count; tile++) {
        const char *cause = mismatch(&named->georeference, &tile->georeference);
        if (cause)
            return tiles_refuse(set, tile, named, cause);
        named = named->georeference.code || named->georeference.name_hash ? named : tile;
        has_feet |= tile->georeference.has_feet;
    }
    if (named->georeference.coordinates == COORDINATES_DEGREES)
        unwrap_longitudes(set);
    set->map->has_georeference = true;
    set->map->georeference = set->tiles->georeference;
    set->map->georeference.has_feet = has_feet;
    return place_along(set, 0) && place_along(set, 1);
}
