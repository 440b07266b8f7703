/* Builds the field that the file describes. */
#include "config/world.h"

#include <inttypes.h>
#include <stdio.h>

#include "engine/field/noise.h"

typedef enum SourceKind {
    SOURCE_NOISE,
    SOURCE_HEIGHTMAP,
    SOURCE_PLANE,
    SOURCE_RECIPE,
    SOURCE_EMPTY,
} SourceKind;

static const char *const source_names[] = {"noise", "heightmap", "plane", "recipe", "empty", NULL};

static const char *const *const source_keys[] = {
    [SOURCE_NOISE] = (const char *const[]){"seed", "amplitude", "wavelength", "octaves", "caves",
                                           "cave_depth", NULL},
    [SOURCE_HEIGHTMAP] = heightmap_keys,
    [SOURCE_PLANE] = (const char *const[]){"height", NULL},
    [SOURCE_RECIPE] = (const char *const[]){"file", "seed", NULL},
};

static Source *read_noise(Section section, WorldConfig *world, Simd simd)
{
    double cell_size = world->field.cell_size;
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

    Definition *definition = &world->definition;
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, seed);
    definition_add(definition, "noise", "seed", digits);
    definition_add_numbers(definition, "noise", "amplitude", &noise.amplitude, 1);
    definition_add_numbers(definition, "noise", "wavelength", &noise.wavelength, 1);
    definition_add_numbers(definition, "noise", "octaves", &(double){(double)octaves}, 1);
    definition_add(definition, "noise", "caves", noise.caves ? "true" : "false");
    definition_add_numbers(definition, "noise", "cave_depth", &noise.cave_depth, 1);

    noise.seed = (uint64_t)seed;
    noise.octaves = (int)octaves;
    noise.amplitude /= cell_size;
    noise.wavelength /= cell_size;
    noise.cave_depth /= cell_size;
    return noise_create(&noise, cell_size, simd);
}

static Source *read_heightmap(Section section, Config *config)
{
    WorldConfig *world = &config->world;
    Heightmap *map = config_read_heightmap(config, section, &world->definition, &world->map,
                                           &config->unless_stored);
    return map ? heightmap_source(map) : NULL;
}

static Source *read_plane(Section section, WorldConfig *world)
{
    double cell_size = world->field.cell_size;
    double extent = WORLD_CELLS * cell_size;
    double height = 0;
    section_number(section, "height", (Range){-extent, extent}, &height);
    definition_add_numbers(&world->definition, "plane", "height", &height, 1);
    return plane_create(height / cell_size, cell_size);
}

static Source *read_source(Ini *ini, SourceKind kind, Config *config)
{
    WorldConfig *world = &config->world;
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
        return read_noise(chosen, world, config->server.simd);
    case SOURCE_HEIGHTMAP:
        return read_heightmap(chosen, config);
    case SOURCE_PLANE:
        return read_plane(chosen, world);
    case SOURCE_RECIPE:
        return config_read_recipe(config, chosen);
    default:
        return empty_create(world->field.cell_size);
    }
}

/* The spawn is left out of the definition, so it may change in a world that has edits. */
static void read_spawn(Section section, double cell_size, SpawnSettings *spawn)
{
    const double extent = WORLD_CELLS * cell_size;
    spawn->has_position = section_numbers(section, "spawn", spawn->position.at, 3, 3);
    spawn->has_look = section_numbers(section, "spawn_look", spawn->look.at, 3, 3);
    section_number(section, "spawn_radius", (Range){cell_size, extent / 16}, &spawn->radius);
    if (vec3_largest(vec3_abs(spawn->position)) > extent)
        section_fail(section, "spawn", "spawn is past the world's end at %.0f m", extent);
    if (spawn->has_look && vec3_largest(vec3_abs(spawn->look)) == 0)
        section_fail(section, "spawn_look", "spawn_look is a direction, so it cannot be 0 0 0");
}

void config_read_world(Config *config, Ini *ini)
{
    static const char *const keys[] = {
        "source", "cell_size", "transition_width", "spawn", "spawn_look", "spawn_radius", NULL};
    Section section = ini_section(ini, "world", keys);
    WorldConfig *world = &config->world;
    Field *field = &world->field;
    int kind = SOURCE_NOISE;
    field->cell_size = 1;
    double width = 0.25;
    section_choice(section, "source", source_names, &kind);
    section_number(section, "cell_size", (Range){0.001, 1000}, &field->cell_size);
    section_number(section, "transition_width", (Range){0, 0.5}, &width);
    world->transition_width = (int)lround(width * CELL_UNITS);
    read_spawn(section, field->cell_size, &world->spawn);

    definition_add(&world->definition, "world", "source", source_names[kind]);
    definition_add_numbers(&world->definition, "world", "cell_size", &field->cell_size, 1);

    config_read_materials(&world->definition.materials, ini);
    field->source = read_source(ini, (SourceKind)kind, config);
    config_read_shapes(world, ini);
    if (ini_ok(ini) && (!field->source || world->definition.settings.failed))
        error_no_memory(ini->error);
}
