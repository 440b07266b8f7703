#include "engine/revoker.h"

#include <stdlib.h>

#include "base/log.h"

/* Asking this often costs little, and leaves no notification that could be lost. */
#define POLL_TIME (200 * MILLISECOND)

/* Deadlines are checked only a few times a second, and the stated wait must still hold. */
#define WAIT_TIME (STORE_WAIT_MS * MILLISECOND * 9 / 10)

/* This leaves room to add 1 to a cutoff for ever. */
#define MAX_CUTOFF (INT64_MAX / 2)

enum {
    MAX_BATCH = 256
};

/* The proposals of one transaction. They are copies, so that the owner can end a revocation whose
 * time is up while the store is still busy with it. */
typedef struct Proposals {
    size_t count;
    Cutoff cutoffs[MAX_BATCH];
    char subjects[MAX_BATCH][MAX_SUBJECT_BYTES];
} Proposals;

struct Revoker {
    Cutoffs cutoffs;
    Notifier notifier;
    pthread_t thread;
    bool is_shared;
    _Atomic int64_t current_at; /* when the thread last knew that it had every cutoff */

    /* The thread's. */
    Store *store;
    CutoffCursor cursor;
    Proposals proposals;
    bool is_cut_off; /* the last try to follow the store failed */

    pthread_mutex_t lock;
    pthread_cond_t has_work;
    struct cds_list_head waiting, running, ended; /* each has the oldest first */
    bool stopping;
};

typedef struct Scan {
    Cutoffs *cutoffs;
    bool is_out_of_memory;
} Scan;

static bool take_cutoff(void *context, Cutoff cutoff)
{
    Scan *scan = context;
    scan->is_out_of_memory = !cutoffs_raise(scan->cutoffs, cutoff);
    return !scan->is_out_of_memory;
}

static bool catch_up(Revoker *revoker, Store *store, Error *error)
{
    Scan scan = {.cutoffs = &revoker->cutoffs};
    const bool ok = store_scan_cutoffs(store, &revoker->cursor, take_cutoff, &scan, error) &&
                    (!scan.is_out_of_memory || error_no_memory(error));
    if (ok)
        revoker->current_at = clock_now();
    return ok;
}

static void follow(Revoker *revoker, Error *error)
{
    const bool was_cut_off = revoker->is_cut_off;
    revoker->is_cut_off = !catch_up(revoker, revoker->store, error);
    if (revoker->is_cut_off && !was_cut_off)
        log_write(LOG_ERROR, "cannot follow revocations: %s", error->message);
}

/* Returns the proposal's slot. */
static size_t propose(Proposals *proposals, const Revocation *revocation)
{
    const size_t slot = proposals->count++;
    const Bytes subject = revocation->subject;
    memcpy(proposals->subjects[slot], subject.data, subject.size);
    proposals->cutoffs[slot] =
        (Cutoff){{proposals->subjects[slot], subject.size}, revocation->cutoff};
    return slot;
}

/* Requires the lock. */
static void await_work(Revoker *revoker)
{
    const int64_t due = clock_now() + POLL_TIME;
    const struct timespec until = {(time_t)(due / SECOND), (long)(due % SECOND)};
    const bool polls = revoker->is_shared || revoker->is_cut_off;
    int status = 0;
    while (cds_list_empty(&revoker->waiting) && !revoker->stopping && status == 0) {
        status = polls ? pthread_cond_clockwait(&revoker->has_work, &revoker->lock, CLOCK_MONOTONIC,
                                                &until)
                       : pthread_cond_wait(&revoker->has_work, &revoker->lock);
    }
}

/* The batch is empty when it is only time to poll. False when it is time to stop. */
static bool begin_batch(Revoker *revoker)
{
    pthread_mutex_lock(&revoker->lock);
    await_work(revoker);
    revoker->proposals.count = 0;
    while (!cds_list_empty(&revoker->waiting) && revoker->proposals.count < MAX_BATCH) {
        Revocation *revocation = CONTAINER_OF(revoker->waiting.next, Revocation, link);
        if (revocation->cutoff > 0)
            revocation->slot = propose(&revoker->proposals, revocation);
        cds_list_del(&revocation->link);
        cds_list_add_tail(&revocation->link, &revoker->running);
    }
    const bool go_on = !revoker->stopping;
    pthread_mutex_unlock(&revoker->lock);
    return go_on;
}

/* Requires the lock. */
static void end(Revoker *revoker, Revocation *revocation)
{
    cds_list_del(&revocation->link);
    cds_list_add_tail(&revocation->link, &revoker->ended);
}

/* Returns whether any revocation has ended. */
static bool end_batch(Revoker *revoker, const Error *write_error, const Error *read_error)
{
    pthread_mutex_lock(&revoker->lock);
    const bool has_any = !cds_list_empty(&revoker->running);
    Revocation *revocation;
    Revocation *next;
    cds_list_for_each_entry_safe (revocation, next, &revoker->running, link) {
        const bool is_proposal = revocation->cutoff > 0;
        revocation->error = is_proposal && write_error->code ? *write_error : *read_error;
        revocation->cutoff = is_proposal ? revoker->proposals.cutoffs[revocation->slot].time
                                         : cutoffs_find(&revoker->cutoffs, revocation->subject);
        end(revoker, revocation);
    }
    pthread_mutex_unlock(&revoker->lock);
    return has_any;
}

