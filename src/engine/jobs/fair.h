/* Shares a thread's time between queues, by deficit round robin.
 *
 * The queues that have items take turns of one item. A queue whose item ran longer than a time
 * slice owes the rest, and sits out turns until that is paid. So long items win no more time than
 * short ones. The caller provides any locking. */
#pragma once

#include <stdbool.h>
#include <urcu/list.h>

#include "base/util.h"

#define TIME_SLICE (500 * MICROSECOND)

/* It is among its FairShare's turns exactly when it has items. */
typedef struct FairQueue {
    struct cds_list_head items;
    struct cds_list_head link;
    int64_t debt;
} FairQueue;

typedef struct FairShare {
    struct cds_list_head turns;
} FairShare;

void fair_share_init(FairShare *share);
void fair_queue_init(FairQueue *queue);

static inline bool fair_is_empty(const FairShare *share)
{
    return share->turns.next == &share->turns;
}

/* Adds an item at the back of its queue, or at the front. */
void fair_push(FairShare *share, FairQueue *queue, struct cds_list_head *item, bool at_front);

/* Takes the first item of the queue whose turn it is. Requires that there is one. */
struct cds_list_head *fair_pop(FairShare *share);

/* Takes out an item that has not had its turn. */
void fair_remove(FairQueue *queue, struct cds_list_head *item);

/* Notes how long an item of the queue has run. */
void fair_charge(FairQueue *queue, int64_t time);
