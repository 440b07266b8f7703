/* Decides when a view takes a step and how large, and turns steps into updates. */
#include "engine/view.h"

#include <assert.h>
#include <stdlib.h>

#include "base/allocation.h"
#include "engine/internal.h"
#include "engine/read.h"
#include "engine/view/loader.h"

#define RETRY_TIME SECOND       /* after `unavailable` */
#define STEP_SECONDS 0.25       /* that a step should take at the viewer's rate */
#define AHEAD_SECONDS 0.1       /* the same, where chunks can be sent ahead */
#define STALE_TIME (5 * SECOND) /* that a step may keep a snapshot which has expired */

enum {
    SPLITS_PER_STEP = 8,
    RESUMING_ETAGS = 8,
    LEAST_KEEP_AHEAD = 64, /* with less, a chunk that was sent ahead could be dropped unused */
};

struct View {
    World *world;
    ViewListener *listener;
    struct cds_list_head link;
    bool has_committed, has_ended;
    size_t loader_bytes; /* as they were before any load that is under way */

    ViewRequest request;
    int64_t wait_until; /* for the request's revision */
    bool is_unanswered; /* no step has begun since the request */
    bool is_resting;    /* after an error, until the next request */
    int64_t retry_at;   /* or until then, if this is not 0 */
    Buffer held;        /* of etags, in order */
    bool held_is_new;   /* it came after the step in hand began */

    /* The step in hand, or else the last. */
    ViewRequest answering;
    int64_t step_began_at;
    JobClass job_class;
    bool refined_last; /* it was free to refine */
    Account *account;  /* of the load under way */
    EditCursor cursor;
    Loader loader;
};

static bool is_in_step(const View *view)
{
    return view->loader.goal.snapshot != NULL;
}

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
    if (loader_is_busy(&view->loader))
        loader_cancel(&view->loader);
    else
        free_view(view);
}

/* The next step makes up for it. */
static void abandon_step(View *view)
{
    view->is_unanswered = true;
    /* The plan learns of edits when the step is planned. */
    if (!view->loader.is_planned)
        view->cursor.edited = extent_join(view->cursor.edited, view->loader.goal.edited);
    loader_end_step(&view->loader);
}

static void report_failure(View *view, const Error *error)
{
    const bool was_reported = view->retry_at != 0;
    view->is_resting = true;
    view->retry_at = error->code == ERROR_UNAVAILABLE ? clock_now() + RETRY_TIME : 0;
    if (!was_reported || !view->retry_at)
        view->listener->update(view->listener, &(ViewUpdate){.error = error});
}

void view_rest(View *view, const Error *error)
{
    report_failure(view, error);
    if (view->loader.load)
        loader_cancel(&view->loader);
    else if (is_in_step(view))
        abandon_step(view);
}

static void check_edits(View *view, const Snapshot *snapshot)
{
    cursor_advance(&view->cursor, &view->world->recent, view->loader.plan, view->loader.step.scope,
                   snapshot);
}

static bool is_lattice(const View *view)
{
    return view->request.format == FORMAT_LATTICE;
}

/* Returns an update with no chunks, which is a commit if the step has been taken. */
static ViewUpdate begin_update(const View *view)
{
    const Loader *loader = &view->loader;
    const Step *step = &loader->step;
    return (ViewUpdate){
        .is_incomplete = step->removed.failed,
        .is_commit = loader_has_taken_step(loader),
        .commit = {step->viewpoint.metres, loader->goal.snapshot->revision,
                   step->fine_radius * world_cell_size(view->world), step->settled},
    };
}

static void give_update(View *view, const ViewUpdate *update)
{
    if (update->is_commit || update->is_incomplete ||
        update->added_count + update->removed_count + update->ops.size > 0)
        view->listener->update(view->listener, update);
    buffer_free(&view->loader.step.removed);
    if (!update->is_commit)
        return;
    view->retry_at = 0;
    view->has_committed = true;
    loader_end_step(&view->loader);
    if (is_lattice(view) || (update->commit.settled && !view->held_is_new))
        buffer_free(&view->held);
}

static void give_meshes(View *view)
{
    Loader *loader = &view->loader;
    EncodedChunk added[LOAD_CHUNKS];
    const size_t count = loader->load ? loader_take(loader, &view->held, added) : 0;
    ViewUpdate update = begin_update(view);
    update.added = added;
    update.added_count = count;
    update.removed = BUFFER_ITEMS(&loader->step.removed, ChunkKey);
    update.removed_count = BUFFER_COUNT(&loader->step.removed, ChunkKey);
    give_update(view, &update);
}

