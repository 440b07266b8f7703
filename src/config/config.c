#include "config/config.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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

static void read_server(ServerConfig *server, Ini *ini)
{
    static const char *const keys[] = {"listen", "data", "workers", "cache", "simd", NULL};
    static const char *const simd_choices[] = {"auto", "off", NULL};
    Section section = ini_section(ini, "server", keys);

    Error cause;
    const char *listen = section_text(section, "listen");
    if (!text_address(listen ? listen : "127.0.0.1:7373", &server->listen, &cause))
        section_fail(section, "listen", "listen: %s", cause.message);
    server->data = section_path(section, "data");

    int64_t workers = core_count();
    section_integer(section, "workers", 1, MAX_WORKERS, &workers);
    server->workers = (int)workers;
    server->cache_bytes = 256 * MIB;
    section_bytes(section, "cache", MIB, &server->cache_bytes);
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

bool config_load(Config *config, const Flags *flags, Error *error)
{
    static const char *const sections[] = {"server",    "world",      "noise", "plane",
                                           "heightmap", "shape.NAME", NULL};
    *config = (Config){0};
    Ini ini;
    ini_read(&ini, flags->config, error);
    ini_allow_sections(&ini, sections);
    read_server(&config->server, &ini);
    if (ini_ok(&ini) && apply_flags(&config->server, flags, error))
        config_read_world(&config->world, &ini, config->server.simd);
    ini_free(&ini);
    return error->code == ERROR_NONE;
}

void config_free(Config *config)
{
    free(config->server.data);
    field_free(&config->world.field);
}
