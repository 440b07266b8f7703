/* Builds the field that the file describes. */
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "config/config.h"
#include "field/heightmap.h"
#include "field/noise.h"

typedef enum SourceKind {
    SOURCE_NOISE,
    SOURCE_HEIGHTMAP,
    SOURCE_PLANE,
    SOURCE_EMPTY,
} SourceKind;

static const char *const source_names[] = {"noise", "heightmap", "plane", "empty", NULL};

static const char *const *const source_keys[] = {
    [SOURCE_NOISE] = (const char *const[]){"seed", "amplitude", "wavelength", "octaves", "caves",
                                           "cave_depth", NULL},
    [SOURCE_HEIGHTMAP] =
        (const char *const[]){"file", "spacing", "origin", "min_height", "max_height", NULL},
    [SOURCE_PLANE] = (const char *const[]){"height", NULL},
};

static Source *read_noise(Section section, double cell_size, Simd simd)
{
    double extent = WORLD_CELLS * cell_size;
    int64_t seed = 1;
    int64_t octaves = 5;
    NoiseSettings noise = {.amplitude = 40, .wavelength = 256, .caves = true, .cave_depth = 64};
    section_integer(section, "seed", INT64_MIN, INT64_MAX, &seed);
    section_integer(section, "octaves", 1, NOISE_MAX_OCTAVES, &octaves);
    section_number(section, "amplitude", (Range){0, extent / 4}, &noise.amplitude);
    section_number(section, "wavelength", (Range){0.01, extent}, &noise.wavelength);
    section_flag(section, "caves", &noise.caves);
    section_number(section, "cave_depth", (Range){0, extent}, &noise.cave_depth);

    noise.seed = (uint64_t)seed;
    noise.octaves = (int)octaves;
    noise.amplitude /= cell_size;
    noise.wavelength /= cell_size;
    noise.cave_depth /= cell_size;
    return noise_create(&noise, simd);
}

static Source *read_plane(Section section, double cell_size)
{
    double extent = WORLD_CELLS * cell_size;
    double height = 0;
    section_number(section, "height", (Range){-extent, extent}, &height);
    return plane_create(height / cell_size);
}

static Source *load_heightmap(const char *path, const RasterOptions *options, HeightmapPlace place,
                              double cell_size, Error *error)
{
    Raster raster;
    size_t voids;
    if (!raster_read(path, options, &raster, error))
        return NULL;
    if (!raster_fill_voids(&raster, &voids, error)) {
        raster_free(&raster);
        return NULL;
    }
    if (!options->spacing_given && raster.spacing[0] > 0)
        memcpy(place.spacing, raster.spacing, sizeof place.spacing);
    log_write(LOG_INFO, "heightmap %s: %d by %d pixels, %g by %g m apart, %zu voids filled", path,
              raster.width, raster.height, place.spacing[0], place.spacing[1], voids);
    return heightmap_create(&raster, place, cell_size, error);
}

static Source *read_heightmap(Section section, double cell_size)
{
    Range anywhere = {-WORLD_CELLS * cell_size, WORLD_CELLS * cell_size};
    HeightmapPlace place = {.spacing = {1, 1}};
    RasterOptions options = {.heights = {0, 1000}};
    int spacings = section_numbers(section, "spacing", place.spacing, 1, 2);
    options.spacing_given = spacings > 0;
    if (spacings == 1)
        place.spacing[1] = place.spacing[0];
    if (MIN(place.spacing[0], place.spacing[1]) < 1e-6)
        section_fail(section, "spacing", "spacing must be above 0");
    section_numbers(section, "origin", place.origin, 2, 2);
    options.heights_given = section_number(section, "min_height", anywhere, &options.heights.min);
    options.heights_given |= section_number(section, "max_height", anywhere, &options.heights.max);
    if (options.heights.max <= options.heights.min) {
        section_fail(section, "max_height", "max_height (%g) must be above min_height (%g)",
                     options.heights.max, options.heights.min);
    }

    char *path = section_path(section, "file");
    if (!path) {
        section_fail(section, "file", "source = heightmap needs a file in [heightmap]");
        return NULL;
    }
    Error cause;
    Source *source = load_heightmap(path, &options, place, cell_size, &cause);
    if (!source)
        section_fail(section, "file", "file: %s", cause.message);
    free(path);
    return source;
}

