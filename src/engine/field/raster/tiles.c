/* Joins tiles into one map. Their headers give their places and the map's size; then each is
 * decoded straight into its place, so a set takes the memory of one file of that size. */
#include "engine/field/raster/tiles.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"

enum {
    MAX_TILES = 65536
};

/* A height of an earlier tile, where a later one overlaps it. */
typedef struct Overlap {
    int32_t x, y; /* in the later tile */
    float height;
} Overlap;

bool tiles_refuse(TileSet *set, const Tile *tile, const Tile *other, const char *cause)
{
    /* The pattern gives the folder, and a message has little room. */
    const char *slash = memrchr(set->pattern, '/', strcspn(set->pattern, "*"));
    size_t folder_size = slash ? (size_t)(slash - set->pattern) + 1 : 0;
    return LOAD_FAIL(set->map, 0, "%s: %s and %s do not fit together: %s", set->pattern,
                     other->path + folder_size, tile->path + folder_size, cause);
}

static bool blame_set(TileSet *set)
{
    error_prefix(set->map->error, "%s: ", set->pattern);
    return false;
}

bool tiles_check_size(TileSet *set, uint64_t width, uint64_t height)
{
    return raster_check_size(width, height, set->map->error) || blame_set(set);
}

static Load load_of(const TileSet *set, const Tile *tile, Raster *raster)
{
    return (Load){.path = tile->path,
                  .options = set->map->options,
                  .raster = raster,
                  .error = set->map->error};
}

bool tile_read(TileSet *set, const Tile *tile, Raster *raster)
{
    Load *map = set->map;
    Load load = load_of(set, tile, raster);
    bool ok = load_file(&load);
    /* In a set where some tiles hold lengths, floats are lengths too. */
    load.is_metres |= tile->kind == VALUES_FLOATS;
    if (ok && !set->are_floats && !load_settle_units(&load)) {
        error_prefix(map->error, "%s: ", tile->path);
        ok = false;
    }
    if (ok && (raster->width != tile->size[0] || raster->height != tile->size[1]))
        ok = LOAD_FAIL(&load, 0, "%s: the file changed while it was read", tile->path);
    map->culprit = load.culprit;
    map->raster->is_stretched |= raster->is_stretched;
    map->raster->may_be_feet |= raster->may_be_feet;
    return ok;
}

static bool read_headers(TileSet *set)
{
    set->are_floats = true;
    for (Tile *tile = set->tiles; tile < set->tiles + set->count; tile++) {
        Raster raster = {0};
        Load load = load_of(set, tile, &raster);
        load.header_only = true;
        if (!load_file(&load)) {
            set->map->culprit = load.culprit;
            return false;
        }
        *tile = (Tile){.path = tile->path,
                       .size = {raster.width, raster.height},
                       .kind = load_value_kind(&load),
                       .has_georeference = load.has_georeference,
                       .georeference = load.georeference};
        if ((tile->kind == VALUES_UNSIGNED) != (set->tiles->kind == VALUES_UNSIGNED))
            return tiles_refuse(set, tile, set->tiles,
                                "only one holds unsigned values with no unit");
        set->are_floats &= tile->kind == VALUES_FLOATS;
        set->is_lossy |= load.layout.is_lossy;
        set->map->is_bare |= load.is_bare;
    }
    return true;
}

static bool place_tiles(TileSet *set)
{
    const Tile *first = set->tiles;
    const Tile *unreferenced = NULL;
    const Tile *unnumbered = NULL;
    bool are_stacked = true; /* Some exporters give every tile the same corner. */
    for (const Tile *tile = first; tile < first + set->count; tile++) {
        bool has_place = tile_is_georeferenced(tile);
        bool has_numbers = tile_is_numbered(tile);
        if (!has_place && !has_numbers) {
            return LOAD_FAIL(set->map, 0,
                             "%s: a tile needs a georeference with north up, an SRTM name, or "
                             "numbers such as _x0_y0 in its name",
                             tile->path);
        }
        unreferenced = has_place ? unreferenced : tile;
        unnumbered = has_numbers ? unnumbered : tile;
        are_stacked &= tile->georeference.middle[0] == first->georeference.middle[0] &&
                       tile->georeference.middle[1] == first->georeference.middle[1];
    }
    if (unreferenced && unnumbered)
        return tiles_refuse(set, unreferenced, unnumbered, "only one has a georeference");
    if (!unnumbered && (unreferenced || are_stacked))
        return tiles_place_numbered(set);
    return tiles_place_georeferenced(set);
}

static int compare_places(const void *a, const void *b)
{
    const Tile *one = a;
    const Tile *other = b;
    int axis = one->at[1] != other->at[1];
    return (one->at[axis] > other->at[axis]) - (one->at[axis] < other->at[axis]);
}

/* Sorts the tiles by place, so that their names do not decide which is read first. */
static bool allocate_map(TileSet *set)
{
    qsort(set->tiles, set->count, sizeof *set->tiles, compare_places);
    uint64_t size[2] = {0, 0};
    for (const Tile *tile = set->tiles; tile < set->tiles + set->count; tile++) {
        if (tile > set->tiles && compare_places(tile - 1, tile) == 0)
            return tiles_refuse(set, tile, tile - 1, "they lie in the same place");
        for (int axis = 0; axis < 2; axis++)
            size[axis] = MAX(size[axis], (uint64_t)(tile->at[axis] + tile->size[axis]));
    }
    Raster *raster = set->map->raster;
    if (!raster_allocate(raster, size[0], size[1], set->map->error))
        return blame_set(set);
    for (size_t i = 0; i < raster_pixel_count(raster); i++)
        raster->pixels[i] = NAN;
    return true;
}

