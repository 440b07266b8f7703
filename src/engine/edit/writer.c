#include "engine/edit/writer.h"

void writer_free(Writer *writer)
{
    codec_free(&writer->codec);
    obsolete_free(&writer->obsolete);
}

/* The bytes that a transaction borrows. They may move while they grow, so each of its items first
 * gets only a size, and point_at_bytes() sets the pointers. */
typedef struct Encoded {
    Buffer bricks, undo, places;
} Encoded;

static bool add_brick(Writer *writer, const DraftBrick *brick, uint64_t revision,
                      Transaction *transaction, Buffer *out)
{
    const size_t start = out->size;
    StoredBrick stored = {.version = {brick->place, revision}};
    transaction->new_places += !brick->is_freed - (brick->old_revision > 0);
    if (brick->is_freed)
        return brick->old_revision == 0 || BUFFER_PUSH(&transaction->tombstones, stored.version);
    if (brick->stored.size > 0 ? !buffer_append(out, brick->stored.data, brick->stored.size)
                               : !brick_encode(&writer->codec, stored.version, brick->after, out))
        return false;
    stored.bytes.size = out->size - start;
    return BUFFER_PUSH(&transaction->bricks, stored);
}

static bool add_record(const DraftBrick *brick, uint64_t revision, Transaction *transaction,
                       Buffer *out)
{
    const size_t size = BRICK_CHECKSUM_SIZE + brick->undo.size;
    if (!buffer_reserve(out, size))
        return false;
    uint8_t *bytes = out->data + out->size;
    const StoredBrick record = {{brick->place, revision}, {bytes, size}};
    memcpy(bytes + BRICK_CHECKSUM_SIZE, brick->undo.data, brick->undo.size);
    memcpy(bytes, &(uint64_t){brick_checksum(record)}, BRICK_CHECKSUM_SIZE);
    out->size += size;
    return BUFFER_PUSH(&transaction->undo, record);
}

static bool add_edit(Writer *writer, const Edit *edit, int64_t time, Transaction *transaction,
                     Encoded *encoded)
{
    const size_t places_before = encoded->places.size;
    bool ok = true;
    for (const DraftBrick *brick = edit->draft->bricks; ok && brick; brick = brick->link) {
        ok = BUFFER_PUSH(&transaction->reads, brick->place);
        if (ok && brick->after)
            ok = add_brick(writer, brick, edit->revision, transaction, &encoded->bricks);
        if (ok && brick->undo.size > 0) {
            ok = add_record(brick, edit->revision, transaction, &encoded->undo) &&
                 BUFFER_PUSH(&encoded->places, brick->place.at);
        }
    }
    for (int id = 0; id < MATERIAL_COUNT; id++)
        transaction->material_used[id] |= edit->draft->volume_change.added[id] > 0;
    LogEntry entry = edit_entry(edit, time);
    entry.places.size = encoded->places.size - places_before;
    return ok && BUFFER_PUSH(&transaction->entries, entry);
}

static void point_at_bricks(Buffer *bricks, const uint8_t *bytes)
{
    for (size_t i = 0; i < BUFFER_COUNT(bricks, StoredBrick); i++) {
        Bytes *brick = &BUFFER_ITEMS(bricks, StoredBrick)[i].bytes;
        brick->data = bytes;
        bytes += brick->size;
    }
}

static void point_at_bytes(Transaction *transaction, const Encoded *encoded)
{
    point_at_bricks(&transaction->bricks, encoded->bricks.data);
    point_at_bricks(&transaction->undo, encoded->undo.data);
    /* A NULL pointer would mark an entry of format 1. */
    const char *bytes = encoded->places.data ? (const char *)encoded->places.data : "";
    for (size_t i = 0; i < BUFFER_COUNT(&transaction->entries, LogEntry); i++) {
        Bytes *places = &BUFFER_ITEMS(&transaction->entries, LogEntry)[i].places;
        places->data = bytes;
        bytes += places->size;
    }
}

static bool add_edits(Writer *writer, const Drafter *drafts, Transaction *transaction,
                      Encoded *encoded)
{
    const int64_t time = clock_date();
    transaction->revision = drafts->head->revision;
    transaction->index_digest = drafts->head->index_digest;
    for (size_t i = 0; i < drafter_count(drafts); i++) {
        if (!add_edit(writer, drafter_edit(drafts, i), time, transaction, encoded))
            return false;
    }
    point_at_bytes(transaction, encoded);
    return true;
}

static void cache_bricks(Writer *writer, const Drafter *drafts, const Edit *edit, uint64_t shift)
{
    for (DraftBrick *brick = edit->draft->bricks; brick; brick = brick->link) {
        if (!brick->after)
            continue;
        const BrickVersion version = {brick->place, edit->revision};
        if (!brick->is_freed) {
            cache_release(bricks_put(drafts->cache, version, brick->after));
            brick->after = NULL;
            writer->counts.bricks++;
        }
        if (brick->old_revision == 0)
            continue;
        const uint64_t old = brick->old_revision + (brick->old_revision > drafts->base ? shift : 0);
        obsolete_add(&writer->obsolete, (IndexItem){.version = {brick->place, old}});
        if (brick->is_freed)
            obsolete_add(&writer->obsolete, (IndexItem){version, .is_tombstone = true});
    }
}

/* If other daemons' edits came first, the drafts' snapshots lack them. The follower then publishes
 * this batch from the log, as it does other daemons' edits. */
static void publish(Writer *writer, const Drafter *drafts, uint64_t shift)
{
    for (size_t i = 0; i < drafter_count(drafts); i++) {
        Edit *edit = drafter_edit(drafts, i);
        edit->revision += shift;
        cache_bricks(writer, drafts, edit, shift);
        if (shift > 0)
            continue;
        timeline_publish(writer->timeline, edit->draft->snapshot);
        writer->listener.announce(writer->listener.context, edit->event);
        edit->event = NULL;
    }
}

static bool write_and_count(Writer *writer, Store *store, Transaction *transaction, Error *error)
{
    if (transaction->entries.size + transaction->obsolete.size == 0)
        return true;
    const bool ok = store_write(store, transaction, error);
    if (ok)
        writer->counts.transactions++;
    else if (error->code == ERROR_CONFLICT)
        writer->counts.conflicts++;
    else
        writer->counts.failures++;
    return ok;
}

bool writer_write(Writer *writer, const Drafter *drafts, Transaction *transaction,
                  bool deletes_obsolete, Error *error)
{
    Encoded encoded = {0};
    bool ok = add_edits(writer, drafts, transaction, &encoded) || error_no_memory(error);
    timeline_expire(writer->timeline);
    if (deletes_obsolete)
        obsolete_add_deletions(&writer->obsolete, transaction);
    ok = ok && write_and_count(writer, drafts->store, transaction, error);
    if (ok) {
        obsolete_forget(&writer->obsolete, transaction);
        publish(writer, drafts, transaction->shift);
    }
    transaction_free(transaction);
    buffer_free(&encoded.bricks);
    buffer_free(&encoded.undo);
    buffer_free(&encoded.places);
    return ok;
}
