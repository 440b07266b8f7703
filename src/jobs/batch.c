#include "jobs/batch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "wire/pack.h"

enum {
    /* Beyond as many as it adds, a commit deletes this many bricks at most. */
    SPARE_DELETIONS = 16,
    IDLE_DELETIONS = 2048,
};

typedef struct Replaced {
    BrickVersion version;
    int64_t delete_after;
} Replaced;

void edit_free(Edit *edit)
{
    buffer_free(&edit->volumes);
    buffer_free(&edit->written);
}

bool batch_init(Batch *batch, const BatchSettings *settings, const Buffer *obsolete)
{
    *batch = (Batch){.settings = *settings,
                     .workshop = workshop_create(settings->simd),
                     .head = timeline_latest(settings->timeline)};
    CDS_INIT_LIST_HEAD(&batch->edits);
    for (size_t i = 0; i < BUFFER_COUNT(obsolete, BrickVersion); i++) {
        Replaced replaced = {BUFFER_ITEMS(obsolete, BrickVersion)[i], 0};
        BUFFER_PUSH(&batch->replaced, replaced);
    }
    return batch->workshop && !batch->replaced.failed;
}

void batch_free(Batch *batch)
{
    workshop_destroy(batch->workshop);
    codec_free(&batch->codec);
    snapshot_release(batch->head);
    buffer_free(&batch->replaced);
}

static size_t drafted_count(const Batch *batch)
{
    return BUFFER_COUNT(&batch->drafted, Edit *);
}

static Edit *drafted_at(const Batch *batch, size_t i)
{
    return BUFFER_ITEMS(&batch->drafted, Edit *)[i];
}

static const Brick *load_brick(void *context, BrickVersion version, Error *error)
{
    Batch *batch = context;
    /* Until it is stored, a brick stays out of the cache: its revision could yet be given again. */
    uint64_t stored = timeline_revision(batch->settings.timeline);
    if (version.revision > stored)
        return draft_find(drafted_at(batch, version.revision - stored - 1)->draft, version.place)
            ->after;

    CacheKey key = brick_key(version);
    const CacheItem *item = cache_find(batch->settings.cache, &key);
    if (!item) {
        batch->stats.bricks_read++;
        item = bricks_fetch(batch->settings.cache, &batch->codec, batch->settings.store, version,
                            error);
    }
    if (!item && error->code == ERROR_EXPIRED) {
        error->code = ERROR_INTERNAL;
        error_prefix(error, "the store is damaged: ");
    }
    if (item && !buffer_append(&batch->held, &item, sizeof(CacheItem *))) {
        cache_release(item);
        error_no_memory(error);
        return NULL;
    }
    return item ? item->value : NULL;
}

