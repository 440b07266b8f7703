/* Writes transactions to a PostgreSQL store, with optimistic concurrency. terraind.append_2(), in
 * migration.sql, checks for conflicts and assigns the revisions. */
#include "engine/store/checksum.h"
#include "engine/store/postgres/postgres.h"

#define CLAIM_POLL (10 * MILLISECOND)

enum {
    MUST_REDRAFT = -1,
    MUST_WAIT = -2,
};

static Bytes place_bytes(const ChunkKey *place)
{
    return (Bytes){place, sizeof *place};
}

static Bytes not_null(Bytes bytes)
{
    return bytes.data ? bytes : (Bytes){"", 0};
}

/* Daemons that started together try to delete the same rows, so locked rows are skipped. */
static const char delete_bricks[] =
    "DELETE FROM terraind.bricks WHERE " CHECK_HISTORY " AND ctid = ANY (ARRAY("
    "    SELECT found.ctid FROM unnest($6::bytea[], $7::bigint[]) AS old(at, number), LATERAL ("
    "        SELECT ctid FROM terraind.bricks WHERE world = $1 AND place = at"
    "        AND revision = number FOR UPDATE SKIP LOCKED) AS found))";

static const char delete_tombstones[] = "SELECT terraind.purge($1, $2, $3, $4, $5, $6, $7)";

static void add_version(Buffer *places, Buffer *revisions, const BrickVersion *version)
{
    array_add(places, place_bytes(&version->place));
    array_add_number(revisions, (int64_t)version->revision);
}

/* Deletes either the tombstones or the bricks among the obsolete items. */
static bool delete_items(Postgres *store, const Buffer *obsolete, bool tombstones, Error *error)
{
    PgStatement statement =
        pg_session_statement(store, tombstones ? delete_tombstones : delete_bricks);
    Buffer *places = statement_blobs(&statement);
    Buffer *revisions = statement_numbers(&statement);
    bool has_any = false;
    for (size_t i = 0; i < BUFFER_COUNT(obsolete, IndexItem); i++) {
        const IndexItem *item = &BUFFER_ITEMS(obsolete, IndexItem)[i];
        if (item->is_tombstone == tombstones) {
            add_version(places, revisions, &item->version);
            has_any = true;
        }
    }
    if (has_any)
        return pg_session_run(store, &statement, NULL, NULL, error);
    statement_free(&statement);
    return true;
}

static void add_tombstones(PgStatement *statement, const Buffer *tombstones)
{
    Buffer *places = statement_blobs(statement);
    Buffer *revisions = statement_numbers(statement);
    for (size_t i = 0; i < BUFFER_COUNT(tombstones, BrickVersion); i++)
        add_version(places, revisions, &BUFFER_ITEMS(tombstones, BrickVersion)[i]);
}

static void add_entries(PgStatement *statement, const Buffer *entries)
{
    Buffer *times = statement_numbers(statement);
    Buffer *blobs[10];
    for (size_t column = 0; column < COUNT_OF(blobs); column++)
        blobs[column] = statement_blobs(statement);
    Buffer *checksums = statement_numbers(statement);
    for (size_t i = 0; i < BUFFER_COUNT(entries, LogEntry); i++) {
        const LogEntry *entry = &BUFFER_ITEMS(entries, LogEntry)[i];
        const Bytes values[] = {entry->id,
                                entry->tag,
                                entry->brushes,
                                entry->volumes,
                                not_null(entry->written),
                                not_null(entry->changes),
                                entry->options,
                                entry->pieces,
                                entry->totals,
                                entry->places};
        array_add_number(times, entry->time);
        for (size_t column = 0; column < COUNT_OF(blobs); column++)
            array_add(blobs[column], values[column]);
        array_add_number(checksums, (int64_t)postgres_checksum(entry));
    }
}

