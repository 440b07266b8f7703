#include "config/server.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "base/util.h"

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
                                          "signing_key_file",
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
    server->signing_key_file = section_path(section, "signing_key_file");
    server->signing_key_given = server->signing_key_file != NULL;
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
    if (ini_ok(ini))
        log_set_level((LogLevel)level);
    read_access(server, section);
    int simd_off = 0;
    section_choice(section, "simd", simd_choices, &simd_off);
    server->simd = simd_off ? SIMD_OFF : simd_detect();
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
    if (!server->signing_key_file)
        server->signing_key_file = text_format("%s/signing.key", server->data);
    return server->signing_key_file || error_no_memory(error);
}

bool server_config_read(ServerConfig *server, const Flags *flags, Ini *ini)
{
    static const char *const sections[] = {"server",     "store",     "world",  "noise",
                                           "plane",      "heightmap", "recipe", "material.NAME",
                                           "shape.NAME", NULL};
    *server = (ServerConfig){0};
    ini_allow_sections(ini, sections);
    read_server(server, ini);
    return ini_ok(ini) && apply_flags(server, flags, ini->error) &&
           name_token_files(server, ini->error);
}

bool server_config_load(ServerConfig *server, const Flags *flags, Error *error)
{
    Ini ini;
    ini_read(&ini, flags->config, error);
    bool ok = server_config_read(server, flags, &ini);
    ini_free(&ini);
    return ok;
}

void server_config_free(ServerConfig *server)
{
    free(server->data);
    free(server->signing_key_file);
    free(server->allowed_hosts);
    free(server->allowed_origins);
    for (Role role = 0; role < ROLE_COUNT; role++)
        free(server->token_files[role]);
}

bool server_config_names_edit_token(Ini *ini)
{
    return section_whole_text(ini_section(ini, "server", server_keys), "edit_token_file") != NULL;
}