static void give_ops(View *view)
{
    Loader *loader = &view->loader;
    Mirror *mirror = &loader->mirror;
    LoadedContour contours[LOAD_CHUNKS];
    const size_t count = loader->load ? loader_take_contours(loader, &view->held, contours) : 0;
    ViewUpdate update = begin_update(view);
    for (size_t i = 0; i < BUFFER_COUNT(&loader->step.removed, ChunkKey); i++)
        mirror_hide(mirror, BUFFER_ITEMS(&loader->step.removed, ChunkKey)[i]);
    for (const LoadedContour *each = contours; each < contours + count; each++)
        update.added_count +=
            each->is_ahead ? mirror_store(mirror, each) : mirror_show(mirror, each);
    if (update.is_commit)
        mirror_commit(mirror, update.commit, view->request.keep);
    update.ops = (Bytes){mirror->ops.data, mirror->ops.size};
    update.is_incomplete |= mirror->ops.failed;
    give_update(view, &update);
    buffer_free(&mirror->ops);
}

/* Gives the chunks of the load, if there is one, and the commit if they end the step. */
static void give_chunks(View *view)
{
    if (is_lattice(view))
        give_ops(view);
    else
        give_meshes(view);
}

static void take_load(View *view)
{
    const Error *error = loader_error(&view->loader);
    /* The plan could not be checked while a job had it. */
    const Snapshot *snapshot = timeline_latest(view->world->timeline);
    check_edits(view, snapshot);
    snapshot_release(snapshot);
    if (!error) {
        give_chunks(view);
        return;
    }
    /* A step that outlived its revision or its request is simply planned again. */
    if (error->code != ERROR_EXPIRED && !view->is_unanswered && !view->is_resting)
        report_failure(view, error);
    abandon_step(view);
}

void view_deliver(View *view)
{
    take_load(view);
    loader_end_load(&view->loader);
}

static void on_loaded(Loader *loader)
{
    View *view = CONTAINER_OF(loader, View, loader);
    view->account->under_way--;
    if (view->has_ended)
        free_view(view);
    else
        view->listener->wake(view->listener);
}

View *view_create(World *world, ViewListener *listener)
{
    View *view = calloc(1, sizeof *view);
    Plan *plan = plan_create();
    if (!view || !plan) {
        free(view);
        plan_destroy(plan);
        return NULL;
    }
    view->world = world;
    view->listener = listener;
    view->is_resting = true;
    view->cursor = cursor_at_latest(&world->recent);
    view->loader = (Loader){plan,           world->workers, world->settings.workers,
                            &world->chunks, on_loaded,      .step.scope = NO_EXTENT};
    cds_list_add_tail(&view->link, &world->views);
    return view;
}

void view_request(View *view, const ViewRequest *request)
{
    if (request->format == FORMAT_LATTICE && !is_lattice(view))
        loader_use_contours(&view->loader);
    view->request = *request;
    view->request.viewpoint.metres = request->position;
    view->wait_until = clock_now() + REVISION_WAIT_MS * MILLISECOND;
    view->is_unanswered = true;
    view->is_resting = false;
    view->retry_at = 0;
}

void view_set_held(View *view, Buffer etags)
{
    if (etags.size > 0)
        qsort(etags.data, BUFFER_COUNT(&etags, uint64_t), sizeof(uint64_t), etag_compare);
    if (is_lattice(view) && view->has_committed)
        buffer_free(&etags);
    buffer_free(&view->held);
    view->held = etags;
    view->held_is_new = true;
}

size_t view_bytes(const View *view)
{
    const Loader *loader = &view->loader;
    return allocation_size(view) + allocation_size(view->held.data) +
           (loader->load ? view->loader_bytes + allocation_size(loader->load)
                         : loader_bytes(loader));
}

size_t view_expected_bytes(const ViewRequest *request)
{
    const Viewpoint viewpoint = request->viewpoint;
    const bool has_mirror = request->format == FORMAT_LATTICE && viewpoint.radius > 0;
    /* About half of a plan's leaves are known to be empty, and are not sent. */
    const size_t mirrored =
        has_mirror ? (size_t)viewpoint_chunks(viewpoint) / 2 + request->keep : 0;
    return sizeof(View) + plan_expected_bytes(viewpoint) + mirror_expected_bytes(mirrored);
}

ViewState view_state(const View *view)
{
    if (view->loader.load)
        return loader_is_busy(&view->loader) ? VIEW_LOADING : VIEW_LOADED;
    if (view->is_resting)
        return VIEW_IDLE;
    if (is_in_step(view))
        return VIEW_READY;
    if (!view->is_unanswered && view->answering.viewpoint.radius == 0)
        return VIEW_FINISHED;
    if (!view->is_unanswered && view->loader.step.settled && !cursor_needs_step(&view->cursor))
        return VIEW_IDLE;
    return view->world->recent.revision < view->request.min_revision ? VIEW_WAITING : VIEW_READY;
}