static Source *read_source(Ini *ini, SourceKind kind, double cell_size, Simd simd)
{
    Section chosen = {.ini = ini};
    for (SourceKind other = 0; other < COUNT_OF(source_keys); other++) {
        Section section = ini_section(ini, source_names[other], source_keys[other]);
        if (other == kind) {
            chosen = section;
        } else if (section.key_count > 0) {
            const char *key = section.heading[1].key;
            section_fail(section, key,
                         "%s would be ignored, because the source is %s; set source = %s in "
                         "[world], or remove [%s]",
                         key, source_names[kind], source_names[other], source_names[other]);
        }
    }
    switch (kind) {
    case SOURCE_NOISE:
        return read_noise(chosen, cell_size, simd);
    case SOURCE_HEIGHTMAP:
        return read_heightmap(chosen, cell_size);
    case SOURCE_PLANE:
        return read_plane(chosen, cell_size);
    default:
        return empty_create();
    }
}

static void read_shape_names(Section section, const Materials *materials, ShapeSpec *spec)
{
    static const char *const ops[] = {"add", "subtract", "intersect", NULL};
    int op = OP_ADD;
    section_choice(section, "op", ops, &op);
    spec->op = (ShapeOp)op;

    Error cause;
    const char *kind = section_text(section, "kind");
    spec->kind = kind ? shape_kind_find(kind, strlen(kind), &cause) : NULL;
    if (!spec->kind)
        section_fail(section, "kind", "%s", kind ? cause.message : "a shape needs a kind");

    const char *material = section_text(section, "material");
    if (material && !materials_find(materials, material, strlen(material), &spec->material, &cause))
        section_fail(section, "material", "%s", cause.message);
}

static void read_shapes(Ini *ini, const Materials *materials, Field *field)
{
    const char *keys[SHAPE_KEY_COUNT + 4] = {"op", "kind", "material"};
    memcpy(keys + 3, shape_key_names, sizeof shape_key_names);

    Buffer shapes = {0};
    for (Section section = {.ini = ini}; ini_next_section(&section, "shape.", keys);) {
        ShapeSpec spec = {0};
        read_shape_names(section, materials, &spec);
        for (ShapeKey key = 0; key < SHAPE_KEY_COUNT; key++) {
            int size = shape_key_sizes[key];
            if (section_numbers(section, shape_key_names[key], spec.numbers[key], size, size))
                spec.given |= 1U << key;
        }
        Shape shape;
        ShapeKey culprit;
        Error cause;
        if (!ini_ok(ini))
            break;
        if (!shape_make(&spec, field->cell_size, &shape, &culprit, &cause))
            section_fail(section, shape_key_names[culprit], "%s", cause.message);
        else if (!BUFFER_PUSH(&shapes, shape))
            error_no_memory(ini->error);
    }
    field->shapes = BUFFER_ITEMS(&shapes, Shape);
    field->shape_count = BUFFER_COUNT(&shapes, Shape);
}

void config_read_world(WorldConfig *world, Ini *ini, Simd simd)
{
    static const char *const keys[] = {"source", "cell_size", "transition_width", NULL};
    Section section = ini_section(ini, "world", keys);
    Field *field = &world->field;
    int kind = SOURCE_NOISE;
    field->cell_size = 1;
    double width = 0.25;
    section_choice(section, "source", source_names, &kind);
    section_number(section, "cell_size", (Range){0.001, 1000}, &field->cell_size);
    section_number(section, "transition_width", (Range){0, 0.5}, &width);
    world->transition_width = (int)lround(width * CELL_UNITS);

    materials_init(&world->materials);
    read_shapes(ini, &world->materials, field);
    field->source = read_source(ini, (SourceKind)kind, field->cell_size, simd);
    if (!field->source && ini_ok(ini))
        error_no_memory(ini->error);
}
