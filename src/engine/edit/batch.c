#include "engine/edit/batch.h"

#include <stdlib.h>

#include "base/log.h"

enum {
    /* Beyond as many as it adds, a commit deletes this many bricks at most. */
    SPARE_DELETIONS = 16,
    IDLE_DELETIONS = 2048,
    SHARED_DELETIONS = 32768, /* there they take a statement of their own, once a second */
};

/* Other daemons may learn of an edit this much later, and be healthy all the same. */
#define SHARED_GRACE (STORE_WAIT_MS * MILLISECOND)

bool batch_init(Batch *batch, const BatchSettings *settings, RevisionListener listener,
                const Buffer *obsolete)
{
    const bool is_shared = store_is_shared(settings->store);
    *batch = (Batch){
        .settings = *settings,
        .scratch = scratch_create(settings->simd),
        .follower = {settings->store, settings->timeline, listener, .is_notified = is_shared,
                     .current_at = clock_now()},
        .litter.window = settings->window + is_shared * SHARED_GRACE,
    };
    CDS_INIT_LIST_HEAD(&batch->edits);
    for (size_t i = 0; i < BUFFER_COUNT(obsolete, BrickVersion); i++) {
        litter_add(&batch->litter, BUFFER_ITEMS(obsolete, BrickVersion)[i],
                   is_shared ? clock_now() : INT64_MIN);
    }
    return batch->scratch != NULL;
}

void batch_free(Batch *batch)
{
    scratch_destroy(batch->scratch);
    codec_free(&batch->codec);
    litter_free(&batch->litter);
}

static int64_t thread_time(void)
{
    struct timespec spent;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
    return spent.tv_sec * SECOND + spent.tv_nsec;
}

static void begin_attempt(Batch *batch, bool must_follow)
{
    batch->attempt_began = clock_now();
    batch->time_spent_before = thread_time();
    bool was_cut_off = batch->follower.is_cut_off;
    if ((must_follow || was_cut_off || follower_is_due(&batch->follower)) &&
        follower_catch_up(&batch->follower) && was_cut_off)
        batch->stats.failed_at = 0;
    batch->head = timeline_latest(batch->settings.timeline);
    batch->base = batch->head->revision;
}

void batch_begin(Batch *batch)
{
    batch->is_retry = false;
    begin_attempt(batch, false);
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
    if (version.revision > batch->base) {
        const Edit *writer = drafted_at(batch, version.revision - batch->base - 1);
        return draft_find(writer->draft, version.place)->after;
    }

    CacheKey key = brick_key(version);
    const CacheItem *item = cache_find(batch->settings.cache, &key);
    if (!item) {
        batch->stats.bricks_read++;
        item = bricks_fetch(batch->settings.cache, &batch->codec, batch->settings.store, version,
                            error);
    }
    if (!item && error->code == ERROR_EXPIRED)
        brick_should_exist(batch->settings.store, error);
    if (item && !buffer_append(&batch->held, &item, sizeof(CacheItem *))) {
        cache_release(item);
        error_no_memory(error);
        return NULL;
    }
    return item ? item->value : NULL;
}

static void look_for_id(Batch *batch, Edit *edit)
{
    Store *store = batch->settings.store;
    /* Without the log there is no telling whether it was applied before. In a shared store, an
     * earlier try may also be waiting, unseen, for the standby. */
    if (store_find_edit(store, edit->id, edit_repeat, edit, &edit->error))
        edit->is_known_new = !store_is_shared(store);
    else
        edit->error.code = ERROR_IN_DOUBT;
}

static void look_in_batch(const Batch *batch, Edit *edit)
{
    for (size_t i = 0; i < drafted_count(batch) && !edit->is_repeat; i++) {
        edit->repeats_draft = edit_has_id(drafted_at(batch, i), edit->id);
        if (edit->repeats_draft)
            edit_repeat(edit, (LogEntry[]){edit_entry(drafted_at(batch, i), 0)});
    }
}

