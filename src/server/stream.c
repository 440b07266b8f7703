#include "server/stream.h"

#include <limits.h>
#include <stdlib.h>

#include "server/call.h"
#include "server/news.h"
#include "server/quota.h"

/* A view adds to the output only while it is this short, so what a slow client is sent is fresh. */
#define VIEW_BACKLOG (128 * KIB)
#define UPDATE_BYTES (128 * KIB)
#define RETRY_TIME SECOND /* after `unavailable` */
#define BURST_SECONDS 0.1
#define STEP_SECONDS 0.25 /* that a step should take at the client's rate */
#define BYTES_A_SPLIT (100.0 * KIB)

enum {
    SPLITS_A_STEP = 8,
    PACE_MS = 10,
    CHUNKS_A_JOB = 4, /* fewer are not worth waking another worker for */
    RESUMING_ETAGS = 8,
};

static const Wanted *wanted_at(const View *view, size_t slot)
{
    return &BUFFER_ITEMS(&view->step.wanted, Wanted)[view->window_start + slot];
}

static size_t chunks_left(const View *view)
{
    return BUFFER_COUNT(&view->step.wanted, Wanted) - view->window_start;
}

static void open_window(View *view)
{
    view->window_size = MIN(chunks_left(view), VIEW_WINDOW);
    view->window_sent = 0;
    view->next_slot = 0;
}

static void close_window(View *view)
{
    for (size_t slot = 0; slot < view->window_size; slot++) {
        cache_release(view->window[slot]);
        view->window[slot] = NULL;
    }
    view->window_start += view->window_size;
    view->window_size = 0;
}

/* On a worker. */

static Reader reader_of(ViewJob *job, Scratch *scratch)
{
    return (Reader){&job->view->connection->server->world.chunks, job->view->snapshot, scratch,
                    &job->job.waiter, &job->bricks};
}

static Outcome fetch_slot(ViewJob *job, const Reader *reader, size_t slot)
{
    View *view = job->view;
    const Wanted *wanted = wanted_at(view, slot);
    if (view->window[slot])
        return OUTCOME_DONE;
    return chunks_get_as(reader, wanted->key, wanted->mask, view->current.format,
                         &view->window[slot], &job->error);
}

static Outcome run_plan(Job *base, Scratch *scratch, int64_t deadline)
{
    (void)scratch, (void)deadline;
    ViewJob *job = (ViewJob *)base;
    View *view = job->view;
    if (!plan_step(view->plan, view->current.viewpoint, view->snapshot, view->step_edited,
                   view->splits, &view->step)) {
        error_no_memory(&job->error);
        return OUTCOME_FAILED;
    }
    open_window(view);
    Reader hits_only = reader_of(job, NULL);
    for (size_t slot = 0; slot < view->window_size; slot++)
        fetch_slot(job, &hits_only, slot);
    return OUTCOME_DONE;
}

static Outcome run_fetch(Job *base, Scratch *scratch, int64_t deadline)
{
    ViewJob *job = (ViewJob *)base;
    Reader reader = reader_of(job, scratch);
    do {
        job->slot = job->has_slot ? job->slot : job->view->next_slot++;
        if (job->slot >= job->view->window_size)
            return OUTCOME_DONE;
        Outcome outcome = fetch_slot(job, &reader, job->slot);
        job->has_slot = outcome == OUTCOME_PARKED;
        if (outcome != OUTCOME_DONE)
            return outcome;
    } while (clock_now() < deadline);
    return OUTCOME_YIELDED;
}

/* On the loop. */

static void end_step(View *view)
{
    close_window(view);
    snapshot_release(view->snapshot);
    view->snapshot = NULL;
    view->phase = VIEW_IDLE;
    buffer_free(&view->step.wanted);
    if (view->step.removed.size == 0)
        buffer_free(&view->step.removed);
}

static void free_if_finished(View *view)
{
    if (!view->ended || view->jobs_out > 0)
        return;
    end_step(view);
    plan_destroy(view->plan);
    buffer_free(&view->step.removed);
    buffer_free(&view->have);
    view->connection->view_count--;
    quota_charge(view->connection, view->charged, 0);
    free(view);
}

