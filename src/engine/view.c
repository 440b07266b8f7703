/* Decides when a view takes a step and how large, and turns steps into updates. */
#include "engine/view.h"

#include <assert.h>
#include <limits.h>
#include <stdlib.h>

#include "engine/internal.h"
#include "engine/read.h"
#include "engine/view/loader.h"

#define RETRY_TIME SECOND /* after `unavailable` */
#define STEP_SECONDS 0.25 /* that a step should take at the viewer's rate */
#define BYTES_A_SPLIT (100.0 * KIB)

enum {
    SPLITS_A_STEP = 8,
    RESUMING_ETAGS = 8,
};

struct View {
    World *world;
    Account *account;
    ViewListener *listener;
    struct cds_list_head link;
    bool has_ended;

    ViewRequest request;
    int64_t wait_until; /* for the request's revision */
    bool is_unanswered; /* no step has begun since the request */
    bool is_resting;    /* after an error, until the next request */
    int64_t retry_at;   /* or until then, if this is not 0 */
    Buffer held;        /* of etags, in order */
    bool held_is_new;   /* it came after the step in hand began */

    ViewRequest answering; /* the request that the step in hand is for */
    bool refined_last;     /* that step was free to refine */
    EditCursor cursor;
    Loader loader;
};

static void free_view(View *view)
{
    ViewListener *listener = view->listener;
    loader_free(&view->loader);
    buffer_free(&view->held);
    free(view);
    listener->freed(listener);
}

void view_end(View *view)
{
    view->has_ended = true;
    cds_list_del(&view->link);
    if (view->loader.state == LOADER_WORKING)
        loader_cancel(&view->loader);
    else
        free_view(view);
}

static void report_failure(View *view, const Error *error)
{
    const bool was_reported = view->retry_at != 0;
    view->is_resting = true;
    view->retry_at = error->code == ERROR_UNAVAILABLE ? clock_now() + RETRY_TIME : 0;
    if (!was_reported || !view->retry_at)
        view->listener->update(view->listener, &(ViewUpdate){.error = error});
}

static void check_edits(View *view, const Snapshot *snapshot)
{
    cursor_advance(&view->cursor, &view->world->recent, view->loader.plan, view->loader.step.scope,
                   snapshot);
}

static void on_loader_returned(Loader *loader, const Error *error)
{
    View *view = CONTAINER_OF(loader, View, loader);
    if (view->has_ended) {
        free_view(view);
        return;
    }
    view->listener->wake(view->listener);
    /* The plan could not be checked while a job had it. */
    const Snapshot *snapshot = timeline_latest(view->world->timeline);
    check_edits(view, snapshot);
    snapshot_release(snapshot);
    if (!error) {
        loader_load_window(loader);
        return;
    }
    /* A step that outlived its revision or its request is simply planned again. */
    if (error->code != ERROR_EXPIRED && !view->is_unanswered)
        report_failure(view, error);
    view->is_unanswered = true;
    loader_end_step(loader);
}

View *view_create(World *world, Account *account, ViewListener *listener)
{
    View *view = calloc(1, sizeof *view);
    Plan *plan = plan_create();
    if (!view || !plan) {
        free(view);
        plan_destroy(plan);
        return NULL;
    }
    view->world = world;
    view->account = account;
    view->listener = listener;
    view->is_resting = true;
    view->cursor = cursor_at_latest(&world->recent);
    view->loader = (Loader){plan,           world->workers,     world->settings.workers,
                            &world->chunks, on_loader_returned, .step.scope = NO_EXTENT};
    cds_list_add_tail(&view->link, &world->views);
    return view;
}

void view_request(View *view, const ViewRequest *request)
{
    view->request = *request;
    view->wait_until = clock_now() + REVISION_WAIT_MS * MILLISECOND;
    view->is_unanswered = true;
    view->is_resting = false;
    view->retry_at = 0;
}

void view_set_held(View *view, Buffer etags)
{
    if (etags.size > 0)
        qsort(etags.data, BUFFER_COUNT(&etags, uint64_t), sizeof(uint64_t), etag_compare);
    buffer_free(&view->held);
    view->held = etags;
    view->held_is_new = true;
}

size_t view_bytes(const View *view)
{
    return sizeof *view + view->held.capacity + plan_bytes(view->request.viewpoint);
}

bool view_has_work(const View *view)
{
    return !view->is_resting && (view->loader.state != LOADER_IDLE || view->is_unanswered ||
                                 !view->loader.step.settled || cursor_needs_step(&view->cursor));
}

bool view_can_advance(const View *view)
{
    return view->loader.state != LOADER_WORKING && view_has_work(view);
}

