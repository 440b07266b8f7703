#include "engine/jobs/fair.h"

/* More than this is forgiven, since the thread may merely have been stopped. */
#define MOST_DEBT SECOND

void fair_share_init(FairShare *share)
{
    CDS_INIT_LIST_HEAD(&share->turns);
}

void fair_queue_init(FairQueue *queue)
{
    queue->debt = 0;
    CDS_INIT_LIST_HEAD(&queue->items);
}

void fair_push(FairShare *share, FairQueue *queue, struct cds_list_head *item, bool at_front)
{
    if (cds_list_empty(&queue->items))
        cds_list_add_tail(&queue->link, &share->turns);
    (at_front ? cds_list_add : cds_list_add_tail)(item, &queue->items);
}

void fair_remove(FairQueue *queue, struct cds_list_head *item)
{
    cds_list_del(item);
    if (cds_list_empty(&queue->items))
        cds_list_del(&queue->link);
}

/* Moves the first queue to the back, and returns it. */
static FairQueue *rotate(FairShare *share)
{
    FairQueue *queue = CONTAINER_OF(share->turns.next, FairQueue, link);
    cds_list_del(&queue->link);
    cds_list_add_tail(&queue->link, &share->turns);
    return queue;
}

struct cds_list_head *fair_pop(FairShare *share)
{
    FairQueue *queue = rotate(share);
    for (; queue->debt >= TIME_SLICE; queue = rotate(share))
        queue->debt -= TIME_SLICE;
    struct cds_list_head *item = queue->items.next;
    fair_remove(queue, item);
    return item;
}

void fair_charge(FairQueue *queue, int64_t time)
{
    queue->debt = CLAMP(queue->debt + time - TIME_SLICE, 0, MOST_DEBT);
}