static void view_end(View *view)
{
    view->ended = true;
    cds_list_del(&view->link);
    cds_list_del(&view->server_link);
    for (int i = 0; i < VIEW_JOBS; i++)
        atomic_store(&view->jobs[i].job.cancelled, true);
    free_if_finished(view);
}

static Buffer *begin_update(View *view, size_t more_pairs)
{
    Buffer *out = &view->connection->output;
    rpc_begin_notification(out, "update");
    pack_map(out, 4 + more_pairs);
    put_int(out, "id", view->id);
    return out;
}

static void report_failure(View *view, const Error *error)
{
    bool was_reported = view->retry_at != 0;
    view->failed = true;
    view->retry_at = error->code == ERROR_UNAVAILABLE ? clock_now() + RETRY_TIME : 0;
    if (was_reported && view->retry_at)
        return;
    Buffer *out = begin_update(view, 1);
    put_array(out, "remove", 0);
    put_array(out, "add", 0);
    put_bool(out, "commit", false);
    pack_string(out, "error");
    pack_error(out, error);
}

static void job_ended(Job *job);

static void submit(View *view, Outcome (*run)(Job *, Scratch *, int64_t), size_t count)
{
    view->phase = VIEW_WORKING;
    view->jobs_out = (int)count;
    for (size_t i = 0; i < VIEW_JOBS; i++)
        view->jobs[i].error.code = ERROR_NONE;
    for (size_t i = 0; i < count; i++) {
        ViewJob *job = &view->jobs[i];
        job->view = view;
        job->has_slot = false;
        job->job.run = run;
        job->job.ended = job_ended;
        pool_submit(view->connection->server->pool, &view->connection->lanes[view->tier],
                    &job->job);
    }
}

static void fetch_or_send(View *view)
{
    size_t missing = 0;
    for (size_t slot = 0; slot < view->window_size; slot++)
        missing += view->window[slot] == NULL;
    size_t workers = (size_t)view->connection->server->config->server.workers;
    if (missing > 0)
        submit(view, run_fetch, MIN(1 + (missing - 1) / CHUNKS_A_JOB, MIN(workers, VIEW_JOBS)));
    else
        view->phase = VIEW_SENDING;
}

static void job_ended(Job *job)
{
    View *view = ((ViewJob *)job)->view;
    brickset_clear(&((ViewJob *)job)->bricks);
    if (--view->jobs_out > 0)
        return;
    connection_wake(view->connection);
    if (view->ended) {
        free_if_finished(view);
        return;
    }
    view_hear_news(view);
    for (int i = 0; i < VIEW_JOBS; i++) {
        const Error *error = &view->jobs[i].error;
        if (error->code == ERROR_NONE)
            continue;
        /* A step that outlived its revision is simply planned again, and so is an outdated one. */
        if (error->code != ERROR_EXPIRED && !view->unanswered)
            report_failure(view, error);
        view->unanswered = true;
        end_step(view);
        return;
    }
    fetch_or_send(view);
}

