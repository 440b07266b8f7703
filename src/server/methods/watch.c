/* `watch` and `unwatch`. A watch that starts in the past first catches up from the log, and holds
 * back new changes until it has. */
#include "engine/watch.h"

#include <stdlib.h>

#include "base/allocation.h"
#include "server/limits.h"
#include "server/methods/methods.gen.h"
#include "server/methods/shapes.h"
#include "server/session/quota.h"
#include "server/session/task.h"

typedef struct CatchUp CatchUp;

typedef struct Watcher {
    Subscription subscription;
    Watch watch;
    Session *session;
    Charge charge;
    CatchUp *catching_up;
} Watcher;

struct CatchUp {
    Task task;
    Watcher *watcher; /* NULL once the watch has ended. Only the loop thread uses it. */
    PastChanges past;
};

static void send_change(const Watcher *watcher, Change change)
{
    const double cell_size = world_cell_size(watcher->session->service->world);
    const WireChange wire = {(uint64_t)watcher->subscription.id, change.revision,
                             box_in_metres(change.written, cell_size)};
    wire_notify_changed(&watcher->session->connection.output, &wire);
}

static SendResult watcher_send(Subscription *subscription)
{
    Watcher *watcher = (Watcher *)subscription;
    if (watcher->catching_up || !watch_has_change(&watcher->watch))
        return SEND_DONE;
    if (connection_is_clogged(&watcher->session->connection))
        return SEND_NEEDS_ROOM;
    send_change(watcher, watch_take_change(&watcher->watch));
    return SEND_DONE;
}

/* Sends at once if there is room, so that each revision gets a notification of its own. */
static void on_changed(Watch *watch)
{
    Subscription *subscription = &CONTAINER_OF(watch, Watcher, watch)->subscription;
    watcher_send(subscription);
    subscription_wake(subscription);
}

static void watcher_end(Subscription *subscription)
{
    Watcher *watcher = (Watcher *)subscription;
    if (watcher->catching_up)
        watcher->catching_up->watcher = NULL;
    watch_end(&watcher->watch);
    session_charge(watcher->session, &watcher->charge, (Charge){0});
    free(watcher);
}

static const SubscriptionKind watcher_kind = {ROLE_READ, .is_light = true, .send = watcher_send,
                                              .end = watcher_end};

/* Returns whether a watch had this id. If not, `count` is how many watches the session has. */
static bool end_by_id(Session *session, int64_t id, size_t *count)
{
    Subscription *found = subscription_find(&session->subscriptions, &watcher_kind, id, count);
    if (found)
        subscription_end(found);
    return found != NULL;
}

static Outcome catch_up_run(Read *read, const Reader *reader, int64_t deadline)
{
    (void)reader;
    return watch_read_past(&((CatchUp *)read)->past, read, deadline);
}

static void catch_up_write(Task *task, Buffer *out)
{
    CatchUp *catch_up = (CatchUp *)task;
    Watcher *watcher = catch_up->watcher;
    const Buffer *changes = &catch_up->past.changes;
    wire_pack_started(out, &(WireStarted){catch_up->past.until});
    if (!watcher)
        return;
    for (size_t i = 0; i < BUFFER_COUNT(changes, Change); i++)
        send_change(watcher, BUFFER_ITEMS(changes, Change)[i]);
    watcher->catching_up = NULL;
    catch_up->watcher = NULL;
    on_changed(&watcher->watch);
}

/* Ends the watch if catching up failed or was cancelled. */
static void catch_up_release(Task *task)
{
    CatchUp *catch_up = (CatchUp *)task;
    if (catch_up->watcher)
        subscription_end(&catch_up->watcher->subscription);
    buffer_free(&catch_up->past.changes);
}

static bool start_in_the_past(Call *call, Watcher *watcher, uint64_t since)
{
    static const TaskKind kind = {catch_up_run, catch_up_write, catch_up_release,
                                  .uses_store = true};
    CatchUp *catch_up = task_create(call, &kind, sizeof *catch_up);
    if (!catch_up) {
        subscription_end(&watcher->subscription);
        return false;
    }
    catch_up->watcher = watcher;
    catch_up->past =
        (PastChanges){watcher->watch.box, since, watcher->watch.since, .limit = MAX_LOG_ENTRIES};
    watcher->catching_up = catch_up;
    task_start(&catch_up->task, (Moment){0}, MAX_LOG_ENTRIES * (sizeof(Change) + 128));
    return true;
}

bool method_watch(Call *call, const WireWatchArgs *args)
{
    Session *session = call->session;
    const uint64_t now = world_revision(call->world);
    const uint64_t since = args->has_since ? args->since : now;
    const int64_t id = (int64_t)args->id;
    const Box box = read_box(&args->box, world_cell_size(call->world), &call->error);
    if (!args_ok(&call->error))
        return false;
    size_t count;
    const bool is_new = !end_by_id(session, id, &count);
    if (is_new && count >= MAX_WATCHES)
        return FAIL(&call->error, ERROR_TOO_LARGE, "a connection may have %zu watches",
                    MAX_WATCHES);
    if (is_new && !quota_admit(session, WORK_SUBSCRIPTION, sizeof(Watcher), &call->error))
        return false;

    Watcher *watcher = malloc(sizeof *watcher);
    if (!watcher)
        return error_no_memory(&call->error);
    *watcher =
        (Watcher){.watch = {box, MAX(now, since), .changed = on_changed}, .session = session};
    subscription_add(&session->subscriptions, &watcher->subscription, &watcher_kind, id);
    world_watch(call->world, &watcher->watch);
    session_charge(session, &watcher->charge, charge_of(allocation_size(watcher), 0));
    if (since < now)
        return start_in_the_past(call, watcher, since);
    wire_pack_started(call_reply(call), &(WireStarted){now});
    return true;
}

bool method_unwatch(Call *call, const WireUnwatchArgs *args)
{
    const WireUnwatchResult result = {end_by_id(call->session, (int64_t)args->id, &(size_t){0})};
    wire_pack_unwatch_result(call_reply(call), &result);
    return true;
}
