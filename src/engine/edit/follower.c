#include "engine/edit/follower.h"

#include <stdlib.h>

#include "base/log.h"

/* Notifications are lost with their connection, so the follower also polls the log. */
#define POLL_TIME (900 * MILLISECOND)

RevisionEvent *revision_event_create(uint64_t revision, Bytes written)
{
    RevisionEvent *event = malloc(sizeof *event + written.size);
    if (event) {
        *event = (RevisionEvent){.revision = revision, .count = written.size / sizeof(Extent)};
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
    if (entry->revision != timeline_revision(follower->timeline) + 1)
        return entry_missing(&follower->error);
    const Snapshot *latest = timeline_latest(follower->timeline);
    Snapshot *next = snapshot_follow(latest, entry->changes);
    RevisionEvent *event = next ? revision_event_create(entry->revision, entry->written) : NULL;
    if (event) {
        timeline_publish(follower->timeline, next);
        follower->listener.announce(follower->listener.context, event);
        follower->revisions++;
    }
    snapshot_release(next);
    snapshot_release(latest);
    return event || error_no_memory(&follower->error);
}

bool follower_catch_up(Follower *follower)
{
    const int64_t began = clock_now();
    const uint64_t revisions_before = follower->revisions;
    follower->is_notified = false;
    follower->error.code = ERROR_NONE;
    store_scan_log(follower->store, timeline_revision(follower->timeline), publish, follower,
                   &follower->error);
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