static int compare_etags(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

void view_set_have(View *view, Buffer etags)
{
    if (etags.size > 0)
        qsort(etags.data, BUFFER_COUNT(&etags, uint64_t), sizeof(uint64_t), compare_etags);
    buffer_free(&view->have);
    view->have = etags;
    view->have_is_new = true;
}

static bool client_has(const View *view, uint64_t etag)
{
    return view->have.size > 0 &&
           bsearch(&etag, view->have.data, BUFFER_COUNT(&view->have, uint64_t), sizeof etag,
                   compare_etags);
}

static EncodedChunk reply_at(const View *view, size_t slot)
{
    const Wanted *wanted = wanted_at(view, slot);
    const CacheItem *item = view->window[slot];
    return (EncodedChunk){
        wanted->key, wanted->mask, view->snapshot->revision,      view->current.format,
        item->value, item->digest, client_has(view, item->digest)};
}

/* Takes chunks from the window until those to be sent pass `room` bytes, and returns how many. */
static size_t choose_additions(View *view, size_t room, EncodedChunk additions[VIEW_WINDOW])
{
    size_t count = 0;
    for (size_t bytes = 0; view->window_sent < view->window_size && bytes <= room;) {
        const Wanted *wanted = wanted_at(view, view->window_sent);
        const EncodedChunk chunk = reply_at(view, view->window_sent++);
        ChunkAction action =
            plan_deliver(view->plan, wanted, chunk.etag, chunk_triangles(&chunk) > 0);
        if (action == CHUNK_SEND) {
            additions[count++] = chunk;
            bytes += chunk_bytes(&chunk);
        } else if (action == CHUNK_REMOVE) {
            BUFFER_PUSH(&view->step.removed, wanted->key);
        }
    }
    return count;
}

static void put_removals(Buffer *out, Buffer *removed)
{
    put_array(out, "remove", BUFFER_COUNT(removed, ChunkKey));
    for (size_t i = 0; i < BUFFER_COUNT(removed, ChunkKey); i++) {
        ChunkKey key = BUFFER_ITEMS(removed, ChunkKey)[i];
        pack_array(out, 4);
        pack_int(out, key.lod);
        for (int axis = 0; axis < 3; axis++)
            pack_int(out, key.at[axis]);
    }
    out->failed |= removed->failed;
    removed->size = 0;
}

/* Returns whether it was the step's commit. */
static bool send_update(View *view)
{
    Server *server = view->connection->server;
    double rate = view->latest.max_rate;
    EncodedChunk additions[VIEW_WINDOW];
    size_t count = choose_additions(
        view, rate > 0 ? (size_t)CLAMP(view->credit, 0, UPDATE_BYTES) : UPDATE_BYTES, additions);
    bool commits = view->window_sent == chunks_left(view);

    size_t start = view->connection->output.size;
    Buffer *out = begin_update(view, commits ? 4 : 0);
    put_removals(out, &view->step.removed);
    put_array(out, "add", count);
    for (size_t i = 0; i < count; i++)
        pack_chunk(out, &additions[i]);
    put_bool(out, "commit", commits);
    if (commits) {
        put_vec3(out, "position", view->current.position);
        put_uint(out, "revision", view->snapshot->revision);
        put_double(out, "fine_radius", view->step.fine_radius * server_cell_size(server));
        put_bool(out, "settled", view->step.settled);
    }
    view->credit -= rate > 0 ? (double)(out->size - start) : 0;
    server->counters.view_chunks += count;
    server->counters.view_commits += commits;
    return commits;
}

static void on_pace(uv_timer_t *timer)
{
    views_wake_waiting(timer->loop->data);
}

static bool has_credit(View *view)
{
    double rate = view->latest.max_rate;
    int64_t now = clock_now();
    view->credit =
        MIN(view->credit + rate * (double)(now - view->credited_at) / SECOND, rate * BURST_SECONDS);
    view->credited_at = now;
    if (rate == 0 || view->credit >= 0)
        return true;
    uv_timer_t *pace = &view->connection->server->pace;
    if (!uv_is_active((uv_handle_t *)pace))
        uv_timer_start(pace, on_pace, PACE_MS, 0);
    return false;
}

static int choose_splits(View *view)
{
    /* A client that resumes has the fine chunks already, and none of those on the way to them. */
    if (BUFFER_COUNT(&view->have, uint64_t) >= RESUMING_ETAGS)
        return INT_MAX;
    /* An edit gets a step of its own, but not every step, or digging would stall the loading. */
    view->refined_last = extent_is_empty(view->edited) || !view->refined_last;
    double rate = view->current.max_rate;
    if (!view->refined_last)
        return 0;
    return rate > 0 ? (int)CLAMP(rate * STEP_SECONDS / BYTES_A_SPLIT, 1, SPLITS_A_STEP)
                    : SPLITS_A_STEP;
}

static void begin_step(View *view)
{
    if (view->latest.format != view->current.format)
        plan_forget(view->plan);
    view->current = view->latest;
    view->unanswered = view->have_is_new = false;
    view->splits = choose_splits(view);
    view->tier = view->step.settled || view->splits == 0 ? JOB_UPKEEP : JOB_LOADING;
    view_take_news(view);
    view->window_start = 0;
    if (extent_is_empty(view->step_edited) &&
        plan_suits(view->plan, view->current.viewpoint, &view->step.fine_radius)) {
        open_window(view);
        view->phase = VIEW_SENDING;
    } else {
        submit(view, run_plan, 1);
    }
}

static bool has_work(const View *view)
{
    return !view->failed && (view->phase != VIEW_IDLE || view->unanswered || !view->step.settled ||
                             view_has_news(view));
}

static bool awaits_revision(View *view)
{
    uint64_t revision = view->connection->server->news.revision;
    if (revision >= view->latest.min_revision)
        return false;
    if (clock_now() >= view->latest.wait_until) {
        Error error;
        revision_late(&error, view->latest.min_revision, revision);
        report_failure(view, &error);
    }
    return true;
}

static bool was_left(const View *view)
{
    const Viewpoint *now = &view->latest.viewpoint;
    return view->unanswered &&
           vec3_length(vec3_sub(now->position, view->current.viewpoint.position)) >= now->radius;
}

/* Returns whether the view goes on. */
static bool send_some(View *view)
{
    if (send_update(view)) {
        view->retry_at = 0;
        end_step(view);
        if (view->step.settled && !view->have_is_new)
            buffer_free(&view->have);
        return view->unanswered || view->current.viewpoint.radius > 0;
    }
    if (view->window_sent == view->window_size && was_left(view)) {
        end_step(view);
    } else if (view->window_sent == view->window_size) {
        close_window(view);
        open_window(view);
        fetch_or_send(view);
    }
    return true;
}

static void advance(View *view)
{
    Connection *connection = view->connection;
    while (has_work(view) && view->phase != VIEW_WORKING && has_credit(view)) {
        if (connection_unsent(connection) >= VIEW_BACKLOG) {
            connection->wants_room = true;
            return;
        }
        if (view->phase == VIEW_IDLE && awaits_revision(view))
            return;
        if (view->phase == VIEW_IDLE) {
            begin_step(view);
        } else if (!send_some(view)) {
            view_end(view);
            return;
        }
    }
}

void views_advance(Connection *connection)
{
    View *view;
    View *next;
    cds_list_for_each_entry_safe (view, next, &connection->views, link)
        advance(view);
    /* Another goes first next time, so that they share the room. */
    if (!cds_list_empty(&connection->views))
        cds_list_move(connection->views.prev, &connection->views);
}

bool views_are_busy(const Connection *connection)
{
    const View *view;
    cds_list_for_each_entry (view, &connection->views, link) {
        if (has_work(view))
            return true;
    }
    return false;
}

void views_end_all(Connection *connection)
{
    View *view;
    View *next;
    cds_list_for_each_entry_safe (view, next, &connection->views, link)
        view_end(view);
}

void views_wake_waiting(Server *server)
{
    View *view;
    cds_list_for_each_entry (view, &server->views, server_link) {
        view->failed &= !view->retry_at || clock_now() < view->retry_at;
        if (has_work(view) && view->phase != VIEW_WORKING)
            connection_wake(view->connection);
    }
}

View *view_create(Connection *connection, int64_t id)
{
    View *view = calloc(1, sizeof *view);
    Plan *plan = plan_create();
    if (!view || !plan) {
        free(view);
        plan_destroy(plan);
        return NULL;
    }
    view->connection = connection;
    view->id = id;
    view->plan = plan;
    view->step.scope = NO_EXTENT;
    view->edited = NO_EXTENT;
    view->heard = connection->server->news.revision;
    cds_list_add_tail(&view->link, &connection->views);
    cds_list_add_tail(&view->server_link, &connection->server->views);
    connection->view_count++;
    connection_keep_kernel_queue_short(connection);
    return view;
}
