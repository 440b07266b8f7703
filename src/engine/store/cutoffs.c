/* The part of storing cutoffs that is the same for every kind of store. */
#include <xxhash.h>

#include "engine/store/backend.h"

enum {
    COPY_BATCH = 1024
};

Store *store_open_revoker(Store *writer, Error *error)
{
    return writer->kind->open_revoker(writer, error);
}

bool store_revoke(Store *store, Cutoff *cutoffs, size_t count, Error *error)
{
    return store->kind->write_cutoffs(store, cutoffs, count, 1, error);
}

bool store_scan_cutoffs(Store *store, CutoffCursor *cursor, CutoffVisitor *visit, void *context,
                        Error *error)
{
    CutoffScan scan = {cursor, visit, context, .is_damaged = false};
    return store->kind->scan_cutoffs(store, &scan, error) &&
           (!scan.is_damaged ||
            FAIL(error, ERROR_INTERNAL, "the store is damaged: a revocation is not valid"));
}

bool cutoff_scan_take(CutoffScan *scan, Bytes subject, CutoffCursor row)
{
    scan->is_damaged = !subject_is_valid(subject) || row.time <= 0 || row.time == INT64_MAX;
    if (scan->is_damaged || !scan->visit(scan->context, (Cutoff){subject, row.time}))
        return false;
    *scan->cursor = row;
    return true;
}

typedef struct CutoffCopier {
    Store *to;
    atomic_bool *cancelled;
    uint64_t digest;
    Buffer cutoffs;  /* of Cutoff */
    Buffer subjects; /* their bytes; it is reserved whole, so it never moves */
    Error error;
} CutoffCopier;

static bool flush(CutoffCopier *copier)
{
    const size_t count = BUFFER_COUNT(&copier->cutoffs, Cutoff);
    Store *to = copier->to;
    copier->cutoffs.size = copier->subjects.size = 0;
    if (copier->cancelled && atomic_load(copier->cancelled))
        return FAIL(&copier->error, ERROR_CANCELLED, "the copy was cancelled");
    return !to || count == 0 ||
           to->kind->write_cutoffs(to, BUFFER_ITEMS(&copier->cutoffs, Cutoff), count, 0,
                                   &copier->error);
}

static bool take_cutoff(void *context, Cutoff cutoff)
{
    CutoffCopier *copier = context;
    const Bytes subject = cutoff.subject;
    copier->digest += XXH3_64bits_withSeed(subject.data, subject.size, (uint64_t)cutoff.time);
    cutoff.subject.data = copier->subjects.data + copier->subjects.size;
    buffer_append(&copier->subjects, subject.data, subject.size);
    BUFFER_PUSH(&copier->cutoffs, cutoff);
    return BUFFER_COUNT(&copier->cutoffs, Cutoff) < COPY_BATCH || flush(copier);
}

bool store_merge_cutoffs(Store *from, Store *to, atomic_bool *cancelled, uint64_t *digest,
                         Error *error)
{
    CutoffCopier copier = {.to = to, .cancelled = cancelled};
    bool ok = (buffer_reserve(&copier.cutoffs, COPY_BATCH * sizeof(Cutoff)) &&
               buffer_reserve(&copier.subjects, (size_t)COPY_BATCH * MAX_SUBJECT_BYTES)) ||
              error_no_memory(error);
    ok = ok && store_scan_cutoffs(from, &(CutoffCursor){0}, take_cutoff, &copier, error);
    if (ok && (copier.error.code != ERROR_NONE || !flush(&copier))) {
        *error = copier.error;
        ok = false;
    }
    *digest = copier.digest;
    buffer_free(&copier.cutoffs);
    buffer_free(&copier.subjects);
    return ok;
}