static int choose_splits(View *view)
{
    /* A viewer that resumes has the fine chunks already, and none of those on the way to them. */
    if (BUFFER_COUNT(&view->held, uint64_t) >= RESUMING_ETAGS)
        return INT_MAX;
    /* An edit gets a step of its own, but not every step, or digging would stall the loading. */
    view->refined_last = extent_is_empty(view->cursor.edited) || !view->refined_last;
    if (!view->refined_last)
        return 0;
    const double rate = view->request.max_rate;
    return rate > 0 ? (int)CLAMP(rate * STEP_SECONDS / BYTES_A_SPLIT, 1, SPLITS_A_STEP)
                    : SPLITS_A_STEP;
}

static void begin_step(View *view)
{
    assert(view->cursor.checked == view->world->recent.revision);
    view->answering = view->request;
    view->is_unanswered = view->held_is_new = false;
    StepGoal goal = {view->request.viewpoint, .splits = choose_splits(view),
                     .format = view->request.format};
    const bool is_upkeep = view->loader.step.settled || goal.splits == 0;
    goal.queue = &view->account->queues[is_upkeep ? JOB_UPKEEP : JOB_LOADING];
    goal.snapshot = cursor_begin_step(&view->cursor, view->world->timeline, &goal.edited);
    loader_begin_step(&view->loader, goal);
}

static ViewProgress begin_step_or_wait(View *view)
{
    const uint64_t revision = view->world->recent.revision;
    if (revision >= view->request.min_revision) {
        begin_step(view);
        return VIEW_ADVANCED;
    }
    if (clock_now() >= view->wait_until) {
        Error error;
        revision_is_late(&error, view->request.min_revision, revision);
        report_failure(view, &error);
    }
    return VIEW_WAITS;
}

static void give_update(View *view, size_t room)
{
    Loader *loader = &view->loader;
    Buffer *removed = &loader->step.removed;
    EncodedChunk added[WINDOW_CHUNKS];
    const size_t added_count = loader_take(loader, room, &view->held, added);
    const ViewUpdate update = {
        .removed = BUFFER_ITEMS(removed, ChunkKey),
        .removed_count = BUFFER_COUNT(removed, ChunkKey),
        .added = added,
        .added_count = added_count,
        .lacks_removals = removed->failed,
        .is_commit = loader_has_taken_step(loader),
        .position = view->answering.position,
        .revision = loader->goal.snapshot->revision,
        .fine_radius = loader->step.fine_radius * world_cell_size(view->world),
        .settled = loader->step.settled,
    };
    view->listener->update(view->listener, &update);
    removed->size = 0;
}

/* Whether the viewer has gone so far that the rest of the step is of no use to it. */
static bool has_left_step(const View *view)
{
    const Viewpoint *now = &view->request.viewpoint;
    return view->is_unanswered &&
           vec3_length(vec3_sub(now->position, view->answering.viewpoint.position)) >= now->radius;
}

ViewProgress view_advance(View *view, size_t room)
{
    Loader *loader = &view->loader;
    if (loader->state == LOADER_IDLE)
        return begin_step_or_wait(view);
    give_update(view, room);
    if (loader_has_taken_step(loader)) {
        view->retry_at = 0;
        loader_end_step(loader);
        if (loader->step.settled && !view->held_is_new)
            buffer_free(&view->held);
        const bool goes_on = view->is_unanswered || view->answering.viewpoint.radius > 0;
        return goes_on ? VIEW_ADVANCED : VIEW_FINISHED;
    }
    if (loader_has_taken_window(loader) && has_left_step(view))
        loader_end_step(loader);
    else if (loader_has_taken_window(loader))
        loader_next_window(loader);
    return VIEW_ADVANCED;
}

void views_check_edits(World *world)
{
    const uint64_t before = world->views_told_of;
    const uint64_t now = world->recent.revision;
    if (before == now)
        return;
    const Snapshot *snapshot = timeline_latest(world->timeline);
    View *view;
    cds_list_for_each_entry (view, &world->views, link) {
        if (view->loader.state == LOADER_WORKING)
            continue;
        check_edits(view, snapshot);
        const uint64_t awaited = view->request.min_revision;
        if (cursor_needs_step(&view->cursor) || (awaited > before && awaited <= now))
            view->listener->wake(view->listener);
    }
    world->views_told_of = now;
    snapshot_release(snapshot);
}

void views_check_deadlines(World *world)
{
    View *view;
    cds_list_for_each_entry (view, &world->views, link) {
        view->is_resting &= !view->retry_at || clock_now() < view->retry_at;
        if (view_can_advance(view))
            view->listener->wake(view->listener);
    }
}
