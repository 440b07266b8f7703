/* Finds a world in the database or makes it, and checks it against the config's definition. */
#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "base/log.h"
#include "base/text.h"
#include "engine/store/postgres/postgres.h"
#include "engine/store/postgres/schema.h"

static void append_text(Buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text) + 1);
}

/* Encodes each material's name in order of id, and then each setting's key, label and value. The
 * fingerprint hashes this encoding without the labels, which change when a shape is renamed. */
static Buffer definition_encode(const Definition *definition, bool with_labels)
{
    Buffer out = {0};
    for (int id = 0; id < MATERIAL_COUNT; id++)
        append_text(&out, definition->materials.by_id[id].name);
    for (size_t i = 0; i < definition_size(definition); i++) {
        const Setting *setting = &BUFFER_ITEMS(&definition->settings, Setting)[i];
        append_text(&out, setting->key);
        append_text(&out, with_labels ? setting->label : "");
        append_text(&out, setting->value);
    }
    return out;
}

static void take_text(Bytes *rest, char *text, size_t room)
{
    size_t size = strnlen(rest->data, rest->size);
    snprintf(text, room, "%.*s", (int)size, (const char *)rest->data);
    size = MIN(size + 1, rest->size);
    *rest = (Bytes){(const char *)rest->data + size, rest->size - size};
}

typedef struct WorldRow {
    int64_t world, fingerprint, revision;
    char epoch[EPOCH_SIZE];
    Definition definition;
} WorldRow;

static bool take_world(void *context, const Row *row)
{
    WorldRow *found = context;
    Definition *definition = &found->definition;
    found->world = row_number(row, 0);
    found->fingerprint = row_number(row, 1);
    found->revision = row_number(row, 2);
    take_text((Bytes[]){row_bytes(row, 3)}, found->epoch, sizeof found->epoch);
    Bytes rest = row_bytes(row, 4);
    for (int id = 0; id < MATERIAL_COUNT; id++)
        take_text(&rest, definition->materials.by_id[id].name, MATERIAL_NAME_MAX + 1);
    for (definition->settings.size = 0; rest.size > 0;) {
        Setting setting = {0};
        take_text(&rest, setting.key, sizeof setting.key);
        take_text(&rest, setting.label, sizeof setting.label);
        take_text(&rest, setting.value, sizeof setting.value);
        BUFFER_PUSH(&definition->settings, setting);
    }
    materials_read_used(row_bytes(row, 5).data, definition->material_used);
    return false;
}

static bool find_world(Postgres *store, const char *name, WorldRow *found, Error *error)
{
    PgStatement statement = {
        .text = "SELECT id, fingerprint, revision, epoch, definition, " MATERIALS_USED
                " FROM terraind.worlds JOIN terraind.heads ON world = id"
                " WHERE name = $1 OR id = $2"};
    statement_text(&statement, name);
    statement_number(&statement, found->world);
    return pg_session_run_once(store, &statement, take_world, found, error) &&
           (!found->definition.settings.failed || error_no_memory(error));
}

static void add_definition(PgStatement *statement, const Postgres *store)
{
    statement->values[statement->count++] = definition_encode(store->store.definition, true);
    statement_number(statement, store->shared->fingerprint);
}

/* If another daemon makes the world first, this function finds that one instead. */
static bool make_world(Postgres *store, const char *name, WorldRow *found, Error *error)
{
    PgStatement statement = {
        .text = "WITH made AS (INSERT INTO terraind.worlds (definition, fingerprint, name)"
                "    VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING id) "
                "INSERT INTO terraind.heads (world) SELECT id FROM made RETURNING world"};
    add_definition(&statement, store);
    statement_text(&statement, name);
    if (!pg_session_run_once(store, &statement, take_number, &found->world, error))
        return false;
    if (name && found->world)
        log_write(LOG_INFO, "made the world %s in PostgreSQL", text_quote_string(name).text);
    return find_world(store, name, found, error);
}

static bool check_edits_are_kept(const Postgres *store, const WorldRow *found, Error *error)
{
    return found->revision == 0 ||
           definition_keeps_edits(&found->definition, store->store.definition, error) ||
           definition_refuse("name another [store] world", error);
}