static void add_bricks(PgStatement *statement, const Buffer *bricks)
{
    Buffer *places = statement_blobs(statement);
    Buffer *revisions = statement_numbers(statement);
    Buffer *data = statement_blobs(statement);
    for (size_t i = 0; i < BUFFER_COUNT(bricks, StoredBrick); i++) {
        const StoredBrick *brick = &BUFFER_ITEMS(bricks, StoredBrick)[i];
        add_version(places, revisions, &brick->version);
        array_add(data, brick->bytes);
        size_t size = brick->bytes.size;
        if (!data->failed)
            brick_change_revision(data->data + data->size - size, size, brick->version, 0);
    }
}

static uint64_t base_of(const Transaction *transaction)
{
    return transaction->revision - BUFFER_COUNT(&transaction->entries, LogEntry);
}

static PgStatement statement_for(Postgres *store, const Transaction *transaction, bool is_retry)
{
    PgStatement statement = pg_session_statement(
        store, "SELECT terraind.append_2($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13,"
               "    $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28,"
               "    $29, $30, $31, $32), " HAS_STANDBY " FROM " COMMIT_DURABLY);
    statement_number(&statement, store->shared->daemon);
    statement_number(&statement, is_retry);
    statement_number(&statement, transaction->claim_time / MILLISECOND);
    statement_number(&statement, (int64_t)base_of(transaction));
    Buffer *reads = statement_blobs(&statement);
    for (size_t i = 0; i < BUFFER_COUNT(&transaction->reads, ChunkKey); i++)
        array_add(reads, place_bytes(&BUFFER_ITEMS(&transaction->reads, ChunkKey)[i]));
    add_entries(&statement, &transaction->entries);
    add_bricks(&statement, &transaction->bricks);
    add_bricks(&statement, &transaction->undo);
    add_tombstones(&statement, &transaction->tombstones);
    statement_number(&statement, transaction->new_places);
    Buffer *materials = statement_numbers(&statement);
    for (int id = FIRST_CUSTOM_MATERIAL; id < MATERIAL_COUNT; id++) {
        if (transaction->material_used[id])
            array_add_number(materials, id);
    }
    return statement;
}

typedef struct Answer {
    int64_t head; /* the revision that the edits follow, or MUST_REDRAFT or MUST_WAIT */
    bool has_standby;
} Answer;

static bool take_answer(void *context, const Row *row)
{
    *(Answer *)context = (Answer){row_number(row, 0), row_number(row, 1)};
    return false;
}

static bool append(Postgres *store, const Transaction *transaction, Answer *answer, Error *error)
{
    for (bool is_retry = transaction->is_retry;; is_retry = true) {
        PgStatement statement = statement_for(store, transaction, is_retry);
        if (!pg_session_run(store, &statement, take_answer, answer, error)) {
            if (store->link.was_sent && !store->link.connection)
                error->code = ERROR_IN_DOUBT;
            return false;
        }
        if (answer->head != MUST_WAIT || clock_now() > transaction->deadline)
            return true;
        /* The daemon that holds the claim sends a notification when its edits are written. */
        pg_link_pause(&store->link, CLAIM_POLL);
    }
}

bool postgres_write(Store *base, Transaction *transaction, Error *error)
{
    Postgres *store = (Postgres *)base;
    Answer answer = {0};
    if (transaction->obsolete.size > 0 &&
        (!delete_items(store, &transaction->obsolete, false, error) ||
         !delete_items(store, &transaction->obsolete, true, error)))
        return false;
    /* Only a copy writes anything else without entries. */
    if (transaction->entries.size == 0 && base->is_serving)
        return true;
    if (!append(store, transaction, &answer, error))
        return false;
    if (answer.head == MUST_REDRAFT || answer.head == MUST_WAIT)
        return FAIL(error, ERROR_CONFLICT, "other daemons keep changing the same ground");

    transaction->shift = (uint64_t)answer.head - base_of(transaction);
    size_t count = BUFFER_COUNT(&transaction->entries, LogEntry);
    if (count == 0)
        return true;
    store->durable = transaction->revision + transaction->shift;
    pg_session_advance(
        store, store->durable,
        postgres_checksum(&BUFFER_ITEMS(&transaction->entries, LogEntry)[count - 1]));
    if (answer.has_standby)
        durability_announce(store, store->durable);
    return true;
}
