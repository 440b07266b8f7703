/* How work waits without holding a thread.
 *
 * A call that needs something that another thread is making enlists the caller's Waiter and
 * returns OUTCOME_PARKED. That thread calls `wake` exactly once, perhaps before the call has
 * returned. The caller keeps the Waiter alive until then, and afterwards makes the same call. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef enum Outcome {
    OUTCOME_DONE,
    OUTCOME_FAILED,  /* the Error says why */
    OUTCOME_YIELDED, /* its time is up, or it needs a worker: call again */
    OUTCOME_PARKED,
} Outcome;

/* For work that is done, unless its result ran out of memory. */
static inline Outcome outcome_of_buffer(const Buffer *result, Error *error)
{
    return !result->failed || error_no_memory(error) ? OUTCOME_DONE : OUTCOME_FAILED;
}

typedef struct Waiter {
    void (*wake)(struct Waiter *waiter);
    struct Waiter *next; /* belongs to whoever enlisted it */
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
