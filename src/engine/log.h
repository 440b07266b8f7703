/* Reads and prunes the log of edits. Call these from the `run` of a read that uses the store, and
 * so on the store thread. They show no entry later than the read's snapshot, and a failure sets the
 * read's error. A visitor borrows its entry, and must not call any of them. */
#pragma once

#include "engine/read.h"

/* An entry must pass every part of a filter. The filter borrows its tag. */
typedef struct LogFilter {
    Bytes tag;   /* NULL `data` passes every entry */
    bool by_box; /* passes only edits that wrote in `box` */
    Box box;     /* in level-0 cells */
    Range time;  /* in seconds since 1970; both ends count */
} LogFilter;

#define ANY_TIME ((Range){-INFINITY, INFINITY})

bool log_filter_passes(const LogFilter *filter, const LogEntry *entry);

/* Visits the entries after `*scanned` that pass the filter, oldest first, and advances `*scanned`.
 * It is done when that reaches the snapshot's revision, or when the visitor returns false.
 *
 * It skips what has been pruned, also while it scans. To know that nothing was skipped, call
 * log_first_revision() afterwards. */
Outcome log_scan(Read *read, const LogFilter *filter, uint64_t *scanned, LogVisitor *visit,
                 void *context, int64_t deadline);

/* These visit nothing if there is no such entry, or if it has been pruned. */
bool log_find_revision(Read *read, uint64_t revision, LogVisitor *visit, void *context);
bool log_find_id(Read *read, Bytes id, LogVisitor *visit, void *context);

/* Gives the first revision that has not been pruned. It is 1 if the log is whole, and may be later
 * than the snapshot's. */
bool log_first_revision(Read *read, uint64_t *first);

/* The caller sets `before`, and leaves the rest zero. */
typedef struct Pruning {
    uint64_t before; /* past the store's latest revision, it is lowered to just after that */
    uint64_t first;  /* the first revision that is left */
} Pruning;

/* Forgets the entries before a revision. It yields after each transaction. */
Outcome log_prune(Read *read, Pruning *pruning);

/* Returns the bounds of every sample that an edit wrote, or an empty extent if it wrote none in the
 * box. Any thread may call this and the next. */
Extent entry_written_if_in(const LogEntry *entry, Box box);

static inline double entry_seconds(const LogEntry *entry)
{
    return (double)entry->time / 1e6;
}