static bool save_overlaps(const Raster *window, Buffer *overlaps)
{
    overlaps->size = 0;
    for (int32_t y = 0; y < window->height; y++) {
        const float *row = raster_row(window, y);
        for (int32_t x = 0; x < window->width; x++) {
            if (!isnan(row[x]))
                buffer_append(overlaps, &(Overlap){x, y, row[x]}, sizeof(Overlap));
        }
    }
    return !overlaps->failed;
}

static const Tile *first_tile_at(const TileSet *set, int64_t x, int64_t y)
{
    const Tile *tile = set->tiles;
    while (x < tile->at[0] || x >= tile->at[0] + tile->size[0] || y < tile->at[1] ||
           y >= tile->at[1] + tile->size[1])
        tile++;
    return tile;
}

/* Where tiles overlap, the earlier tile's height is kept. Surveys differ a little on a shared row,
 * but tiles that disagree over a wider overlap belong to different maps. */
static bool restore_overlaps(TileSet *set, const Tile *tile, const Raster *window,
                             const Buffer *overlaps)
{
    for (size_t i = 0; i < BUFFER_COUNT(overlaps, Overlap); i++) {
        Overlap earlier = BUFFER_ITEMS(overlaps, Overlap)[i];
        float *height = &raster_row(window, earlier.y)[earlier.x];
        bool is_inside = earlier.x > 0 && earlier.x < window->width - 1 && earlier.y > 0 &&
                         earlier.y < window->height - 1;
        if (is_inside && !isnan(*height) && *height != earlier.height) {
            return tiles_refuse(
                set, tile, first_tile_at(set, tile->at[0] + earlier.x, tile->at[1] + earlier.y),
                "they overlap by more than a row, with different heights");
        }
        *height = earlier.height;
    }
    return true;
}

static bool read_pixels(TileSet *set)
{
    const Raster *map = set->map->raster;
    Buffer overlaps = {0};
    bool ok = true;
    for (const Tile *tile = set->tiles; ok && tile < set->tiles + set->count; tile++) {
        Raster window = {.width = tile->size[0],
                         .height = tile->size[1],
                         .pixels = raster_row(map, (int32_t)tile->at[1]) + tile->at[0],
                         .pitch = map->pitch};
        ok = (save_overlaps(&window, &overlaps) || error_no_memory(set->map->error)) &&
             tile_read(set, tile, &window) && restore_overlaps(set, tile, &window, &overlaps);
    }
    buffer_free(&overlaps);
    return ok;
}

static bool join(TileSet *set)
{
    Load *map = set->map;
    return read_headers(set) && place_tiles(set) && (load_settle_spacing(map) || blame_set(set)) &&
           allocate_map(set) && read_pixels(set) &&
           (!set->are_floats || load_settle_units(map) || blame_set(set));
}

/* Call globfree() whether or not this fails. */
static bool find_files(const char *pattern, size_t literal_size, glob_t *found, Error *error)
{
    Buffer escaped = {0};
    for (size_t i = 0; pattern[i]; i++) {
        bool is_special = strchr(i < literal_size ? "\\?[*" : "\\?[", pattern[i]);
        buffer_printf(&escaped, "%s%c", is_special ? "\\" : "", pattern[i]);
    }
    /* A folder is marked with a slash, so it has no extension. */
    bool ok = buffer_append(&escaped, "", 1) &&
              glob((char *)escaped.data, GLOB_MARK, NULL, found) != GLOB_NOSPACE;
    buffer_free(&escaped);
    return ok || error_no_memory(error);
}

/* Files such as .prj and .aux.xml lie among the tiles, and are skipped. */
static bool list_tiles(TileSet *set, const glob_t *found)
{
    set->tiles = calloc(MIN(found->gl_pathc, MAX_TILES) + 1, sizeof *set->tiles);
    if (!set->tiles)
        return error_no_memory(set->map->error);
    for (size_t i = 0; i < found->gl_pathc && set->count <= MAX_TILES; i++) {
        if (is_raster_name(found->gl_pathv[i]))
            set->tiles[set->count++].path = found->gl_pathv[i];
    }
    if (set->count > MAX_TILES) {
        return FAIL(set->map->error, ERROR_TOO_LARGE, "%s: past the limit of %d tiles",
                    set->pattern, MAX_TILES);
    }
    return set->count > 0 || LOAD_FAIL(set->map, 0, "%s: no heightmap file matches", set->pattern);
}

bool raster_read_tiles(const char *pattern, size_t literal_size, const RasterOptions *options,
                       Raster *raster, RasterKey *culprit, Error *error)
{
    *raster = (Raster){0};
    Load map = {.options = options, .raster = raster, .error = error, .layout.type = SAMPLE_F32};
    TileSet set = {.pattern = pattern, .map = &map};
    glob_t found = {0};
    bool ok = find_files(pattern, literal_size, &found, error) && list_tiles(&set, &found) &&
              (set.count > 1 ? join(&set)
                             : raster_read(set.tiles->path, options, raster, &map.culprit, error));
    *culprit = map.culprit;
    if (!ok)
        raster_free(raster);
    free(set.tiles);
    globfree(&found);
    return ok;
}
