#include "engine/edit/writer.h"

void writer_free(Writer *writer)
{
    codec_free(&writer->codec);
    obsolete_free(&writer->obsolete);
}

/* Appends the bricks' bytes to `encoded`. That buffer may still move, so each StoredBrick gets only
 * its size here, and add_edits() sets the pointers. */
static bool add_edit(Writer *writer, const Edit *edit, int64_t time, Transaction *transaction,
                     Buffer *encoded)
{
    LogEntry entry = edit_entry(edit, time);
    bool ok = BUFFER_PUSH(&transaction->entries, entry);
    for (const DraftBrick *brick = edit->draft->bricks; ok && brick; brick = brick->link) {
        ok = BUFFER_PUSH(&transaction->reads, brick->place);
        if (!ok || !brick->after)
            continue;
        transaction->new_places += brick->old_revision == 0;
        size_t start = encoded->size;
        StoredBrick stored = {.version = {brick->place, edit->revision}};
        ok = brick_encode(&writer->codec, stored.version, brick->after, encoded);
        stored.bytes.size = encoded->size - start;
        ok = ok && BUFFER_PUSH(&transaction->bricks, stored);
    }
    for (int id = 0; id < MATERIAL_COUNT; id++)
        transaction->material_used[id] |= edit->draft->volume_change.added[id] > 0;
    return ok;
}

static bool add_edits(Writer *writer, const Drafter *drafts, Transaction *transaction,
                      Buffer *encoded)
{
    const int64_t time = clock_date();
    transaction->revision = drafts->head->revision;
    transaction->index_digest = drafts->head->index_digest;
    for (size_t i = 0; i < drafter_count(drafts); i++) {
        if (!add_edit(writer, drafter_edit(drafts, i), time, transaction, encoded))
            return false;
    }
    const uint8_t *bytes = encoded->data;
    for (size_t i = 0; i < BUFFER_COUNT(&transaction->bricks, StoredBrick); i++) {
        Bytes *brick = &BUFFER_ITEMS(&transaction->bricks, StoredBrick)[i].bytes;
        brick->data = bytes;
        bytes += brick->size;
    }
    return true;
}

static void cache_bricks(Writer *writer, const Drafter *drafts, const Edit *edit, uint64_t shift)
{
    for (DraftBrick *brick = edit->draft->bricks; brick; brick = brick->link) {
        if (!brick->after)
            continue;
        BrickVersion version = {brick->place, edit->revision};
        cache_release(bricks_put(drafts->cache, version, brick->after));
        brick->after = NULL;
        writer->counts.bricks++;
        version.revision = brick->old_revision + (brick->old_revision > drafts->base ? shift : 0);
        if (brick->old_revision > 0)
            obsolete_add(&writer->obsolete, version);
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
    Buffer encoded = {0};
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
    buffer_free(&encoded);
    return ok;
}
