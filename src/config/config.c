#include "config/config.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"

enum {
    MAX_WORLD_NAME = 200
};

static const char *const server_keys[] = {"listen",
                                          "data",
                                          "workers",
                                          "cache",
                                          "history",
                                          "history_memory",
                                          "client_memory",
                                          "timeout",
                                          "log",
                                          "simd",
                                          "anonymous",
                                          "view_token_file",
                                          "read_token_file",
                                          "edit_token_file",
                                          "allowed_hosts",
                                          "allowed_origins",
                                          NULL};

static int core_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

static char *default_data_folder(const char *file, Error *error)
{
    const char *data_home = getenv("XDG_DATA_HOME");
    const char *home = getenv("HOME");
    char *folder;
    if (file) {
        const char *extension = strrchr(file, '.');
        bool is_ini = extension && strcasecmp(extension, ".ini") == 0;
        folder = text_format("%.*s.data", (int)(is_ini ? extension - file : INT16_MAX), file);
    } else if (data_home && data_home[0] == '/') {
        folder = text_format("%s/terraind", data_home);
    } else if (home && home[0]) {
        folder = text_format("%s/.local/share/terraind", home);
    } else {
        error_set(error, ERROR_BAD_REQUEST, "HOME is not set, so name a data folder with --data");
        return NULL;
    }
    if (!folder)
        error_no_memory(error);
    return folder;
}

static char *copy_of(Section section, const char *key)
{
    const char *text = section_text(section, key);
    char *copy = text ? strdup(text) : NULL;
    if (text && !copy)
        error_no_memory(section.ini->error);
    return copy;
}

static void read_access(ServerConfig *server, Section section)
{
    static const char *const anonymous_roles[] = {"none", "view", "read", NULL};
    int anonymous = ROLE_NONE;
    server->anonymous_given = section_choice(section, "anonymous", anonymous_roles, &anonymous);
    server->anonymous = (Role)anonymous;
    server->token_files[ROLE_VIEW] = section_path(section, "view_token_file");
    server->token_files[ROLE_READ] = section_path(section, "read_token_file");
    server->token_files[ROLE_EDIT] = section_path(section, "edit_token_file");
    server->allowed_hosts = copy_of(section, "allowed_hosts");
    server->allowed_origins = copy_of(section, "allowed_origins");
    const char *origins = server->allowed_origins;
    if (origins && !strstr(origins, "://") && strcmp(origins, "*") != 0)
        section_fail(section, "allowed_origins",
                     "an origin has a scheme, as in https://example.org");
}

static void read_budgets(ServerConfig *server, Section section)
{
    server->cache_bytes = 256 * MIB;
    section_bytes(section, "cache", MIB, &server->cache_bytes);
    server->history_seconds = 30;
    section_number(section, "history", (Range){1, 86400}, &server->history_seconds);
    server->history_bytes = 128 * MIB;
    section_bytes(section, "history_memory", MIB, &server->history_bytes);
    server->client_bytes = 1024 * MIB;
    section_bytes(section, "client_memory", 256 * MIB, &server->client_bytes);
    server->timeout_seconds = 60;
    section_number(section, "timeout", (Range){1, 86400}, &server->timeout_seconds);
}

static void read_server(ServerConfig *server, Ini *ini)
{
    static const char *const simd_choices[] = {"auto", "off", NULL};
    Section section = ini_section(ini, "server", server_keys);

    Error cause;
    const char *listen = section_text(section, "listen");
    if (!text_address(listen ? listen : "127.0.0.1:7373", &server->listen, &cause))
        section_fail(section, "listen", "listen: %s", cause.message);
    server->data = section_path(section, "data");

    int64_t workers = core_count();
    section_integer(section, "workers", 1, MAX_WORKERS, &workers);
    server->workers = (int)workers;
    read_budgets(server, section);
    int level = LOG_INFO;
    section_choice(section, "log", log_level_names, &level);
    log_set_level((LogLevel)level);
    read_access(server, section);
    int simd_off = 0;
    section_choice(section, "simd", simd_choices, &simd_off);
    server->simd = simd_off ? SIMD_OFF : simd_detect();
}

void config_read_store(StoreConfig *store, Ini *ini)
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
    if (postgres &&
        !section_whole_text(ini_section(ini, "server", server_keys), "edit_token_file")) {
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

static bool apply_flags(ServerConfig *server, const Flags *flags, Error *error)
{
    int64_t workers = server->workers;
    if (flags->listen && !text_address(flags->listen, &server->listen, error)) {
        error_prefix(error, "--listen: ");
        return false;
    }
    if (flags->workers && !text_integer(flags->workers, 1, MAX_WORKERS, &workers, error)) {
        error_prefix(error, "--workers: ");
        return false;
    }
    server->workers = (int)workers;
    if (flags->data) {
        free(server->data);
        server->data = strdup(flags->data);
        return server->data || error_no_memory(error);
    }
    if (!server->data)
        server->data = default_data_folder(flags->config, error);
    return server->data != NULL;
}

static bool name_token_files(ServerConfig *server, Error *error)
{
    for (Role role = ROLE_VIEW; role < ROLE_COUNT; role++) {
        char **file = &server->token_files[role];
        *file = *file ? *file : text_format("%s/%s.token", server->data, role_names[role]);
        if (!*file)
            return error_no_memory(error);
    }
    return true;
}

bool config_begin(Config *config, const Flags *flags, Ini *ini, Error *error)
{
    static const char *const sections[] = {"server",        "store",      "world",
                                           "noise",         "plane",      "heightmap",
                                           "material.NAME", "shape.NAME", NULL};
    *config = (Config){0};
    ini_read(ini, flags->config, error);
    ini_allow_sections(ini, sections);
    read_server(&config->server, ini);
    return ini_ok(ini) && apply_flags(&config->server, flags, error) &&
           name_token_files(&config->server, error);
}

bool config_load_server(Config *config, const Flags *flags, Error *error)
{
    Ini ini;
    bool ok = config_begin(config, flags, &ini, error);
    ini_free(&ini);
    return ok;
}

void config_free(Config *config)
{
    free(config->server.data);
    free(config->server.allowed_hosts);
    free(config->server.allowed_origins);
    for (Role role = 0; role < ROLE_COUNT; role++)
        free(config->server.token_files[role]);
    free(config->store.postgres);
    free(config->store.world);
    field_free(&config->world.field);
    definition_free(&config->world.definition);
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
    };
}
