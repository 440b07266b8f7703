/* Opens, closes and stages PostgreSQL stores. */
#include <stdlib.h>
#include <sys/random.h>

#include "base/log.h"
#include "base/text.h"
#include "engine/store/postgres/postgres.h"

/* An edit may first have to wait for another call, and both must fit into STORE_WAIT_MS. */
#define TIMEOUT (STORE_WAIT_MS * MILLISECOND / 2)

static void postgres_close(Store *base)
{
    Postgres *store = (Postgres *)base;
    pg_link_free(&store->link);
    buffer_free(&store->brick);
    if (store->is_writer)
        free(store->shared);
    free(store);
}

static bool draw_random_keys(Postgres *store, Error *error)
{
    return (getentropy(&store->shared->daemon, sizeof store->shared->daemon) == 0 &&
            getentropy(&store->session_key, sizeof store->session_key) == 0) ||
           FAIL(error, ERROR_INTERNAL, "the system gives no random numbers");
}

static Postgres *open_writer(DataFolder *folder, const StoreSettings *settings, const char *name,
                             Error *error)
{
    Postgres *store = malloc(sizeof *store);
    PgShared *shared = malloc(sizeof *shared);
    if (!store || !shared) {
        free(store);
        free(shared);
        error_no_memory(error);
        return NULL;
    }
    *shared = (PgShared){.name = settings->world, .lock = PTHREAD_MUTEX_INITIALIZER};
    *store = (Postgres){{&postgres_kind, folder, .definition = settings->definition},
                        {settings->postgres, .timeout = TIMEOUT},
                        shared,
                        .is_writer = true};
    if (draw_random_keys(store, error) &&
        (pg_session_begin(store) || pg_session_failed(store, error)) &&
        pg_world_open(store, name, error))
        return store;
    error_prefix(error, "cannot open the world %s: ", text_quote_string(settings->world).text);
    postgres_close(&store->store);
    return NULL;
}

Store *postgres_open(DataFolder *folder, const StoreSettings *settings, Error *error)
{
    return (Store *)open_writer(folder, settings, settings->world, error);
}

bool postgres_inspect(const StoreSettings *settings, StoredWorld *stored, Error *error)
{
    Postgres store = {.store.definition = settings->definition,
                      .link = {settings->postgres, .timeout = TIMEOUT}};
    bool ok = (pg_session_begin(&store) || pg_session_failed(&store, error)) &&
              pg_world_inspect(&store, settings->world, stored, error);
    pg_link_free(&store.link);
    if (!ok)
        error_prefix(error, "cannot open the world %s: ", text_quote_string(settings->world).text);
    return ok;
}

/* A reader connects when it is first used. */
static Store *postgres_open_reader(Store *base, Error *error)
{
    Postgres *writer = (Postgres *)base;
    Postgres *reader = malloc(sizeof *reader);
    if (!reader) {
        error_no_memory(error);
        return NULL;
    }
    *reader = (Postgres){{&postgres_kind, base->folder, base->definition, .is_serving = true},
                         {writer->link.address, .timeout = TIMEOUT},
                         .shared = writer->shared};
    return &reader->store;
}

static Store *postgres_open_revoker(Store *writer, Error *error)
{
    Store *revoker = postgres_open_reader(writer, error);
    if (revoker)
        ((Postgres *)revoker)->is_revoker = true;
    return revoker;
}

static int postgres_wake_descriptor(Store *base)
{
    return PQsocket(((Postgres *)base)->link.connection);
}

static bool postgres_is_notified(Store *base)
{
    Postgres *store = (Postgres *)base;
    bool had_connection = store->link.connection != NULL;
    bool is_notified = pg_link_is_up(&store->link) != had_connection || store->link.is_notified;
    store->link.is_notified = false;
    return is_notified;
}

static bool postgres_has_diverged(const Store *base)
{
    return ((const Postgres *)base)->shared->has_diverged;
}

