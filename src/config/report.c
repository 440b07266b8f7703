/* What `terraind --check` prints. */
#include "config/world.h"
#include "engine/field/recipe/recipe.h"

static void report_map(const MapFacts *map, FILE *out)
{
    Box box = map->bounds;
    fprintf(out, "\nsize: %d by %d pixels, %.8g by %.8g m\n", map->pixels[0], map->pixels[1],
            box.max.x - box.min.x, box.max.z - box.min.z);
    fprintf(out, "covers: x from %.8g to %.8g, z from %.8g to %.8g\n", box.min.x, box.max.x,
            box.min.z, box.max.z);
    fprintf(out, "heights: %.7g to %.7g m\n", box.min.y, box.max.y);
    fprintf(out, "voids: %zu, filled\n", map->voids);
}

static void report_recipe(const Config *config, FILE *out)
{
    const WorldConfig *world = &config->world;
    const RecipeFacts facts = recipe_facts(world->field.source);
    fprintf(out, "\nrecipe: %zu expressions, %zu octaves, %zu shapes, %zu heightmaps\nmaterials:",
            facts.instructions, facts.octaves, facts.shapes, facts.heightmaps);
    for (int id = 0; id < MATERIAL_COUNT; id++) {
        if (world->recipe_materials[id])
            fprintf(out, " %s", world->definition.materials.by_id[id].name);
    }
    fputc('\n', out);
    config_report_cost(config, out);
}

void config_report(const Config *config, FILE *out)
{
    const ServerConfig *server = &config->server;
    const Definition *definition = &config->world.definition;
    fprintf(out, "listen: %s port %s\ndata: %s\nworkers: %d\ncache: %zu MiB\n", server->listen.host,
            server->listen.port, server->data, server->workers, server->cache_bytes / MIB);
    if (config->store.postgres)
        fprintf(out, "store: the world %s in PostgreSQL\n\n", config->store.world);
    else
        fputs("store: SQLite in the data folder\n\n", out);
    for (size_t i = 0; i < definition_size(definition); i++) {
        const Setting *setting = &BUFFER_ITEMS(&definition->settings, Setting)[i];
        if (!setting_is_graph_line(setting))
            fprintf(out, "%s: %s\n", setting->label, setting->value);
    }
    fprintf(out, "[world] transition_width: %g\n",
            (double)config->world.transition_width / CELL_UNITS);
    const Vec3 spawn = config->world.spawn.position;
    if (config->world.spawn.has_position)
        fprintf(out, "[world] spawn: %.10g %.10g %.10g\n", spawn.x, spawn.y, spawn.z);
    for (int id = 0; id < MATERIAL_COUNT; id++) {
        const Material *material = &definition->materials.by_id[id];
        if (material->name[0]) {
            fprintf(out, "[material.%s] id %d, color %d %d %d%s\n", material->name, id,
                    material->color[0], material->color[1], material->color[2],
                    material->is_unbreakable ? ", unbreakable" : "");
        }
    }
    if (config->world.map.pixels[0] > 0)
        report_map(&config->world.map, out);
    if (config->world.is_recipe)
        report_recipe(config, out);
}
