/* Lets a job wait without blocking a thread.
 *
 * A call that needs something that another thread is making registers the caller's Waiter and
 * returns OUTCOME_PARKED. That other thread calls `wake` exactly once, perhaps before the call has
 * returned. The caller owns the Waiter, keeps it alive until then, and afterwards repeats the
 * call. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef enum Outcome {
    OUTCOME_DONE,
    OUTCOME_FAILED,  /* the Error says why */
    OUTCOME_YIELDED, /* the time slice is up, or the work needs a worker thread: call again */
    OUTCOME_PARKED,
} Outcome;

/* Returns OUTCOME_DONE, or OUTCOME_FAILED if the result's buffer ran out of memory. */
static inline Outcome outcome_of_buffer(const Buffer *result, Error *error)
{
    return !result->failed || error_no_memory(error) ? OUTCOME_DONE : OUTCOME_FAILED;
}

typedef struct Waiter {
    void (*wake)(struct Waiter *waiter);
    struct Waiter *next; /* belongs to whoever has the waiter on a list */
} Waiter;

static inline void waiters_push(Waiter **list, Waiter *waiter)
{
    waiter->next = *list;
    *list = waiter;
}

static inline void waiters_wake(Waiter *list)
{
    while (list) {
        Waiter *waiter = list;
        list = waiter->next;
        waiter->wake(waiter);
    }
}