/* Stores the config's definition, unless another daemon has the world open. */
static bool adopt_definition(Postgres *store, const WorldRow *found, Error *error)
{
    const Definition *wanted = store->store.definition;
    bool same_ground = definition_same_ground(&found->definition, wanted, error);
    if (!check_edits_are_kept(store, found, error))
        return false;
    PgStatement statement = {
        .text = "UPDATE terraind.worlds SET definition = $1, fingerprint = $2,"
                "    epoch = CASE WHEN $5::bigint > 0 THEN epoch ELSE terraind.new_epoch() END "
                "WHERE id = $3 AND (SELECT revision FROM terraind.heads WHERE world = $3) = $4"
                "    AND pg_try_advisory_xact_lock(" LOCK_CLASS ", id::int)"};
    add_definition(&statement, store);
    statement_number(&statement, found->world);
    statement_number(&statement, found->revision);
    statement_number(&statement, same_ground);
    return pg_session_run_once(store, &statement, NULL, NULL, error);
}

static bool check_agreement(const Postgres *store, const WorldRow *found, Error *error)
{
    const Definition *wanted = store->store.definition;
    if (found->fingerprint == store->shared->fingerprint)
        return true;
    if (definition_same_ground(&found->definition, wanted, error) &&
        definition_same_materials(&found->definition, wanted, error))
        return FAIL(error, ERROR_INTERNAL, "the store is damaged: its definition is not whole");
    return definition_refuse("first stop the world's other daemons", error);
}

/* Starts a new epoch if the database lost edits while this daemon was stopped. */
static bool check_landmark(Postgres *store, WorldRow *found, Error *error)
{
    Landmark *ours = &store->shared->landmark;
    if (!folder_read_landmark(store->store.folder, ours) || ours->revision == 0)
        return true;
    if (strcmp(ours->epoch, found->epoch) == 0) {
        PgStatement statement = pg_session_statement(store, "SELECT " CHECK_HISTORY);
        if (pg_session_run_once(store, &statement, NULL, NULL, error))
            return true;
        if (strcmp(store->link.state, "TD002") != 0)
            return false;
        if (!pg_session_start_new_epoch(store))
            return pg_session_failed(store, error);
    }
    log_write(LOG_WARNING,
              "this daemon last served revision %" PRIu64 " of another history than the database "
              "has; it goes on from that one's revision %" PRId64,
              ours->revision, found->revision);
    return find_world(store, NULL, found, error);
}

static bool open_world(Postgres *store, const char *name, WorldRow *found, Error *error)
{
    PgShared *shared = store->shared;
    if (!pg_link_run_script(&store->link, schema_sql))
        return pg_session_failed(store, error);
    if (!pg_check_schema_format(store, error) || !find_world(store, name, found, error) ||
        (!found->world && !make_world(store, name, found, error)) ||
        !pg_read_world_format(store, found->world, error))
        return false;
    if (found->fingerprint != shared->fingerprint && !adopt_definition(store, found, error))
        return false;
    /* Once this daemon has joined the world, no other can change the definition. */
    shared->world = found->world;
    return (pg_session_join(store) || pg_session_failed(store, error)) &&
           find_world(store, NULL, found, error) && check_agreement(store, found, error) &&
           (!name || check_landmark(store, found, error));
}

bool pg_world_open(Postgres *store, const char *name, Error *error)
{
    PgShared *shared = store->shared;
    Buffer bare = definition_encode(store->store.definition, false);
    shared->fingerprint = (int64_t)XXH3_64bits(bare.data, bare.size);
    WorldRow found = {0};
    bool ok = (!bare.failed || error_no_memory(error)) && open_world(store, name, &found, error);
    shared->landmark = (Landmark){0};
    memcpy(shared->landmark.epoch, found.epoch, sizeof found.epoch);
    definition_free(&found.definition);
    buffer_free(&bare);
    return ok;
}

bool pg_world_inspect(Postgres *store, const char *name, StoredWorld *stored, Error *error)
{
    int64_t has_schema = 0;
    PgStatement statement = {.text = "SELECT count(*) FROM pg_tables"
                                     " WHERE schemaname = 'terraind' AND tablename = 'format'"};
    WorldRow found = {0};
    bool ok = pg_session_run_once(store, &statement, take_number, &has_schema, error) &&
              (!has_schema ||
               (pg_check_schema_format(store, error) && find_world(store, name, &found, error) &&
                pg_read_world_format(store, found.world, error) &&
                check_edits_are_kept(store, &found, error)));
    const Definition *wanted = store->store.definition;
    Error difference;
    stored->revision = (uint64_t)found.revision;
    stored->needs_others_stopped =
        found.world && !(definition_same_ground(&found.definition, wanted, &difference) &&
                         definition_same_materials(&found.definition, wanted, &difference));
    definition_free(&found.definition);
    return ok;
}