/* A step's chunks are counted by their usual size. */
static Budget paced_budget(const ViewRequest *request)
{
    const double chunk_bytes = request->format == FORMAT_LATTICE   ? 2.5 * KIB
                               : request->format == FORMAT_MESHOPT ? 5 * KIB
                                                                   : 20 * KIB;
    const bool wants_ahead = request->format == FORMAT_LATTICE && request->keep >= LEAST_KEEP_AHEAD;
    const double bytes = request->max_rate * (wants_ahead ? AHEAD_SECONDS : STEP_SECONDS);
    return (Budget){SPLITS_PER_STEP, (int)CLAMP(bytes / chunk_bytes, 1, UNLIMITED), wants_ahead};
}

static Budget choose_budget(View *view)
{
    /* A viewer that resumes has the fine chunks already, and none of those on the way to them. */
    if (BUFFER_COUNT(&view->held, uint64_t) >= RESUMING_ETAGS)
        return (Budget){UNLIMITED, .chunks = UNLIMITED};
    /* An edit gets a step of its own, but not every step, or digging would stall the loading. */
    view->refined_last = extent_is_empty(view->cursor.edited) || !view->refined_last;
    if (!view->refined_last)
        return (Budget){0, .chunks = view->request.max_rate > 0 ? 0 : UNLIMITED};
    return view->request.max_rate > 0 ? paced_budget(&view->request)
                                      : (Budget){SPLITS_PER_STEP, .chunks = UNLIMITED};
}

static void begin_step(View *view)
{
    assert(view->cursor.checked == view->world->recent.revision);
    view->answering = view->request;
    view->is_unanswered = view->held_is_new = false;
    StepGoal goal = {view->request.viewpoint, .budget = choose_budget(view),
                     .format = view->request.format};
    view->job_class =
        view->loader.step.settled || goal.budget.splits == 0 ? JOB_UPKEEP : JOB_LOADING;
    view->step_began_at = clock_now();
    Extent added;
    goal.snapshot = cursor_begin_step(&view->cursor, view->world->timeline, &goal.edited, &added);
    survey_note_solid(&view->loader.survey, added);
    loader_begin_step(&view->loader, goal);
}

/* Whether the viewer has gone so far that the rest of the step is of no use to it. */
static bool has_left_step(const View *view)
{
    const Viewpoint *now = &view->request.viewpoint;
    return view->is_unanswered && view->world->recent.revision >= view->request.min_revision &&
           vec3_length(vec3_sub(now->position, view->answering.viewpoint.position)) >= now->radius;
}

void view_advance(View *view, Account *account, size_t room)
{
    Loader *loader = &view->loader;
    if (is_in_step(view) && has_left_step(view))
        abandon_step(view);
    if (!is_in_step(view))
        begin_step(view);
    if (loader_has_taken_step(loader)) {
        give_chunks(view);
        return;
    }
    view->loader_bytes = loader_bytes(loader);
    if (loader_load(loader, &account->queues[view->job_class], room)) {
        view->account = account;
        account->under_way++;
    } else {
        Error error;
        error_no_memory(&error);
        view_rest(view, &error);
    }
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
        if (view->loader.load)
            continue;
        check_edits(view, snapshot);
        const uint64_t awaited = view->request.min_revision;
        if (cursor_needs_step(&view->cursor) || (awaited > before && awaited <= now))
            view->listener->wake(view->listener);
    }
    world->views_told_of = now;
    snapshot_release(snapshot);
}

static void check_deadlines(View *view, int64_t now)
{
    World *world = view->world;
    view->is_resting &= !view->retry_at || now < view->retry_at;
    const ViewState state = view_state(view);
    if (state == VIEW_WAITING && now >= view->wait_until) {
        Error error;
        revision_is_late(&error, view->request.min_revision, world->recent.revision);
        report_failure(view, &error);
    } else if (state != VIEW_READY) {
        return;
    }
    /* A snapshot that only slow viewers hold would be memory outside every budget. */
    if (is_in_step(view) && now - view->step_began_at > STALE_TIME &&
        view->loader.goal.snapshot->revision < timeline_oldest(world->timeline))
        abandon_step(view);
    view->listener->wake(view->listener);
}

void views_check_deadlines(World *world)
{
    const int64_t now = clock_now();
    View *view;
    cds_list_for_each_entry (view, &world->views, link)
        check_deadlines(view, now);
}
