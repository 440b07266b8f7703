/* `watch` and `unwatch`. A watch hears of the revisions after `heard`. One that starts in the past
 * first catches up from the log, and holds what comes meanwhile. */
#include "server/watch.h"

#include <stdlib.h>

#include "server/call.h"
#include "server/limits.h"
#include "server/quota.h"
#include "server/shapes.h"

typedef struct Change {
    uint64_t revision;
    Extent written;
} Change;

typedef struct WatchTask WatchTask;

typedef struct Watch {
    Connection *connection;
    struct cds_list_head server_link, link;
    int64_t id;
    Box box;
    uint64_t heard;
    Change held;
    WatchTask *catching_up;
} Watch;

struct WatchTask {
    Task task;
    Watch *watch; /* NULL once that has ended; the loop's */
    Box box;
    uint64_t scanned, until;
    Buffer changes; /* of Change; past MAX_LOG_ENTRIES, the last takes in the rest */
};

static void merge(Change *into, Change change)
{
    *into = (Change){change.revision, extent_join(into->written, change.written)};
}

static void send_change(const Watch *watch, Change change)
{
    Buffer *out = &watch->connection->output;
    rpc_begin_notification(out, "changed");
    pack_map(out, 4);
    put_int(out, "id", watch->id);
    put_uint(out, "revision", change.revision);
    put_extent(out, change.written, server_cell_size(watch->connection->server));
}

static void send_held(Watch *watch)
{
    if (watch->catching_up || extent_is_empty(watch->held.written))
        return;
    if (connection_is_clogged(watch->connection)) {
        watch->connection->wants_room = true;
        return;
    }
    send_change(watch, watch->held);
    watch->held.written = NO_EXTENT;
}

void watches_announce(Server *server, const LogEntry *edit)
{
    Box around = extent_box(entry_written_if_in(edit, box_grow((Box){0}, INFINITY)));
    Watch *watch;
    cds_list_for_each_entry (watch, &server->watches, server_link) {
        if (edit->revision <= watch->heard || box_distance(around, watch->box) > 0)
            continue;
        Change change = {edit->revision, entry_written_if_in(edit, watch->box)};
        if (!extent_is_empty(change.written)) {
            merge(&watch->held, change);
            send_held(watch);
            connection_wake(watch->connection);
        }
    }
}

void watches_flush(Connection *connection)
{
    Watch *watch;
    cds_list_for_each_entry (watch, &connection->watches, link)
        send_held(watch);
}

static void watch_end(Watch *watch)
{
    if (watch->catching_up)
        watch->catching_up->watch = NULL;
    watch->connection->watch_count--;
    quota_charge(watch->connection, sizeof *watch, 0);
    cds_list_del(&watch->link);
    cds_list_del(&watch->server_link);
    free(watch);
}

void watches_end_all(Connection *connection)
{
    Watch *watch;
    Watch *next;
    cds_list_for_each_entry_safe (watch, next, &connection->watches, link)
        watch_end(watch);
}

static bool end_by_id(Connection *connection, int64_t id)
{
    Watch *watch;
    cds_list_for_each_entry (watch, &connection->watches, link) {
        if (watch->id == id) {
            watch_end(watch);
            return true;
        }
    }
    return false;
}

static bool note_entry(Task *task, const LogEntry *entry)
{
    WatchTask *past = (WatchTask *)task;
    Change change = {entry->revision, entry_written_if_in(entry, past->box)};
    if (!extent_is_empty(change.written)) {
        if (BUFFER_COUNT(&past->changes, Change) < MAX_LOG_ENTRIES)
            BUFFER_PUSH(&past->changes, change);
        else
            merge(&BUFFER_ITEMS(&past->changes, Change)[MAX_LOG_ENTRIES - 1], change);
    }
    return past->scanned < past->until;
}

static Outcome catch_up(Task *task, const Reader *reader, int64_t deadline)
{
    (void)reader;
    WatchTask *past = (WatchTask *)task;
    if (!task_scan_log(task, &past->scanned, note_entry, deadline))
        return OUTCOME_FAILED;
    return past->scanned < past->until ? OUTCOME_YIELDED
                                       : outcome_of_buffer(&past->changes, &task->error);
}

static void pack_started(Buffer *out, uint64_t revision)
{
    pack_map(out, 1);
    put_uint(out, "revision", revision);
}

static void caught_up(Task *task, Buffer *out)
{
    WatchTask *past = (WatchTask *)task;
    Watch *watch = past->watch;
    pack_started(out, past->until);
    if (!watch)
        return;
    for (size_t i = 0; i < BUFFER_COUNT(&past->changes, Change); i++)
        send_change(watch, BUFFER_ITEMS(&past->changes, Change)[i]);
    watch->catching_up = NULL;
    past->watch = NULL;
    send_held(watch);
}

/* A watch that failed to catch up, or was cancelled, does not go on. */
static void release_past(Task *task)
{
    WatchTask *past = (WatchTask *)task;
    if (past->watch)
        watch_end(past->watch);
    buffer_free(&past->changes);
}

static bool start_in_the_past(Call *call, Watch *watch, uint64_t since)
{
    static const TaskKind kind = {catch_up, caught_up, release_past, .on_clerk = true};
    WatchTask *past = task_create(call, &kind, sizeof *past);
    if (!past) {
        watch_end(watch);
        return false;
    }
    past->watch = watch;
    past->box = watch->box;
    past->scanned = since;
    past->until = watch->heard;
    watch->catching_up = past;
    task_start(&past->task, (Moment){0}, MAX_LOG_ENTRIES * (sizeof(Change) + 128));
    return true;
}

bool method_watch(Call *call)
{
    static const char *const keys[] = {"min", "max", "id", "since", NULL};
    Connection *connection = call->connection;
    const uint64_t now = timeline_revision(call->server->world.timeline);
    Args args = args_open(call->args, keys, 2, &call->error);
    Box box = args_box(args, server_cell_size(call->server));
    int64_t id = 0;
    int64_t since = (int64_t)now;
    args_integer(args, "id", 0, INT64_MAX, &id);
    args_integer(args, "since", 0, INT64_MAX, &since);
    if (!args_ok(args))
        return false;
    if (!end_by_id(connection, id) && connection->watch_count >= MAX_WATCHES)
        return FAIL(&call->error, ERROR_TOO_LARGE, "a connection may have %zu watches",
                    MAX_WATCHES);

    Watch *watch = malloc(sizeof *watch);
    if (!watch)
        return error_no_memory(&call->error);
    *watch = (Watch){connection, .id = id, .box = box, .heard = MAX(now, (uint64_t)since),
                     .held.written = NO_EXTENT};
    cds_list_add_tail(&watch->link, &connection->watches);
    cds_list_add_tail(&watch->server_link, &call->server->watches);
    connection->watch_count++;
    quota_charge(connection, 0, sizeof *watch);
    if ((uint64_t)since < now)
        return start_in_the_past(call, watch, (uint64_t)since);
    pack_started(call_reply(call), now);
    return true;
}

bool method_unwatch(Call *call)
{
    static const char *const keys[] = {"id", NULL};
    Args args = args_open(call->args, keys, 0, &call->error);
    int64_t id = 0;
    args_integer(args, "id", 0, INT64_MAX, &id);
    if (!args_ok(args))
        return false;
    Buffer *out = call_reply(call);
    pack_map(out, 1);
    put_bool(out, "ended", end_by_id(call->connection, id));
    return true;
}
