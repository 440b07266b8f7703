/* The timeline is a ring of snapshots, indexed by revision. The ring releases a snapshot only after
 * an RCU grace period, so a reader that saw it in the ring can still take a reference. */
#include "engine/cache/timeline.h"

#include <assert.h>
#include <stdlib.h>
#include <urcu/urcu-memb.h>

#include "base/tsan.h"

enum {
    RING_SIZE = 1 << 16
};

typedef struct Slot {
    _Atomic(const Snapshot *) visible;
    const Snapshot *held; /* only the publishing thread uses this */
    int64_t published_at;
} Slot;

struct Timeline {
    atomic_uint_fast64_t latest, oldest;
    int64_t window;
    size_t budget;
    size_t bytes; /* the memory that the snapshots before the latest take */
    Slot ring[RING_SIZE];
};

static Slot *slot_of(Timeline *timeline, uint64_t revision)
{
    return &timeline->ring[revision % RING_SIZE];
}

static void place(Timeline *timeline, const Snapshot *snapshot)
{
    Slot *slot = slot_of(timeline, snapshot->revision);
    slot->held = snapshot;
    slot->published_at = clock_now();
    atomic_store(&slot->visible, snapshot);
    atomic_store(&timeline->latest, snapshot->revision);
}

Timeline *timeline_create(const Snapshot *first, int64_t window, size_t budget)
{
    Timeline *timeline = calloc(1, sizeof *timeline);
    if (!timeline) {
        snapshot_release(first);
        return NULL;
    }
    timeline->window = window;
    timeline->budget = budget;
    timeline->oldest = first->revision;
    place(timeline, first);
    return timeline;
}

void timeline_destroy(Timeline *timeline)
{
    if (!timeline)
        return;
    for (uint64_t revision = timeline->oldest; revision <= timeline->latest; revision++)
        snapshot_release(slot_of(timeline, revision)->held);
    free(timeline);
}

const Snapshot *timeline_at(Timeline *timeline, uint64_t revision)
{
    urcu_memb_read_lock();
    const Snapshot *snapshot = atomic_load(&slot_of(timeline, revision)->visible);
    snapshot = snapshot && snapshot->revision == revision ? snapshot_hold(snapshot) : NULL;
    tsan_release(timeline);
    urcu_memb_read_unlock();
    return snapshot;
}

const Snapshot *timeline_latest(Timeline *timeline)
{
    /* A miss means that a later revision was published meanwhile. */
    const Snapshot *snapshot = NULL;
    while (!snapshot)
        snapshot = timeline_at(timeline, timeline_revision(timeline));
    return snapshot;
}

uint64_t timeline_revision(const Timeline *timeline)
{
    return atomic_load(&timeline->latest);
}

uint64_t timeline_oldest(const Timeline *timeline)
{
    return atomic_load(&timeline->oldest);
}

/* Drops the snapshots that have left the window, and then the oldest until at most `bytes` and
 * `count` remain. */
static void trim(Timeline *timeline, size_t bytes, uint64_t count)
{
    const int64_t now = clock_now();
    const uint64_t first = timeline->oldest;
    uint64_t kept = first;
    for (; kept < timeline->latest; kept++) {
        const Slot *successor = slot_of(timeline, kept + 1);
        if (now - successor->published_at <= timeline->window && timeline->bytes <= bytes &&
            timeline->latest - kept < count)
            break;
        /* Dropping a snapshot frees about as much as its successor allocated. */
        timeline->bytes -= successor->held->bytes;
        atomic_store(&slot_of(timeline, kept)->visible, NULL);
    }
    if (kept == first)
        return;
    atomic_store(&timeline->oldest, kept);
    urcu_memb_synchronize_rcu();
    tsan_acquire(timeline);
    for (uint64_t revision = first; revision < kept; revision++)
        snapshot_release(slot_of(timeline, revision)->held);
}

void timeline_expire(Timeline *timeline)
{
    trim(timeline, timeline->budget, RING_SIZE);
}

void timeline_jump(Timeline *timeline, const Snapshot *snapshot)
{
    assert(snapshot->revision > timeline->latest);
    trim(timeline, 0, 0);
    Slot *slot = slot_of(timeline, timeline->latest);
    const Snapshot *last = slot->held;
    atomic_store(&slot->visible, NULL);
    atomic_store(&timeline->oldest, snapshot->revision);
    place(timeline, snapshot_hold(snapshot));
    urcu_memb_synchronize_rcu();
    tsan_acquire(timeline);
    snapshot_release(last);
}

void timeline_publish(Timeline *timeline, const Snapshot *snapshot)
{
    assert(snapshot->revision == timeline->latest + 1);
    timeline->bytes += snapshot->bytes;
    place(timeline, snapshot_hold(snapshot));
    /* Trimming goes a little below the limits, so that few edits pay for a grace period. */
    if (timeline->bytes > timeline->budget || timeline->latest - timeline->oldest + 1 == RING_SIZE)
        trim(timeline, timeline->budget - timeline->budget / 32, RING_SIZE - RING_SIZE / 32);
}
