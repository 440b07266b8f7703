#include "config/config.h"

#include <stdlib.h>
#include <string.h>

#include "config/world.h"

enum {
    MAX_WORLD_NAME = 200
};

static void read_store(StoreConfig *store, Ini *ini)
{
    static const char *const keys[] = {"postgres", "world", NULL};
    Section section = ini_section(ini, "store", keys);
    const char *postgres = section_whole_text(section, "postgres");
    const char *world = section_text(section, "world");
    Error cause;
    if (world && !postgres)
        section_fail(section, "world", "world names a world in PostgreSQL, so it needs postgres");
    if (world && strlen(world) > MAX_WORLD_NAME)
        section_fail(section, "world", "world has %d bytes at most", MAX_WORLD_NAME);
    if (postgres && !store_check_postgres(postgres, &cause))
        section_fail(section, "postgres", "%s", cause.message);
    if (postgres && !server_config_names_edit_token(ini)) {
        section_fail(section, "postgres",
                     "with postgres, set edit_token_file under [server], so that every daemon "
                     "takes the same edit token");
    }
    if (!postgres || !ini_ok(ini))
        return;
    *store = (StoreConfig){strdup(postgres), strdup(world ? world : "default")};
    if (!store->postgres || !store->world)
        error_no_memory(ini->error);
}

bool config_has_file(const Config *config, const char *path)
{
    for (size_t i = 0; i < BUFFER_COUNT(&config->files, char *); i++) {
        if (strcmp(BUFFER_ITEMS(&config->files, char *)[i], path) == 0)
            return true;
    }
    return false;
}

void config_add_file(Config *config, const char *path)
{
    if (config_has_file(config, path))
        return;
    char *copy = strdup(path);
    if (!copy || !BUFFER_PUSH(&config->files, copy)) {
        free(copy);
        config->files.failed = true;
    }
}

bool config_load(Config *config, const Flags *flags, Error *error)
{
    *config = (Config){0};
    if (flags->config)
        config_add_file(config, flags->config);
    Ini ini;
    ini_read(&ini, flags->config, error);
    config->is_empty = ini.entries.size == 0;
    if (server_config_read(&config->server, flags, &ini))
        read_store(&config->store, &ini);
    if (ini_ok(&ini))
        config_read_world(config, &ini);
    if (ini_ok(&ini) && config->files.failed)
        error_no_memory(error);
    ini_free(&ini);
    return error->code == ERROR_NONE;
}

void config_free(Config *config)
{
    server_config_free(&config->server);
    free(config->store.postgres);
    free(config->store.world);
    field_free(&config->world.field);
    definition_free(&config->world.definition);
    for (size_t i = 0; i < BUFFER_COUNT(&config->files, char *); i++)
        free(BUFFER_ITEMS(&config->files, char *)[i]);
    buffer_free(&config->files);
}

WorldSettings config_world_settings(const Config *config)
{
    return (WorldSettings){
        .store = {config->server.data, config->store.postgres, config->store.world,
                  &config->world.definition},
        .field = &config->world.field,
        .transition_width = config->world.transition_width,
        .cache_bytes = config->server.cache_bytes,
        .history_time = (int64_t)(config->server.history_seconds * SECOND),
        .history_bytes = config->server.history_bytes,
        .workers = config->server.workers,
        .simd = config->server.simd,
        .spawn = config->world.spawn,
    };
}
