#include "engine/log.h"

#include "engine/internal.h"

Extent entry_written_if_in(const LogEntry *entry, Box box)
{
    Extent all = NO_EXTENT;
    bool touches = false;
    for (size_t i = 0; i < entry_extent_count(entry); i++) {
        all = extent_join(all, entry_extent(entry, i));
        touches |= box_distance(extent_box(entry_extent(entry, i)), box) == 0;
    }
    return touches ? all : NO_EXTENT;
}

static bool has_tag(const LogEntry *entry, Bytes tag)
{
    return entry->tag.data && entry->tag.size == tag.size &&
           memcmp(entry->tag.data, tag.data, tag.size) == 0;
}

bool log_filter_passes(const LogFilter *filter, const LogEntry *entry)
{
    return (!filter->tag.data || has_tag(entry, filter->tag)) &&
           entry_seconds(entry) >= filter->time.min && entry_seconds(entry) <= filter->time.max &&
           (!filter->by_box || !extent_is_empty(entry_written_if_in(entry, filter->box)));
}

bool log_first_revision(Read *read, uint64_t *first)
{
    uint64_t pruned;
    if (!store_read_pruned(read->world->store_reader, &pruned, &read->error))
        return false;
    *first = pruned + 1;
    return true;
}

typedef struct LogScan {
    const LogFilter *filter;
    uint64_t scanned;
    LogVisitor *visit;
    void *context;
    int64_t deadline;
    int count;
    bool is_stopped, is_late;
} LogScan;

static bool scan_entry(void *context, const LogEntry *entry)
{
    LogScan *scan = context;
    if (!scan->filter->tag.data && entry->revision != scan->scanned + 1)
        return false;
    scan->scanned = entry->revision;
    scan->is_stopped = log_filter_passes(scan->filter, entry) && !scan->visit(scan->context, entry);
    scan->is_late = ++scan->count % LOG_PAGE == 0 && clock_now() >= scan->deadline;
    return !scan->is_stopped && !scan->is_late;
}

/* The log lacks the revision after `*scanned`. That is damage, unless it was pruned. */
static bool skip_pruned(Read *read, uint64_t *scanned)
{
    uint64_t first;
    if (!log_first_revision(read, &first))
        return false;
    if (first <= *scanned + 1)
        return entry_missing(&read->error);
    *scanned = MIN(first - 1, read->snapshot->revision);
    return true;
}

Outcome log_scan(Read *read, const LogFilter *filter, uint64_t *scanned, LogVisitor *visit,
                 void *context, int64_t deadline)
{
    const LogRange range = {*scanned, read->snapshot->revision, filter->tag};
    if (range.after >= range.until)
        return OUTCOME_DONE;
    LogScan scan = {filter, *scanned, visit, context, .deadline = deadline};
    if (!store_scan_range(read->world->store_reader, range, scan_entry, &scan, &read->error))
        return OUTCOME_FAILED;
    *scanned = scan.scanned;
    if (scan.is_stopped || *scanned == range.until)
        return OUTCOME_DONE;
    if (scan.is_late)
        return OUTCOME_YIELDED;
    if (filter->tag.data)
        *scanned = range.until;
    else if (!skip_pruned(read, scanned))
        return OUTCOME_FAILED;
    return *scanned == range.until ? OUTCOME_DONE : OUTCOME_YIELDED;
}

bool log_find_revision(Read *read, uint64_t revision, LogVisitor *visit, void *context)
{
    return revision == 0 || revision > read->snapshot->revision ||
           store_scan_range(read->world->store_reader, (LogRange){revision - 1, .until = revision},
                            visit, context, &read->error);
}

typedef struct IdSearch {
    uint64_t until;
    LogVisitor *visit;
    void *context;
} IdSearch;

static bool visit_if_published(void *context, const LogEntry *entry)
{
    const IdSearch *search = context;
    return entry->revision <= search->until && search->visit(search->context, entry);
}

bool log_find_id(Read *read, Bytes id, LogVisitor *visit, void *context)
{
    return store_find_edit(read->world->store_reader, id, visit_if_published,
                           &(IdSearch){read->snapshot->revision, visit, context}, &read->error);
}

Outcome log_prune(Read *read, Pruning *pruning)
{
    Store *store = read->world->store_reader;
    if (pruning->first == 0) {
        /* In a fleet, the store may be a little ahead of the snapshot. */
        uint64_t latest;
        if (!store_read_revision(store, &latest, &read->error))
            return OUTCOME_FAILED;
        pruning->before = CLAMP(pruning->before, 1, latest + 1);
    }
    uint64_t pruned;
    if (!store_prune(store, pruning->before - 1, &pruned, &read->error))
        return OUTCOME_FAILED;
    pruning->first = pruned + 1;
    return pruning->first < pruning->before ? OUTCOME_YIELDED : OUTCOME_DONE;
}
