/* Declarations private to the files that place and join tiles. raster_read_tiles() owns the
 * TileSet, and uses it on one thread. Each pair is along x, then down the rows. */
#pragma once

#include "engine/field/raster/reader.h"

typedef struct Tile {
    const char *path;
    int32_t size[2];
    ValueKind kind;
    bool has_georeference;
    Georeference georeference;
    int64_t at[2]; /* its top-left pixel in the map */
} Tile;

typedef struct TileSet {
    const char *pattern;
    Tile *tiles; /* two or more */
    size_t count;
    /* every tile is VALUES_FLOATS, so only the whole map shows what they measure */
    bool are_floats;
    bool is_lossy;
    Load *map; /* describes the whole map, and receives errors */
} TileSet;

/* Reads a tile into a window, or into an empty raster that the caller then frees. Its values are
 * metres afterwards, unless the set's `are_floats` is set. */
bool tile_read(TileSet *set, const Tile *tile, Raster *raster);

/* Sets an error that names both tiles, and returns false. */
bool tiles_refuse(TileSet *set, const Tile *tile, const Tile *other, const char *cause);

/* Checks a size that the map would have against the limits. */
bool tiles_check_size(TileSet *set, uint64_t width, uint64_t height);

/* Whether the tile has a georeference that says where it lies. */
bool tile_is_georeferenced(const Tile *tile);

/* Whether the tile's name has numbers such as _x0_y0. */
bool tile_is_numbered(const Tile *tile);

/* Each of these sets the map's georeference, and every tile's `at`, counting from 0. */
bool tiles_place_georeferenced(TileSet *set);
bool tiles_place_numbered(TileSet *set);
