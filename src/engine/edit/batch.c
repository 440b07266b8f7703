#include "engine/edit/batch.h"

#include "base/log.h"

/* A batch that meets conflicts is drafted again for at most this long. */
#define RETRY_TIME (2 * MILLISECOND * STORE_WAIT_MS)

bool batch_init(Batch *batch, const BatchSettings *settings, RevisionListener listener,
                Error *error)
{
    *batch = (Batch){
        .writer = {settings->timeline, .listener = listener},
        .follower = {settings->store, settings->timeline, listener,
                     .is_notified = store_is_shared(settings->store), .current_at = clock_now()},
    };
    CDS_INIT_LIST_HEAD(&batch->edits);
    obsolete_init(&batch->writer.obsolete, settings->store, settings->history_time,
                  settings->obsolete);
    if (!drafter_init(&batch->drafter, settings->store, settings->cache, settings->materials,
                      settings->simd, settings->source_bytes))
        return error_no_memory(error);
    batch->compressor = compressor_start(error);
    return batch->compressor != NULL;
}

void batch_free(Batch *batch)
{
    compressor_stop(batch->compressor);
    drafter_free(&batch->drafter);
    writer_free(&batch->writer);
}

static bool is_shared(const Batch *batch)
{
    return store_is_shared(batch->follower.store);
}

static int64_t thread_cpu_time(void)
{
    struct timespec spent;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
    return spent.tv_sec * SECOND + spent.tv_nsec;
}

static void begin_attempt(Batch *batch, bool is_retry)
{
    Follower *follower = &batch->follower;
    batch->is_retry = is_retry;
    batch->began_at = clock_now();
    batch->cpu_time_before = thread_cpu_time();
    const bool was_cut_off = follower->is_cut_off;
    if ((is_retry || was_cut_off || follower_is_due(follower)) && follower_catch_up(follower) &&
        was_cut_off)
        batch->failed_at = 0;
    /* A shared store checks ids as it appends, which spares most edits a round trip. */
    drafter_begin(&batch->drafter, timeline_latest(follower->timeline),
                  is_retry || !is_shared(batch));
}

void batch_begin(Batch *batch)
{
    begin_attempt(batch, false);
}

static void draft_or_refuse(Batch *batch, Edit *edit)
{
    if (batch->follower.is_cut_off)
        edit->error = batch->follower.error;
    else if (batch->began_at < batch->refuses_until)
        edit->error = batch->refusal;
    else
        drafter_add(&batch->drafter, edit);
}

void batch_add(Batch *batch, Edit *edit)
{
    /* An edit is offered only once another follows it, so a lone one costs no thread's wake. */
    if (!cds_list_empty(&batch->edits)) {
        const Edit *previous = CONTAINER_OF(batch->edits.prev, Edit, link);
        if (previous->draft)
            compressor_offer(batch->compressor, previous);
    }
    cds_list_add_tail(&edit->link, &batch->edits);
    draft_or_refuse(batch, edit);
}

static void draft_again(Batch *batch)
{
    drafter_end(&batch->drafter);
    begin_attempt(batch, true);
    Edit *edit;
    cds_list_for_each_entry (edit, &batch->edits, link) {
        edit_free(edit);
        edit->error.code = ERROR_NONE;
        edit->is_repeat = edit->rests_on_drafts = edit->is_known_new = false;
        draft_or_refuse(batch, edit);
    }
}

/* Returns how long a claim must last to cover another attempt. Time spent waiting counts for less
 * than time spent working, since the daemon may have been frozen. */
static int64_t claim_time(const Batch *batch)
{
    int64_t working = thread_cpu_time() - batch->cpu_time_before;
    int64_t waiting = clock_now() - batch->began_at - working;
    int64_t time = 200 * MILLISECOND + 3 * working + CLAMP(2 * waiting, 0, SECOND);
    return MIN(time, STORE_WAIT_MS * MILLISECOND);
}

static bool try_to_write(Batch *batch, int64_t deadline, Error *error)
{
    Transaction transaction = {
        .is_retry = batch->is_retry, .claim_time = claim_time(batch), .deadline = deadline};
    if (!writer_write(&batch->writer, &batch->drafter, &transaction, !batch->follower.is_cut_off,
                      error))
        return false;
    Edit *edit;
    cds_list_for_each_entry (edit, &batch->edits, link) {
        if (edit->rests_on_drafts)
            edit->revision += transaction.shift;
    }
    return true;
}

static void refuse_drafted(Batch *batch, Error *cause)
{
    log_write(LOG_ERROR, "refusing %zu edits: %s", drafter_count(&batch->drafter), cause->message);
    if (cause->code == ERROR_UNAVAILABLE || cause->code == ERROR_IN_DOUBT)
        batch->failed_at = clock_now();
    cause->code = cause->code == ERROR_CONFLICT ? ERROR_UNAVAILABLE : cause->code;
    /* The edits that have queued meanwhile should not each wait as long again. */
    if (is_shared(batch) && cause->code == ERROR_UNAVAILABLE) {
        batch->refusal = *cause;
        batch->refuses_until = clock_now() + (clock_now() - batch->began_at) / 16;
    }
    Edit *edit;
    cds_list_for_each_entry (edit, &batch->edits, link) {
        if (edit->draft || edit->rests_on_drafts)
            edit->error = *cause;
    }
}

/* A result promises that later reads see the edit, and an error promises that the edit was never
 * applied. Where neither can be promised, the edit is in doubt. */
static void mark_doubtful(Batch *batch)
{
    const Timeline *timeline = batch->follower.timeline;
    bool has_followed = false;
    Edit *edit;
    cds_list_for_each_entry (edit, &batch->edits, link) {
        const ErrorCode code = edit->error.code;
        if (edit->request.is_dry_run) {
            edit->error.code = code == ERROR_IN_DOUBT ? ERROR_UNAVAILABLE : code;
            continue;
        }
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

void batch_finish(Batch *batch, struct cds_list_head *ended)
{
    compressor_finish(batch->compressor);
    const int64_t deadline = clock_now() + RETRY_TIME;
    Error error;
    bool ok;
    while (!(ok = try_to_write(batch, deadline, &error)) && error.code == ERROR_CONFLICT &&
           clock_now() < deadline)
        draft_again(batch);
    if (drafter_count(&batch->drafter) > 0 && ok)
        batch->failed_at = 0;
    else if (drafter_count(&batch->drafter) > 0)
        refuse_drafted(batch, &error);
    /* After a failure, the next batch catches up with the database before it drafts anything. */
    batch->follower.is_notified |= !ok && is_shared(batch);
    drafter_end(&batch->drafter);
    mark_doubtful(batch);
    cds_list_splice(&batch->edits, ended->prev);
    CDS_INIT_LIST_HEAD(&batch->edits);
}
