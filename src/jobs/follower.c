#include "jobs/follower.h"

#include <stdlib.h>

#include "base/log.h"

/* A notification is lost with its connection, so it also asks. */
#define POLL_TIME (900 * MILLISECOND)

Notice *notice_create(uint64_t revision, Bytes written)
{
    Notice *notice = malloc(sizeof *notice + written.size);
    if (notice) {
        *notice = (Notice){.revision = revision, .count = written.size / sizeof(Extent)};
        if (written.size > 0)
            memcpy(notice->written, written.data, written.size);
    }
    return notice;
}

bool follower_is_due(Follower *follower)
{
    follower->has_news |= store_has_news(follower->store);
    return follower->has_news ||
           (store_is_shared(follower->store) && clock_now() - follower->current_at > POLL_TIME);
}

static bool publish(void *context, const LogEntry *entry)
{
    Follower *follower = context;
    if (entry->revision != timeline_revision(follower->timeline) + 1)
        return entry_missing(&follower->trouble);
    const Snapshot *latest = timeline_latest(follower->timeline);
    Snapshot *next = snapshot_follow(latest, entry->changes);
    Notice *notice = next ? notice_create(entry->revision, entry->written) : NULL;
    if (notice) {
        timeline_publish(follower->timeline, next);
        follower->herald.announce(follower->herald.context, notice);
        follower->revisions++;
    }
    snapshot_release(next);
    snapshot_release(latest);
    return notice || error_no_memory(&follower->trouble);
}

bool follower_catch_up(Follower *follower)
{
    const int64_t began = clock_now();
    const uint64_t revisions_before = follower->revisions;
    follower->has_news = false;
    follower->trouble.code = ERROR_NONE;
    store_scan_log(follower->store, timeline_revision(follower->timeline), publish, follower,
                   &follower->trouble);
    if (follower->revisions > revisions_before)
        follower->herald.notifier.notify(follower->herald.notifier.context);
    const bool ok = follower->trouble.code == ERROR_NONE;
    if (ok)
        follower->current_at = began;
    if (atomic_exchange(&follower->is_cut_off, !ok) == ok) {
        log_write(ok ? LOG_INFO : LOG_ERROR, "%s%s",
                  ok ? "caught up with the database" : "cannot follow edits: ",
                  ok ? "" : follower->trouble.message);
    }
    return ok;
}

bool follower_is_behind(const Follower *follower)
{
    return follower->is_cut_off ||
           (store_is_shared(follower->store) &&
            clock_now() - follower->current_at > STORE_WAIT_MS * MILLISECOND);
}
