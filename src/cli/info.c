/* `info` and `stats`. */
#include "cli/cli.h"

static void add_materials(cJSON *object, const TerrainInfo *info)
{
    for (size_t id = 0; id < COUNT_OF(info->materials); id++) {
        const TerrainMaterial *material = &info->materials[id];
        if (!material->name)
            continue;
        cJSON *entry = cJSON_AddObjectToObject(object, material->name);
        cJSON_AddNumberToObject(entry, "id", (double)id);
        const uint8_t *color = material->color;
        json_add_vector(entry, "color", (TerrainVec3){color[0], color[1], color[2]});
        if (material->is_unbreakable)
            cJSON_AddTrueToObject(entry, "unbreakable");
    }
}

static void add_spawn(cJSON *object, const TerrainSpawn *spawn)
{
    json_add_vector(object, "position", spawn->position);
    json_add_vector(object, "look", spawn->look);
    cJSON_AddNumberToObject(object, "radius", spawn->radius);
    if (spawn->is_planet)
        json_add_vector(object, "center", spawn->center);
}

static cJSON *run_info(Cli *cli)
{
    if (!cli_connect(cli, ROLE_READ))
        return NULL;
    const TerrainInfo *info = terrain_info(cli->client);
    cJSON *result = cJSON_CreateObject();
    cJSON_AddNumberToObject(result, "protocol", info->protocol);
    cJSON_AddStringToObject(result, "version", info->version);
    cJSON_AddStringToObject(result, "role", info->role);
    cJSON_AddNumberToObject(result, "revision", (double)info->revision);
    cJSON_AddStringToObject(result, "epoch", info->epoch);
    cJSON_AddNumberToObject(result, "cell_size", info->cell_size);
    cJSON_AddNumberToObject(result, "max_lod", info->max_lod);
    cJSON_AddNumberToObject(result, "transition_width", info->transition_width);
    if (info->spawn.radius > 0)
        add_spawn(cJSON_AddObjectToObject(result, "spawn"), &info->spawn);
    add_materials(cJSON_AddObjectToObject(result, "materials"), info);
    json_add_counts(cJSON_AddObjectToObject(result, "limits"), info->limits);
    return result;
}

static cJSON *run_stats(Cli *cli)
{
    TerrainCounts *stats =
        cli_connect(cli, ROLE_READ) ? terrain_stats(cli->client, &cli->error) : NULL;
    if (!stats)
        return NULL;
    cJSON *result = cJSON_CreateObject();
    json_add_counts(result, *stats);
    terrain_free(stats);
    return result;
}

const Command info_command = {
    .name = "info", .summary = "Show the world's settings, materials and limits", .run = run_info};

const Command stats_command = {
    .name = "stats", .summary = "Show the daemon's counters", .run = run_stats};