static bool same_bytes(Bytes a, Bytes b)
{
    return a.data && b.data && a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static LogEntry entry_of(const Edit *edit, int64_t time)
{
    return (LogEntry){edit->revision,
                      time,
                      edit->id,
                      edit->tag,
                      edit->encoded,
                      {edit->volumes.data, edit->volumes.size},
                      {edit->written.data, edit->written.size}};
}

static bool repeat(void *context, const LogEntry *first)
{
    Edit *edit = context;
    edit->is_repeat = true;
    edit->revision = first->revision;
    if (!same_bytes(first->brushes, edit->encoded)) {
        return FAIL(&edit->error, ERROR_CONFLICT,
                    "this id was applied as revision %" PRIu64 ", with other brushes",
                    first->revision);
    }
    return buffer_append(&edit->volumes, first->volumes.data, first->volumes.size) ||
           error_no_memory(&edit->error);
}

static void look_for_id(Batch *batch, Edit *edit)
{
    for (size_t i = 0; i < drafted_count(batch); i++) {
        if (same_bytes(drafted_at(batch, i)->id, edit->id)) {
            LogEntry first = entry_of(drafted_at(batch, i), 0);
            repeat(edit, &first);
            return;
        }
    }
    /* Without the log there is no telling whether it was applied before. */
    if (!store_find_edit(batch->settings.store, edit->id, repeat, edit, &edit->error))
        edit->error.code = ERROR_IN_DOUBT;
}

static void put_volumes(const Batch *batch, Buffer *out, const char *key, const uint64_t *samples)
{
    double cell = batch->head->field->cell_size;
    size_t count = 0;
    for (int id = 0; id < MATERIAL_COUNT; id++)
        count += samples[id] > 0;
    put_map(out, key, count);
    for (int id = 0; id < MATERIAL_COUNT; id++) {
        if (samples[id] > 0) {
            put_double(out, batch->settings.materials->by_id[id].name,
                       (double)samples[id] * (cell * cell * cell));
        }
    }
}

static void discard_draft(Edit *edit)
{
    if (edit->draft)
        draft_free(edit->draft);
    free(edit->draft);
    edit->draft = NULL;
}

static bool draft_edit(Batch *batch, Edit *edit)
{
    Draft *draft = edit->draft = malloc(sizeof *draft);
    if (!draft)
        return error_no_memory(&edit->error);
    if (!draft_make(draft, batch->head, edit->brushes, edit->brush_count, batch->workshop,
                    (BrickSource){load_brick, batch}, &edit->error))
        return false;
    put_volumes(batch, &edit->volumes, "removed", draft->tally.removed);
    put_volumes(batch, &edit->volumes, "added", draft->tally.added);
    if (edit->volumes.failed ||
        !buffer_append(&edit->written, draft->written.data, draft->written.size) ||
        !buffer_append(&batch->drafted, &edit, sizeof(Edit *)))
        return error_no_memory(&edit->error);
    edit->revision = draft->snapshot->revision;
    snapshot_release(batch->head);
    batch->head = snapshot_hold(draft->snapshot);
    return true;
}

void batch_add(Batch *batch, Edit *edit)
{
    cds_list_add_tail(&edit->link, &batch->edits);
    if (edit->id.data)
        look_for_id(batch, edit);
    if (!edit->is_repeat && edit->error.code == ERROR_NONE && !draft_edit(batch, edit))
        discard_draft(edit);
}

/* The bricks' bytes go to `encoded`, which may yet move, so for now each has only its size. */
static bool add_to_commit(Batch *batch, const Edit *edit, int64_t time, Commit *commit,
                          Buffer *encoded)
{
    LogEntry entry = entry_of(edit, time);
    bool ok = BUFFER_PUSH(&commit->entries, entry);
    for (const DraftBrick *brick = edit->draft->bricks; ok && brick; brick = brick->link) {
        if (!brick->after)
            continue;
        size_t start = encoded->size;
        StoredBrick stored = {.version = {brick->place, edit->revision}};
        ok = brick_encode(&batch->codec, stored.version, brick->after, encoded);
        stored.bytes.size = encoded->size - start;
        ok = ok && BUFFER_PUSH(&commit->bricks, stored);
    }
    for (int id = 0; id < MATERIAL_COUNT; id++)
        commit->material_used[id] |= edit->draft->tally.added[id] > 0;
    return ok;
}

static void add_deletions(const Batch *batch, Commit *commit)
{
    size_t most = drafted_count(batch) > 0
                      ? BUFFER_COUNT(&commit->bricks, StoredBrick) + SPARE_DELETIONS
                      : IDLE_DELETIONS;
    size_t end = MIN(BUFFER_COUNT(&batch->replaced, Replaced), batch->replaced_gone + most);
    const Replaced *replaced = BUFFER_ITEMS(&batch->replaced, Replaced);
    int64_t now = clock_now();
    timeline_expire(batch->settings.timeline);
    for (size_t i = batch->replaced_gone; i < end && replaced[i].delete_after < now; i++)
        BUFFER_PUSH(&commit->obsolete, replaced[i].version);
}

static void forget_deleted(Batch *batch, size_t count)
{
    batch->replaced_gone += count;
    if (batch->replaced_gone > BUFFER_COUNT(&batch->replaced, Replaced) / 2) {
        buffer_consume(&batch->replaced, batch->replaced_gone * sizeof(Replaced));
        batch->replaced_gone = 0;
    }
    /* One that could not be listed is found again at the next start. */
    batch->replaced.failed = false;
}

static bool store_batch(Batch *batch, Error *error)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t time = (now.tv_sec * SECOND + now.tv_nsec) / MICROSECOND;
    Commit commit = {.revision = batch->head->revision, .index_digest = batch->head->index_digest};
    Buffer encoded = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < drafted_count(batch); i++)
        ok = add_to_commit(batch, drafted_at(batch, i), time, &commit, &encoded) ||
             error_no_memory(error);
    const uint8_t *bytes = encoded.data;
    for (size_t i = 0; ok && i < BUFFER_COUNT(&commit.bricks, StoredBrick); i++) {
        Bytes *brick = &BUFFER_ITEMS(&commit.bricks, StoredBrick)[i].bytes;
        brick->data = bytes;
        bytes += brick->size;
    }
    add_deletions(batch, &commit);
    if (ok && commit.entries.size + commit.obsolete.size > 0) {
        ok = store_commit(batch->settings.store, &commit, error);
        ++*(ok ? &batch->stats.commits : &batch->stats.failures);
    }
    if (ok)
        forget_deleted(batch, BUFFER_COUNT(&commit.obsolete, BrickVersion));
    buffer_free(&commit.entries);
    buffer_free(&commit.bricks);
    buffer_free(&commit.obsolete);
    buffer_free(&encoded);
    return ok;
}

