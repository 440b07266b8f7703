/* terraind's entry point: it loads the config, and runs the mode that the flags ask for. */
#include <stdlib.h>

#include "base/log.h"
#include "server/command_line.h"
#include "server/maintenance.h"
#include "server/server.h"

/* jemalloc's settings. Any thread may fill the cache, so all threads share one arena. With an arena
 * each, memory that one thread freed could not serve another, and the process would grow to several
 * times the cache's budget. Free pages are kept for a minute, since the cache reuses them. */
const char *malloc_conf = "narenas:1,dirty_decay_ms:60000";

static bool serve(const CommandLine *line, Config *config, Error *error)
{
    const bool watches = line->mode == RUN_WATCH;
    if (watches && config->store.postgres) {
        return FAIL(error, ERROR_BAD_REQUEST,
                    "--watch cannot reload a world in PostgreSQL, which other daemons may share; "
                    "design the world without [store]");
    }
    if (config->unless_stored.code && !maintenance_inspect(config, &(StoredWorld){0}, error))
        return false;
    Server *server = server_open(config, error);
    const bool ok = server && (!watches || server_watch(server, config, &line->flags, error)) &&
                    server_run(server, error);
    if (server)
        server_close(server);
    log_report_floods(true);
    return ok;
}

static bool run(const CommandLine *line, Config *config, Error *error)
{
    switch (line->mode) {
    case RUN_CHECK:
        return maintenance_check(config, error);
    case RUN_RESTORE:
        return maintenance_restore(config, line->backup, error);
    case RUN_COPY_TO_POSTGRES:
    case RUN_COPY_TO_SQLITE:
        return maintenance_copy(config, line->mode == RUN_COPY_TO_POSTGRES, error);
    default:
        return serve(line, config, error);
    }
}

int main(int argc, char **argv)
{
    CommandLine line = command_line_parse(argc, argv);
    Config config;
    Error error;
    bool ok = config_load(&config, &line.flags, &error) && run(&line, &config, &error);
    if (!ok)
        log_write(LOG_ERROR, "%s", error.message);
    config_free(&config);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
