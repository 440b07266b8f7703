/* Copies a world between any two stores, through the calls that a daemon uses. */
#include <inttypes.h>
#include <stdlib.h>

#include "engine/store/backend.h"
#include "engine/store/checksum.h"

#define TRANSACTION_BYTES (4 * MIB)

/* What a store holds, summed in an order that does not matter. */
typedef struct Contents {
    uint64_t edits, bricks;
    uint64_t log_digest, index_digest, data_digest;
} Contents;

typedef struct Copying {
    Store *to; /* NULL only to count */
    atomic_bool *cancelled;
    Contents contents;
    Transaction transaction;
    Buffer kept; /* of pointers: the bytes that the commit borrows */
    size_t kept_bytes;
    Error error;
} Copying;

static Bytes keep(Copying *copying, Bytes bytes)
{
    void *copy = bytes.data ? malloc(bytes.size + 1) : NULL;
    if (copy && BUFFER_PUSH(&copying->kept, copy)) {
        copying->kept_bytes += bytes.size;
        return (Bytes){memcpy(copy, bytes.data, bytes.size), bytes.size};
    }
    free(copy);
    if (bytes.data)
        error_no_memory(&copying->error);
    return (Bytes){0};
}

static bool flush(Copying *copying)
{
    Transaction *transaction = &copying->transaction;
    Error *error = &copying->error;
    transaction->revision = copying->contents.edits;
    transaction->index_digest = copying->contents.index_digest;
    transaction->new_places = BUFFER_COUNT(&transaction->bricks, StoredBrick);
    if (transaction->entries.failed || transaction->bricks.failed)
        error_no_memory(error);
    if (copying->cancelled && atomic_load(copying->cancelled))
        error_set(error, ERROR_CANCELLED, "the copy was cancelled");
    if (error->code == ERROR_NONE && copying->to)
        store_write(copying->to, transaction, error);
    for (size_t i = 0; i < BUFFER_COUNT(&copying->kept, void *); i++)
        free(BUFFER_ITEMS(&copying->kept, void *)[i]);
    buffer_free(&copying->kept);
    copying->kept_bytes = 0;
    transaction_free(transaction);
    return error->code == ERROR_NONE;
}

static bool take_entry(void *context, const LogEntry *entry)
{
    Copying *copying = context;
    if (entry->revision != ++copying->contents.edits)
        return entry_missing(&copying->error);
    copying->contents.log_digest += entry_checksum(entry, entry->revision);
    LogEntry copy = {entry->revision,
                     entry->time,
                     keep(copying, entry->id),
                     keep(copying, entry->tag),
                     keep(copying, entry->brushes),
                     keep(copying, entry->volumes),
                     .written = keep(copying, entry->written)};
    BUFFER_PUSH(&copying->transaction.entries, copy);
    return copying->kept_bytes < TRANSACTION_BYTES || flush(copying);
}

static bool take_brick(void *context, StoredBrick brick)
{
    Copying *copying = context;
    if (!brick_is_intact(brick)) {
        return FAIL(&copying->error, ERROR_INTERNAL, "a brick of revision %" PRIu64 " is damaged",
                    brick.version.revision);
    }
    copying->contents.bricks++;
    copying->contents.index_digest += brick_version_digest(brick.version);
    copying->contents.data_digest += brick_checksum(brick);
    brick.bytes = keep(copying, brick.bytes);
    BUFFER_PUSH(&copying->transaction.bricks, brick);
    return copying->kept_bytes < TRANSACTION_BYTES || flush(copying);
}

static bool is_whole(const Contents *contents, const StoreHead *head)
{
    return contents->edits == head->revision &&
           head_agrees(head, contents->index_digest, contents->bricks);
}

static bool read_all(Store *from, Copying *copying, StoreHead *head, Error *error)
{
    if (!store_pin(from, head, error))
        return false;
    memcpy(copying->transaction.material_used, head->material_used, sizeof head->material_used);
    Error cause = {0};
    if (!store_scan_log(from, 0, take_entry, copying, &cause) ||
        (!copying->error.code && !store_scan_bricks(from, take_brick, copying, &cause)))
        copying->error = cause;
    store_unpin(from);
    if (!flush(copying))
        *error = copying->error;
    return !copying->error.code &&
           (is_whole(&copying->contents, head) ||
            FAIL(error, ERROR_INTERNAL, "the store is damaged: edits or bricks are missing"));
}

bool store_copy(Store *from, Store *to, atomic_bool *cancelled, CopyReport *report, Error *error)
{
    Copying original = {.to = to, .cancelled = cancelled};
    Copying copy = {.cancelled = cancelled};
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