const StoreKind postgres_kind = {
    .open_reader = postgres_open_reader,
    .open_revoker = postgres_open_revoker,
    .open_pruner = postgres_open_reader,
    .close = postgres_close,
    .pin = postgres_pin,
    .unpin = postgres_unpin,
    .write = postgres_write,
    .scan_index = postgres_scan_index,
    .scan_bricks = postgres_scan_bricks,
    .read_brick = postgres_read_brick,
    .find_edit = postgres_find_edit,
    .scan_log = postgres_scan_log,
    .read_pruned = postgres_read_pruned,
    .scan_undo = postgres_scan_undo,
    .scan_all_undo = postgres_scan_all_undo,
    .scan_cutoffs = postgres_scan_cutoffs,
    .write_cutoffs = postgres_write_cutoffs,
    .prune = postgres_prune,
    .start_at = postgres_start_at,
    .migrate = postgres_migrate,
    .confirm_pinned = postgres_confirm_pinned,
    .wake_descriptor = postgres_wake_descriptor,
    .is_notified = postgres_is_notified,
    .has_diverged = postgres_has_diverged,
};

bool postgres_exclude_others(Store *base, Error *error)
{
    Postgres *store = (Postgres *)base;
    int64_t running = 0;
    PgStatement statement = {.text =
                                 "SELECT count(*) FROM terraind.worlds WHERE CASE WHEN name = $1"
                                 "    THEN NOT pg_try_advisory_lock(" LOCK_CLASS ", id::int) END"};
    statement_text(&statement, store->shared->name);
    return pg_session_run(store, &statement, take_number, &running, error) &&
           (running == 0 ||
            FAIL(error, ERROR_CONFLICT, "a daemon has the world %s open; stop them all first",
                 text_quote_string(store->shared->name).text));
}

Store *postgres_stage(DataFolder *folder, const StoreSettings *settings, Error *error)
{
    /* Deletes the staged worlds that failed copies have left behind. */
    static const char delete_abandoned[] =
        "WITH gone AS (DELETE FROM terraind.worlds WHERE CASE WHEN name IS NULL AND id <> $1"
        "        THEN pg_try_advisory_xact_lock(" LOCK_CLASS ", id::int) END RETURNING id),"
        "    edits AS (DELETE FROM terraind.edits WHERE world IN (TABLE gone)),"
        "    undo AS (DELETE FROM terraind.undo WHERE world IN (TABLE gone)),"
        "    bricks AS (DELETE FROM terraind.bricks WHERE world IN (TABLE gone)) "
        "DELETE FROM terraind.heads WHERE world IN (TABLE gone)";
    Postgres *store = open_writer(folder, settings, NULL, error);
    if (!store)
        return NULL;
    store->link.timeout = BULK_TIMEOUT;
    PgStatement statement = {.text = delete_abandoned};
    statement_number(&statement, store->shared->world);
    if (postgres_exclude_others(&store->store, error) && store_migrate(&store->store, error) &&
        pg_session_run(store, &statement, NULL, NULL, error))
        return &store->store;
    statement_free(&statement);
    postgres_close(&store->store);
    return NULL;
}

static bool report_kept(void *context, const Row *row)
{
    (void)context;
    Bytes name = row_bytes(row, 0);
    log_write(LOG_INFO, "the world that was there is kept as %s",
              text_quote(name.data, name.size).text);
    return false;
}

bool postgres_install(Store *staged, Error *error)
{
    /* The replaced world gets a new epoch, so that a disconnected daemon cannot resume it. */
    Postgres *store = (Postgres *)staged;
    PgStatement set_aside = {.text = "UPDATE terraind.worlds SET name = name || '.replaced-' || id,"
                                     "    epoch = DEFAULT WHERE name = $1 RETURNING name"};
    PgStatement name = {.text = "UPDATE terraind.worlds SET name = $1 WHERE id = $2"};
    statement_text(&set_aside, store->shared->name);
    statement_text(&name, store->shared->name);
    statement_number(&name, store->shared->world);
    PgLink *link = &store->link;
    bool ok =
        postgres_exclude_others(staged, error) && pg_inherit_cutoffs(store, error) &&
        ((pg_link_run_script(link, "BEGIN") && pg_link_run(link, &set_aside, report_kept, NULL) &&
          pg_link_run(link, &name, NULL, NULL) && pg_link_run_script(link, "COMMIT")) ||
         pg_session_failed(store, error));
    statement_free(&set_aside);
    statement_free(&name);
    return ok;
}
