#include "engine/watch.h"

#include "engine/internal.h"

static void merge(Change *into, Change change)
{
    *into = (Change){change.revision, extent_join(into->written, change.written)};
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
        if (entry.revision <= watch->since || box_distance(around, watch->box) > 0)
            continue;
        const Change change = {entry.revision, entry_written_if_in(&entry, watch->box)};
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
    const Outcome outcome = log_scan(read, &everything, &past->scanned, note_entry, past, deadline);
    return outcome == OUTCOME_DONE ? outcome_of_buffer(&past->changes, &read->error) : outcome;
}