static void run_batch(Revoker *revoker)
{
    Proposals *proposals = &revoker->proposals;
    const uint64_t changes_before = revoker->cutoffs.changes;
    Error write_error = {0};
    Error read_error = {0};
    if (proposals->count > 0 &&
        !store_revoke(revoker->store, proposals->cutoffs, proposals->count, &write_error))
        log_write(LOG_ERROR, "refusing %zu revocations: %s", proposals->count, write_error.message);
    /* A daemon learns of its own revocations as it does of any others. */
    follow(revoker, &read_error);
    if (end_batch(revoker, &write_error, &read_error) || revoker->cutoffs.changes != changes_before)
        revoker->notifier.notify(revoker->notifier.context);
}

static void *revoke_forever(void *revoker)
{
    while (begin_batch(revoker))
        run_batch(revoker);
    return NULL;
}

static void revoker_free(Revoker *revoker)
{
    store_close(revoker->store);
    cutoffs_free(&revoker->cutoffs);
    free(revoker);
}

Revoker *revoker_start(Store *writer, Notifier notifier, Error *error)
{
    Revoker *revoker = calloc(1, sizeof *revoker);
    if (!revoker) {
        error_no_memory(error);
        return NULL;
    }
    revoker->notifier = notifier;
    revoker->is_shared = store_is_shared(writer);
    pthread_mutex_init(&revoker->cutoffs.lock, NULL);
    pthread_mutex_init(&revoker->lock, NULL);
    pthread_cond_init(&revoker->has_work, NULL);
    CDS_INIT_LIST_HEAD(&revoker->waiting);
    CDS_INIT_LIST_HEAD(&revoker->running);
    CDS_INIT_LIST_HEAD(&revoker->ended);
    if (catch_up(revoker, writer, error))
        revoker->store = store_open_revoker(writer, error);
    if (revoker->store && thread_start(&revoker->thread, "revoker", revoke_forever, revoker, error))
        return revoker;
    error_prefix(error, "cannot load the revocations: ");
    revoker_free(revoker);
    return NULL;
}

void revoker_stop(Revoker *revoker)
{
    if (!revoker)
        return;
    pthread_mutex_lock(&revoker->lock);
    revoker->stopping = true;
    pthread_cond_signal(&revoker->has_work);
    pthread_mutex_unlock(&revoker->lock);
}

void revoker_destroy(Revoker *revoker)
{
    if (!revoker)
        return;
    pthread_join(revoker->thread, NULL);
    revoker_free(revoker);
}

static bool check_revocation(Revocation *revocation)
{
    Error *error = &revocation->error;
    error->code = ERROR_NONE;
    if (!subject_is_valid(revocation->subject))
        return FAIL(error, ERROR_BAD_REQUEST, "a subject has 1 to %d bytes", MAX_SUBJECT_BYTES);
    return (revocation->cutoff >= 0 && revocation->cutoff <= MAX_CUTOFF) ||
           FAIL(error, ERROR_BAD_REQUEST, "the cutoff is out of range");
}

void revoker_submit(Revoker *revoker, Revocation *revocation)
{
    const bool is_valid = check_revocation(revocation);
    /* Memory is ahead of the store if the database has lost a revocation in a failover. */
    if (is_valid && revocation->cutoff > 0) {
        const int64_t known = cutoffs_find(&revoker->cutoffs, revocation->subject);
        revocation->cutoff = MAX(revocation->cutoff, known + 1);
    }
    revocation->deadline = clock_now() + WAIT_TIME;
    pthread_mutex_lock(&revoker->lock);
    cds_list_add_tail(&revocation->link, is_valid ? &revoker->waiting : &revoker->ended);
    pthread_cond_signal(&revoker->has_work);
    pthread_mutex_unlock(&revoker->lock);
    if (!is_valid)
        revoker->notifier.notify(revoker->notifier.context);
}

/* Requires the lock. */
static void end_overdue(Revoker *revoker, struct cds_list_head *list)
{
    Revocation *revocation;
    Revocation *next;
    cds_list_for_each_entry_safe (revocation, next, list, link) {
        if (clock_now() < revocation->deadline)
            break;
        error_set(&revocation->error, ERROR_UNAVAILABLE, "the store did not answer in time");
        end(revoker, revocation);
    }
}

void revoker_check_deadlines(Revoker *revoker)
{
    pthread_mutex_lock(&revoker->lock);
    end_overdue(revoker, &revoker->running);
    end_overdue(revoker, &revoker->waiting);
    const bool has_ended = !cds_list_empty(&revoker->ended);
    pthread_mutex_unlock(&revoker->lock);
    if (has_ended)
        revoker->notifier.notify(revoker->notifier.context);
}

void revoker_collect(Revoker *revoker)
{
    CDS_LIST_HEAD(ended);
    pthread_mutex_lock(&revoker->lock);
    cds_list_splice(&revoker->ended, &ended);
    CDS_INIT_LIST_HEAD(&revoker->ended);
    pthread_mutex_unlock(&revoker->lock);

    Revocation *revocation;
    Revocation *next;
    cds_list_for_each_entry_safe (revocation, next, &ended, link)
        revocation->ended(revocation);
}

Cutoffs *revoker_cutoffs(Revoker *revoker)
{
    return &revoker->cutoffs;
}

const char *revoker_problem(const Revoker *revoker)
{
    const bool is_behind =
        revoker->is_shared && clock_now() - revoker->current_at > STORE_WAIT_MS * MILLISECOND;
    return is_behind ? "It has fallen behind: it cannot follow revocations.\n" : NULL;
}
