#include "engine/watch.h"

#include "engine/internal.h"

static void merge(Change *into, Change change)
{
    *into = (Change){change.revision, extent_join(into->written, change.written)};
}

/* Stands for the edits that have been pruned, which may have written anywhere in the box. */
static Change whole_box(Box box, uint64_t revision)
{
    for (int axis = 0; axis < 3; axis++) {
        box.min.at[axis] = CLAMP(box.min.at[axis], -WORLD_CELLS, WORLD_CELLS);
        box.max.at[axis] = CLAMP(box.max.at[axis], -WORLD_CELLS, WORLD_CELLS);
    }
    return (Change){revision, extent_around(box)};
}

void world_watch(World *world, Watch *watch)
{
    watch->pending.written = NO_EXTENT;
    cds_list_add_tail(&watch->link, &world->watches);
}

void watch_end(Watch *watch)
{
    cds_list_del(&watch->link);
}

bool watch_has_change(const Watch *watch)
{
    return !extent_is_empty(watch->pending.written);
}

Change watch_take_change(Watch *watch)
{
    const Change change = watch->pending;
    watch->pending.written = NO_EXTENT;
    return change;
}

void watches_announce(World *world, const RevisionEvent *event)
{
    const LogEntry entry = {event->revision,
                            .written = {event->written, event->count * sizeof(Extent)}};
    const Box around = extent_box(entry_written_if_in(&entry, box_grow((Box){0}, INFINITY)));
    Watch *watch;
    cds_list_for_each_entry (watch, &world->watches, link) {
        if (entry.revision <= watch->since ||
            (!event->is_reload && box_distance(around, watch->box) > 0))
            continue;
        const Change change =
            event->is_reload ? whole_box(watch->box, entry.revision)
                             : (Change){entry.revision, entry_written_if_in(&entry, watch->box)};
        if (!extent_is_empty(change.written)) {
            merge(&watch->pending, change);
            watch->changed(watch);
        }
    }
}

static bool note_entry(void *context, const LogEntry *entry)
{
    PastChanges *past = context;
    Change change = {entry->revision, entry_written_if_in(entry, past->box)};
    if (change.revision <= past->until && !extent_is_empty(change.written)) {
        if (BUFFER_COUNT(&past->changes, Change) < past->limit)
            BUFFER_PUSH(&past->changes, change);
        else
            merge(&BUFFER_ITEMS(&past->changes, Change)[past->limit - 1], change);
    }
    return past->scanned < past->until;
}

Outcome watch_read_past(PastChanges *past, Read *read, int64_t deadline)
{
    const LogFilter everything = {.time = ANY_TIME};
    const uint64_t next = past->scanned + 1;
    Outcome outcome = log_scan(read, &everything, &past->scanned, note_entry, past, deadline);
    uint64_t first;
    if (outcome == OUTCOME_FAILED || !log_first_revision(read, &first))
        return OUTCOME_FAILED;
    if (first > next) {
        const Change change = whole_box(past->box, past->until);
        past->changes.size = 0;
        BUFFER_PUSH(&past->changes, change);
        outcome = OUTCOME_DONE;
    }
    return outcome == OUTCOME_DONE ? outcome_of_buffer(&past->changes, &read->error) : outcome;
}
