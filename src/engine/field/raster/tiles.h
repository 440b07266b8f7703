/* What the ways of placing tiles share. One thread. Pairs are along x, then down the rows. */
#pragma once

#include "engine/field/raster/reader.h"

typedef struct Tile {
    const char *path;
    int32_t size[2];
    ValueKind kind;
    bool is_surveyed;
    Georeference georeference;
    int64_t at[2]; /* its top-left pixel in the map */
} Tile;

typedef struct TileSet {
    const char *pattern;
    Tile *tiles; /* two or more */
    size_t count;
    bool are_floats; /* all are VALUES_FLOATS, so only the whole map shows what they measure */
    bool is_lossy;
    Load *map; /* what is known of the whole, and where errors go */
} TileSet;

/* Reads a tile into a window, or into an empty raster that the caller then frees. Its values are
 * metres afterwards, unless the set's are floats. */
bool tile_read(TileSet *set, const Tile *tile, Raster *raster);

/* Sets an error that names both tiles, and is false. */
bool tiles_refuse(TileSet *set, const Tile *tile, const Tile *other, const char *cause);

/* Checks a size that the map would have against the limits. */
bool tiles_check_size(TileSet *set, uint64_t width, uint64_t height);

/* Whether the tile has a georeference that says where it lies. */
bool tile_is_georeferenced(const Tile *tile);

/* Whether its name has numbers such as _x0_y0. */
bool tile_is_numbered(const Tile *tile);

/* Each sets every tile's `at`, so that the least is 0, and the map's georeference. */
bool tiles_place_georeferenced(TileSet *set);
bool tiles_place_numbered(TileSet *set);