static void work_out(Batch *batch, Edit *edit)
{
    if (batch->follower.is_cut_off || batch->attempt_began < batch->refuses_until) {
        edit->error = batch->follower.is_cut_off ? batch->follower.trouble : batch->refusal;
        return;
    }
    /* A shared store checks ids as it commits, which spares most edits a round trip. */
    if (edit->id.data && (batch->is_retry || !store_is_shared(batch->settings.store)))
        look_for_id(batch, edit);
    if (edit->id.data && edit->error.code == ERROR_NONE)
        look_in_batch(batch, edit);
    if (edit->is_repeat || edit->error.code != ERROR_NONE)
        return;
    if (edit_draft(edit, batch->head, batch->scratch, (BrickSource){load_brick, batch},
                   batch->settings.materials) &&
        (buffer_append(&batch->drafted, &edit, sizeof(Edit *)) || error_no_memory(&edit->error))) {
        snapshot_release(batch->head);
        batch->head = snapshot_hold(edit->draft->snapshot);
    } else {
        edit_discard_draft(edit);
    }
}

void batch_add(Batch *batch, Edit *edit)
{
    cds_list_add_tail(&edit->link, &batch->edits);
    work_out(batch, edit);
}

/* The bricks' bytes go to `encoded`, which may yet move, so for now each has only its size. */
static bool add_to_commit(Batch *batch, const Edit *edit, int64_t time, Transaction *transaction,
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
        ok = brick_encode(&batch->codec, stored.version, brick->after, encoded);
        stored.bytes.size = encoded->size - start;
        ok = ok && BUFFER_PUSH(&transaction->bricks, stored);
    }
    for (int id = 0; id < MATERIAL_COUNT; id++)
        transaction->material_used[id] |= edit->draft->tally.added[id] > 0;
    return ok;
}

static void add_deletions(Batch *batch, Transaction *transaction)
{
    size_t most = drafted_count(batch) > 0
                      ? BUFFER_COUNT(&transaction->bricks, StoredBrick) + SPARE_DELETIONS
                      : IDLE_DELETIONS;
    if (store_is_shared(batch->settings.store)) {
        most = clock_now() - batch->swept_at > SECOND ? SHARED_DELETIONS : 0;
        batch->swept_at = most > 0 ? clock_now() : batch->swept_at;
    }
    timeline_expire(batch->settings.timeline);
    litter_list_due(&batch->litter, batch->follower.is_cut_off ? 0 : most, &transaction->obsolete);
}

/* Enough to do it all again. Time spent waiting counts for less, since it may have been frozen. */
static int64_t time_to_claim(const Batch *batch)
{
    int64_t working = thread_time() - batch->time_spent_before;
    int64_t waiting = clock_now() - batch->attempt_began - working;
    int64_t time = 200 * MILLISECOND + 3 * working + CLAMP(2 * waiting, 0, SECOND);
    return MIN(time, STORE_WAIT_MS * MILLISECOND);
}

static bool store_batch(Batch *batch, int64_t deadline, uint64_t *shift, Error *error)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t time = (now.tv_sec * SECOND + now.tv_nsec) / MICROSECOND;
    Transaction transaction = {.revision = batch->head->revision,
                               .index_digest = batch->head->index_digest,
                               .is_retry = batch->is_retry,
                               .deadline = deadline};
    Buffer encoded = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < drafted_count(batch); i++)
        ok = add_to_commit(batch, drafted_at(batch, i), time, &transaction, &encoded) ||
             error_no_memory(error);
    const uint8_t *bytes = encoded.data;
    for (size_t i = 0; ok && i < BUFFER_COUNT(&transaction.bricks, StoredBrick); i++) {
        Bytes *brick = &BUFFER_ITEMS(&transaction.bricks, StoredBrick)[i].bytes;
        brick->data = bytes;
        bytes += brick->size;
    }
    add_deletions(batch, &transaction);
    if (ok && transaction.entries.size + transaction.obsolete.size > 0) {
        transaction.claim_time = time_to_claim(batch);
        ok = store_write(batch->settings.store, &transaction, error);
        BatchStats *stats = &batch->stats;
        ++*(ok                              ? &stats->commits
            : error->code == ERROR_CONFLICT ? &stats->conflicts
                                            : &stats->failures);
    }
    if (ok)
        litter_forget(&batch->litter, BUFFER_COUNT(&transaction.obsolete, BrickVersion));
    *shift = transaction.shift;
    transaction_free(&transaction);
    buffer_free(&encoded);
    return ok;
}

static void keep_bricks(Batch *batch, Edit *edit, uint64_t shift)
{
    for (DraftBrick *brick = edit->draft->bricks; brick; brick = brick->link) {
        if (!brick->after)
            continue;
        BrickVersion version = {brick->place, edit->revision};
        cache_release(bricks_put(batch->settings.cache, version, brick->after));
        brick->after = NULL;
        batch->stats.bricks_written++;
        version.revision = brick->old_revision + (brick->old_revision > batch->base ? shift : 0);
        if (brick->old_revision > 0)
            litter_add(&batch->litter, version, clock_now());
    }
}

