/* Reads the [heightmap] section, and a recipe's heightmap{}. */
#include "engine/field/heightmap.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/log.h"
#include "config/world.h"

const char *const heightmap_keys[] = {"file", "spacing",    "origin",   "min_height",  "max_height",
                                      "size", "byte_order", "encoding", "height_unit", NULL};

static void read_size(Section section, RasterOptions *options)
{
    double sides[2];
    const char *text = section_text(section, "size");
    int least = text && strchr(text, ',') ? 2 : 1; /* a comma here is no decimal point */
    int count = section_numbers(section, "size", sides, least, 2);
    for (int i = 0; count > 0 && i < 2; i++) {
        double side = sides[i % count];
        if (side >= 1 && side <= RASTER_MAX_SIDE && side == floor(side))
            options->size[i] = (uint64_t)side;
        else
            section_fail(section, "size", "size is in whole pixels, from 1 to %d", RASTER_MAX_SIDE);
        options->given |= RASTER_SIZE;
    }
}

static RasterOptions read_options(Section section, double extent)
{
    static const char *const byte_orders[] = {"little", "big", NULL};
    static const char *const units[] = {"metres", "feet", "meters", NULL};
    RasterOptions options = {.heights = {0, 1000}};
    Range anywhere = {-extent, extent};
    int order = 0;
    int unit = UNIT_METRES;
    int encoding = ENCODING_GRAY;
    read_size(section, &options);
    if (section_number(section, "min_height", anywhere, &options.heights.min))
        options.given |= RASTER_HEIGHTS;
    if (section_number(section, "max_height", anywhere, &options.heights.max))
        options.given |= RASTER_HEIGHTS;
    if (section_choice(section, "byte_order", byte_orders, &order))
        options.given |= RASTER_BYTE_ORDER;
    if (section_choice(section, "encoding", encoding_names, &encoding))
        options.given |= RASTER_ENCODING;
    if (section_choice(section, "height_unit", units, &unit))
        options.given |= RASTER_HEIGHT_UNIT;
    options.height_unit = unit == UNIT_FEET ? UNIT_FEET : UNIT_METRES;
    options.big_endian = order == 1;
    options.encoding = (PixelEncoding)encoding;
    if (options.heights.max <= options.heights.min) {
        section_fail(section, "max_height", "max_height (%g) must be above min_height (%g)",
                     options.heights.max, options.heights.min);
    }
    return options;
}

/* The key at whose line an error is reported. */
static const char *key_to_blame(Section section, RasterKey culprit)
{
    const char *key = culprit == RASTER_SIZE          ? "size"
                      : culprit == RASTER_BYTE_ORDER  ? "byte_order"
                      : culprit == RASTER_ENCODING    ? "encoding"
                      : culprit == RASTER_HEIGHT_UNIT ? "height_unit"
                      : culprit == RASTER_HEIGHTS     ? "min_height"
                                                      : "file";
    if (section_text(section, key))
        return key;
    return culprit == RASTER_HEIGHTS ? "max_height" : "file";
}

/* The definition identifies a heightmap by its heights, so the file may be moved or saved again. */
static void define_heightmap(Definition *definition, const Raster *raster,
                             const RasterOptions *options, HeightmapPlace place)
{
    definition_add_numbers(definition, "heightmap", "spacing", place.spacing, 2);
    definition_add_numbers(definition, "heightmap", "origin", place.origin, 2);
    if (raster->is_stretched) {
        definition_add_numbers(definition, "heightmap", "min_height", &options->heights.min, 1);
        definition_add_numbers(definition, "heightmap", "max_height", &options->heights.max, 1);
    }
    char identity[80];
    snprintf(identity, sizeof identity, "%d by %d heights with hash %016" PRIx64, raster->width,
             raster->height,
             (uint64_t)XXH3_64bits(raster->pixels, raster_pixel_count(raster) * sizeof(float)));
    definition_add(definition, "heightmap", "file", identity);
}

