/* Copies a world between any two stores, through the same calls that a daemon uses. The copy is
 * then read back, and its counts and digests are compared with the original's. */
#include <inttypes.h>
#include <stdlib.h>

#include "engine/store/backend.h"
#include "engine/store/checksum.h"

#define TRANSACTION_BYTES (4 * MIB)

/* Counts and digests of what a store holds. They are sums, so the order of a scan does not
 * matter. */
typedef struct Contents {
    uint64_t revision; /* of the last entry so far */
    uint64_t edits, bricks;
    uint64_t records, records_listed; /* undo records, and how many the log says there are */
    uint64_t log_digest, index_digest, data_digest, undo_digest, cutoff_digest;
} Contents;

typedef struct Copier {
    Store *to; /* NULL when the source is only being counted */
    atomic_bool *cancelled;
    Contents contents;
    Transaction transaction;
    Buffer kept; /* of pointers to the bytes that the transaction borrows */
    size_t kept_bytes;
    Error error;
} Copier;

static Bytes keep(Copier *copier, Bytes bytes)
{
    void *copy = bytes.data ? malloc(bytes.size + 1) : NULL;
    if (copy && BUFFER_PUSH(&copier->kept, copy)) {
        copier->kept_bytes += bytes.size;
        return (Bytes){memcpy(copy, bytes.data, bytes.size), bytes.size};
    }
    free(copy);
    if (bytes.data)
        error_no_memory(&copier->error);
    return (Bytes){0};
}

static bool flush(Copier *copier)
{
    Transaction *transaction = &copier->transaction;
    Error *error = &copier->error;
    transaction->revision = copier->contents.revision;
    transaction->index_digest = copier->contents.index_digest;
    transaction->new_places = (int64_t)BUFFER_COUNT(&transaction->bricks, StoredBrick);
    if (transaction->entries.failed || transaction->bricks.failed || transaction->undo.failed)
        error_no_memory(error);
    if (copier->cancelled && atomic_load(copier->cancelled))
        error_set(error, ERROR_CANCELLED, "the copy was cancelled");
    if (error->code == ERROR_NONE && copier->to)
        store_write(copier->to, transaction, error);
    for (size_t i = 0; i < BUFFER_COUNT(&copier->kept, void *); i++)
        free(BUFFER_ITEMS(&copier->kept, void *)[i]);
    buffer_free(&copier->kept);
    copier->kept_bytes = 0;
    transaction_free(transaction);
    return error->code == ERROR_NONE;
}

static bool take_entry(void *context, const LogEntry *entry)
{
    Copier *copier = context;
    if (entry->revision != ++copier->contents.revision)
        return entry_missing(&copier->error);
    copier->contents.edits++;
    copier->contents.log_digest += entry_checksum(entry, entry->revision);
    copier->contents.records_listed += entry_place_count(entry);
    LogEntry copy = {entry->revision,
                     entry->time,
                     keep(copier, entry->id),
                     keep(copier, entry->tag),
                     keep(copier, entry->brushes),
                     keep(copier, entry->volumes),
                     .written = keep(copier, entry->written),
                     .options = keep(copier, entry->options),
                     .pieces = keep(copier, entry->pieces),
                     .totals = keep(copier, entry->totals),
                     .places = keep(copier, entry->places)};
    BUFFER_PUSH(&copier->transaction.entries, copy);
    return copier->kept_bytes < TRANSACTION_BYTES || flush(copier);
}

static bool take_brick(void *context, StoredBrick brick)
{
    Copier *copier = context;
    if (!brick_is_intact(brick)) {
        return FAIL(&copier->error, ERROR_INTERNAL, "a brick of revision %" PRIu64 " is damaged",
                    brick.version.revision);
    }
    copier->contents.bricks++;
    copier->contents.index_digest += brick_version_digest(brick.version);
    copier->contents.data_digest += brick_checksum(brick);
    brick.bytes = keep(copier, brick.bytes);
    BUFFER_PUSH(&copier->transaction.bricks, brick);
    return copier->kept_bytes < TRANSACTION_BYTES || flush(copier);
}

static bool take_record(void *context, StoredBrick record)
{
    Copier *copier = context;
    if (!brick_is_intact(record))
        return undo_damaged(record, &copier->error);
    copier->contents.records++;
    copier->contents.undo_digest += brick_checksum(record);
    record.bytes = keep(copier, record.bytes);
    BUFFER_PUSH(&copier->transaction.undo, record);
    return copier->kept_bytes < TRANSACTION_BYTES || flush(copier);
}

static bool is_whole(const Contents *contents, const StoreHead *head)
{
    return contents->revision == head->revision && contents->records == contents->records_listed &&
           head_agrees(head, contents->index_digest, contents->bricks);
}

static bool take_all(Store *from, Copier *copier, uint64_t pruned, Error *error)
{
    Store *to = copier->to;
    copier->contents.revision = pruned;
    return (!to || to->kind->start_at(to, pruned, error)) &&
           store_scan_log(from, pruned, take_entry, copier, error) &&
           (copier->error.code || store_scan_bricks(from, take_brick, copier, error)) &&
           (copier->error.code || from->kind->scan_all_undo(from, take_record, copier, error));
}

static bool read_all(Store *from, Copier *copier, StoreHead *head, Error *error)
{
    if (!store_pin(from, head, error))
        return false;
    memcpy(copier->transaction.material_used, head->material_used, sizeof head->material_used);
    Error cause = {0};
    if (!take_all(from, copier, head->pruned, &cause))
        copier->error = cause;
    store_unpin(from);
    if (!flush(copier))
        *error = copier->error;
    return !copier->error.code &&
           (is_whole(&copier->contents, head) ||
            FAIL(error, ERROR_INTERNAL,
                 "the store is damaged: edits, undo records or bricks are missing")) &&
           store_merge_cutoffs(from, copier->to, copier->cancelled, &copier->contents.cutoff_digest,
                               error);
}

bool store_copy(Store *from, Store *to, atomic_bool *cancelled, CopyReport *report, Error *error)
{
    Copier original = {.to = to, .cancelled = cancelled};
    Copier copy = {.cancelled = cancelled};
    StoreHead heads[2];
    if (!read_all(from, &original, &heads[0], error) || !read_all(to, &copy, &heads[1], error))
        return false;
    *report = (CopyReport){copy.contents.edits, copy.contents.bricks};
    bool same = memcmp(&original.contents, &copy.contents, sizeof(Contents)) == 0 &&
                memcmp(heads[0].material_used + FIRST_CUSTOM_MATERIAL,
                       heads[1].material_used + FIRST_CUSTOM_MATERIAL,
                       MATERIAL_COUNT - FIRST_CUSTOM_MATERIAL) == 0;
    return same || FAIL(error, ERROR_INTERNAL, "the copy differs from the original");
}