/* If other daemons' edits came first, the drafts' snapshots lack them. Then these edits are left to
 * the follower, like any others. */
static void publish(Batch *batch, uint64_t shift)
{
    const RevisionListener listener = batch->follower.listener;
    Edit *edit;
    cds_list_for_each_entry (edit, &batch->edits, link) {
        if (edit->draft || edit->repeats_draft)
            edit->revision += shift;
        if (edit->draft)
            keep_bricks(batch, edit, shift);
        if (edit->draft && shift == 0) {
            timeline_publish(batch->settings.timeline, edit->draft->snapshot);
            listener.announce(listener.context, edit->event);
            edit->event = NULL;
        }
    }
}

static void end_attempt(Batch *batch)
{
    for (size_t i = 0; i < drafted_count(batch); i++)
        edit_discard_draft(drafted_at(batch, i));
    for (size_t i = 0; i < BUFFER_COUNT(&batch->held, CacheItem *); i++)
        cache_release(BUFFER_ITEMS(&batch->held, CacheItem *)[i]);
    buffer_free(&batch->held);
    buffer_free(&batch->drafted);
    snapshot_release(batch->head);
}

static void rework(Batch *batch)
{
    end_attempt(batch);
    batch->is_retry = true;
    begin_attempt(batch, true);
    Edit *edit;
    cds_list_for_each_entry (edit, &batch->edits, link) {
        edit_free(edit);
        edit->error.code = ERROR_NONE;
        edit->is_repeat = edit->repeats_draft = edit->is_known_new = false;
        work_out(batch, edit);
    }
}

static void refuse_drafted(Batch *batch, Error *cause)
{
    log_write(LOG_ERROR, "refusing %zu edits: %s", drafted_count(batch), cause->message);
    if (cause->code == ERROR_UNAVAILABLE || cause->code == ERROR_IN_DOUBT)
        batch->stats.failed_at = clock_now();
    cause->code = cause->code == ERROR_CONFLICT ? ERROR_UNAVAILABLE : cause->code;
    /* Those that have queued meanwhile should not each wait as long again. */
    if (store_is_shared(batch->settings.store) && cause->code == ERROR_UNAVAILABLE) {
        batch->refusal = *cause;
        batch->refuses_until = clock_now() + (clock_now() - batch->attempt_began) / 16;
    }
    Edit *edit;
    cds_list_for_each_entry (edit, &batch->edits, link) {
        if (edit->draft || edit->repeats_draft)
            edit->error = *cause;
    }
}

/* A reply promises that later reads see the edit, and an error that it was never applied. */
static void keep_promises(Batch *batch)
{
    Edit *edit;
    bool has_followed = false;
    cds_list_for_each_entry (edit, &batch->edits, link) {
        const Timeline *timeline = batch->settings.timeline;
        const ErrorCode code = edit->error.code;
        if (code == ERROR_NONE && edit->revision > timeline_revision(timeline) && !has_followed) {
            follower_catch_up(&batch->follower);
            has_followed = true;
        }
        if (code == ERROR_NONE && edit->revision > timeline_revision(timeline))
            error_set(&edit->error, ERROR_IN_DOUBT, "the database did not confirm the edit");
        else if ((code == ERROR_UNAVAILABLE || code == ERROR_BUSY) && edit->id.data &&
                 !edit->is_known_new)
            edit->error.code = ERROR_IN_DOUBT;
    }
}

void batch_commit(Batch *batch, struct cds_list_head *ended)
{
    const int64_t deadline = clock_now() + 2 * MILLISECOND * STORE_WAIT_MS;
    Error error;
    uint64_t shift;
    bool ok;
    while (!(ok = store_batch(batch, deadline, &shift, &error)) && error.code == ERROR_CONFLICT &&
           clock_now() < deadline)
        rework(batch);
    if (ok)
        publish(batch, shift);
    else if (drafted_count(batch) > 0)
        refuse_drafted(batch, &error);
    if (ok && drafted_count(batch) > 0)
        batch->stats.failed_at = 0;
    /* The next batch then finds out how things stand, before it works anything out. */
    batch->follower.is_notified |= !ok && store_is_shared(batch->settings.store);
    end_attempt(batch);
    keep_promises(batch);
    cds_list_splice(&batch->edits, ended->prev);
    CDS_INIT_LIST_HEAD(&batch->edits);
}