static void describe_map(MapFacts *map, const char *path, const Raster *raster,
                         HeightmapPlace place)
{
    Range heights = raster_range(raster);
    map->pixels[0] = raster->width;
    map->pixels[1] = raster->height;
    map->bounds = (Box){vec3(place.origin[0], heights.min, place.origin[1]),
                        vec3(place.origin[0] + (raster->width - 1) * place.spacing[0], heights.max,
                             place.origin[1] + (raster->height - 1) * place.spacing[1])};
    log_write(LOG_INFO,
              "heightmap %s: %d by %d pixels, %g by %g m apart, %g to %g m high, %zu voids filled",
              path, raster->width, raster->height, place.spacing[0], place.spacing[1], heights.min,
              heights.max, map->voids);
}

/* A `*` in the value names a set of tiles, unless a file has exactly that name. A `*` in the path
 * of the config's own folder is never a wildcard. */
static bool read_raster(const char *path, const char *as_written, const RasterOptions *options,
                        Raster *raster, RasterKey *culprit, Error *error)
{
    if (!strchr(as_written, '*') || access(path, F_OK) == 0)
        return raster_read(path, options, raster, culprit, error);
    return raster_read_tiles(path, strlen(path) - strlen(as_written), options, raster, culprit,
                             error);
}

/* A stored world may already have edits on this map with its heights read as metres. So this error
 * is kept aside until the store has been inspected. */
static void ask_for_height_unit(Section section, const char *path, Error *unless_stored)
{
    Ini ini = *section.ini;
    ini.error = unless_stored;
    section.ini = &ini;
    section_fail(section, "file",
                 "%s: its georeference is in feet, and it names no unit for its heights; set "
                 "height_unit = feet or metres",
                 path);
}

/* An ASCII grid takes its units from a .prj file beside it, if there is one. */
static void add_map_files(Config *config, const char *path)
{
    config_add_file(config, path);
    const char *extension = strrchr(path, '.');
    if (!extension || strcasecmp(extension, ".asc") != 0)
        return;
    char beside[PATH_MAX];
    snprintf(beside, sizeof beside, "%.*s.prj", (int)(extension - path), path);
    config_add_file(config, beside);
}

Heightmap *config_read_heightmap(Config *config, Section section, Definition *definition,
                                 MapFacts *facts, Error *unless_stored)
{
    const WorldConfig *world = &config->world;
    RasterOptions options = read_options(section, WORLD_CELLS * world->field.cell_size);
    HeightmapPlace place = {.spacing = {1, 1}};
    int spacings = section_numbers(section, "spacing", place.spacing, 1, 2);
    options.given |= spacings > 0 ? RASTER_SPACING : 0;
    if (spacings == 1)
        place.spacing[1] = place.spacing[0];
    if (MIN(place.spacing[0], place.spacing[1]) < 1e-6)
        section_fail(section, "spacing", "spacing must be above 0");
    section_numbers(section, "origin", place.origin, 2, 2);

    char *path = section_path(section, "file");
    if (!path) {
        section_fail(section, "file", "source = heightmap needs a file in [heightmap]");
        return NULL;
    }
    add_map_files(config, path);
    Error cause;
    Raster raster;
    RasterKey culprit;
    Heightmap *map = NULL;
    if (read_raster(path, section_whole_text(section, "file"), &options, &raster, &culprit,
                    &cause) &&
        raster_fill_voids(&raster, &facts->voids, &cause)) {
        if (raster.may_be_feet)
            ask_for_height_unit(section, path, unless_stored);
        if (raster.spacing[0] > 0)
            memcpy(place.spacing, raster.spacing, sizeof place.spacing);
        describe_map(facts, path, &raster, place);
        define_heightmap(definition, &raster, &options, place);
        map = heightmap_create(&raster, place, world->field.cell_size, &cause);
    }
    if (!map)
        section_fail(section, key_to_blame(section, culprit), "%s", cause.message);
    raster_free(&raster);
    free(path);
    return map;
}