static void publish(Batch *batch, Edit *edit)
{
    for (DraftBrick *brick = edit->draft->bricks; brick; brick = brick->link) {
        BrickVersion version = {brick->place, edit->revision};
        if (brick->after)
            cache_release(bricks_put(batch->settings.cache, version, brick->after));
    }
    timeline_publish(batch->settings.timeline, edit->draft->snapshot);

    int64_t delete_after = clock_now() + batch->settings.window;
    for (DraftBrick *brick = edit->draft->bricks; brick; brick = brick->link) {
        Replaced replaced = {{brick->place, brick->old_revision}, delete_after};
        if (brick->after && brick->old_revision > 0)
            BUFFER_PUSH(&batch->replaced, replaced);
        batch->stats.bricks_written += brick->after != NULL;
        brick->after = NULL;
    }
}

static void refuse_drafted(Batch *batch, const Error *cause)
{
    uint64_t stored = timeline_revision(batch->settings.timeline);
    Edit *edit;
    cds_list_for_each_entry (edit, &batch->edits, link) {
        if (edit->revision > stored)
            edit->error = *cause;
    }
    snapshot_release(batch->head);
    batch->head = timeline_latest(batch->settings.timeline);
}

void batch_commit(Batch *batch, struct cds_list_head *ended)
{
    Error error;
    bool ok = store_batch(batch, &error);
    if (!ok && drafted_count(batch) > 0) {
        log_write(LOG_ERROR, "refusing %zu edits: %s", drafted_count(batch), error.message);
        refuse_drafted(batch, &error);
    }
    for (size_t i = 0; i < drafted_count(batch); i++) {
        if (ok)
            publish(batch, drafted_at(batch, i));
        discard_draft(drafted_at(batch, i));
    }
    for (size_t i = 0; i < BUFFER_COUNT(&batch->held, CacheItem *); i++)
        cache_release(BUFFER_ITEMS(&batch->held, CacheItem *)[i]);
    buffer_free(&batch->held);
    buffer_free(&batch->drafted);
    cds_list_splice(&batch->edits, ended->prev);
    CDS_INIT_LIST_HEAD(&batch->edits);
}
