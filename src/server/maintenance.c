#include "server/maintenance.h"

#include <inttypes.h>

#include "base/log.h"

bool maintenance_restore(const Config *config, const char *backup, Error *error)
{
    WorldSettings settings = config_world_settings(config);
    if (!world_restore(&settings, backup, error))
        return false;
    printf("restored %s into %s\n", backup,
           settings.store.postgres ? "PostgreSQL" : settings.store.folder);
    return true;
}

bool maintenance_copy(const Config *config, bool to_postgres, Error *error)
{
    StoreSettings settings = config_world_settings(config).store;
    CopyReport report;
    if (!settings.postgres)
        return FAIL(error, ERROR_BAD_REQUEST,
                    "--copy-to needs a config with postgres under [store]");
    if (!store_move(&settings, to_postgres, &report, error))
        return false;
    printf("copied %" PRIu64 " edits and %" PRIu64 " bricks to %s, and verified them\n",
           report.edits, report.bricks, to_postgres ? "PostgreSQL" : settings.folder);
    return true;
}

bool maintenance_inspect(const Config *config, StoredWorld *stored, Error *error)
{
    const StoreSettings settings = config_world_settings(config).store;
    const Error *waivable = &config->unless_stored;
    if (!store_inspect(&settings, stored, error))
        return false;
    if (waivable->code == ERROR_NONE)
        return true;
    if (stored->revision == 0) {
        *error = *waivable;
        return false;
    }
    log_write(LOG_WARNING, "the stored world keeps the heights that it was made with, but %s",
              waivable->message);
    return true;
}

bool maintenance_check(const Config *config, Error *error)
{
    StoredWorld stored;
    const bool is_known = maintenance_inspect(config, &stored, error);
    /* A config may be checked where its store is out of reach, as on a build machine. */
    if (!is_known && (error->code != ERROR_UNAVAILABLE || config->unless_stored.code))
        return false;
    config_report(config, stdout);
    if (!is_known)
        log_write(LOG_WARNING, "the stored world was not checked: %s", error->message);
    else if (stored.revision == 0)
        puts("\nstored world: no edits");
    else
        printf("\nstored world: at revision %" PRIu64 ", and it fits\n", stored.revision);
    if (is_known && stored.needs_others_stopped)
        puts("This changes the world's definition, so first stop all of its daemons.");
    return true;
}
