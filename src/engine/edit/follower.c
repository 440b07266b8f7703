#include "engine/edit/follower.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"

/* Notifications are lost with their connection, so the follower also polls the log. */
#define POLL_TIME (900 * MILLISECOND)

/* The map `added` comes last, so an empty one shows without decoding the rest. */
static bool adds_solid(Bytes volumes)
{
    static const uint8_t none[] = {0xa5, 'a', 'd', 'd', 'e', 'd', 0x80};
    return volumes.size < sizeof none ||
           memcmp((const uint8_t *)volumes.data + volumes.size - sizeof none, none, sizeof none) !=
               0;
}

RevisionEvent *revision_event_create(uint64_t revision, Bytes written, Bytes volumes)
{
    RevisionEvent *event = malloc(sizeof *event + written.size);
    if (event) {
        *event = (RevisionEvent){.revision = revision,
                                 .adds_solid = adds_solid(volumes),
                                 .count = written.size / sizeof(Extent)};
        if (written.size > 0)
            memcpy(event->written, written.data, written.size);
    }
    return event;
}

bool follower_is_due(Follower *follower)
{
    follower->is_notified |= store_is_notified(follower->store);
    return follower->is_notified ||
           (store_is_shared(follower->store) && clock_now() - follower->current_at > POLL_TIME);
}

static bool publish(void *context, const LogEntry *entry)
{
    Follower *follower = context;
    follower->met_gap = entry->revision != timeline_revision(follower->timeline) + 1;
    if (follower->met_gap)
        return false;
    const Snapshot *latest = timeline_latest(follower->timeline);
    Snapshot *next = snapshot_follow(latest, entry->changes);
    RevisionEvent *event =
        next ? revision_event_create(entry->revision, entry->written, entry->volumes) : NULL;
    if (event) {
        timeline_publish(follower->timeline, next);
        follower->listener.announce(follower->listener.context, event);
        follower->revisions++;
    }
    snapshot_release(next);
    snapshot_release(latest);
    return event || error_no_memory(&follower->error);
}

static Snapshot *load_latest(Follower *follower)
{
    const Snapshot *stale = timeline_latest(follower->timeline);
    Buffer obsolete = {0}; /* the daemons that replaced these bricks delete them */
    Snapshot *loaded =
        snapshot_load(stale->field, follower->store, &(StoreHead){0}, &obsolete, &follower->error);
    buffer_free(&obsolete);
    snapshot_release(stale);
    if (loaded && store_confirm_pinned(follower->store, &follower->error))
        return loaded;
    snapshot_release(loaded);
    return NULL;
}

static void reload(Follower *follower)
{
    const uint64_t behind = timeline_revision(follower->timeline);
    Snapshot *latest = load_latest(follower);
    if (!latest)
        return;
    RevisionEvent *event = NULL;
    if (latest->revision <= behind)
        entry_missing(&follower->error);
    else if (!(event = revision_event_create(latest->revision, (Bytes){0}, (Bytes){0})))
        error_no_memory(&follower->error);
    if (event) {
        log_write(LOG_INFO,
                  "the edits after revision %" PRIu64
                  " were pruned; reloaded the world at %" PRIu64,
                  behind, latest->revision);
        event->is_reload = true;
        latest->least_stamp = latest->revision;
        timeline_jump(follower->timeline, latest);
        follower->listener.announce(follower->listener.context, event);
        follower->revisions += latest->revision - behind;
    }
    snapshot_release(latest);
}

static void follow_log(Follower *follower)
{
    const uint64_t from = timeline_revision(follower->timeline);
    Error *error = &follower->error;
    follower->met_gap = false;
    if (!store_scan_log(follower->store, from, publish, follower, error) || error->code)
        return;
    /* A log with nothing new may have been pruned to its end. */
    const uint64_t reached = timeline_revision(follower->timeline);
    uint64_t pruned;
    if ((reached > from && !follower->met_gap) ||
        !store_read_pruned(follower->store, &pruned, error))
        return;
    if (pruned > reached)
        reload(follower);
    else if (follower->met_gap)
        entry_missing(error);
}

bool follower_catch_up(Follower *follower)
{
    const int64_t began = clock_now();
    const uint64_t revisions_before = follower->revisions;
    follower->is_notified = false;
    follower->error.code = ERROR_NONE;
    follow_log(follower);
    if (follower->revisions > revisions_before)
        follower->listener.notifier.notify(follower->listener.notifier.context);
    const bool ok = follower->error.code == ERROR_NONE;
    if (ok)
        follower->current_at = began;
    if (atomic_exchange(&follower->is_cut_off, !ok) == ok) {
        log_write(ok ? LOG_INFO : LOG_ERROR, "%s%s",
                  ok ? "caught up with the database" : "cannot follow edits: ",
                  ok ? "" : follower->error.message);
    }
    return ok;
}

bool follower_is_behind(const Follower *follower)
{
    return follower->is_cut_off ||
           (store_is_shared(follower->store) &&
            clock_now() - follower->current_at > STORE_WAIT_MS * MILLISECOND);
}
