/* The requests that have no reply yet, in the order of sending and by id. A zeroed PendingList is
 * empty. It owns its requests, and belongs to its client. */
#pragma once

#include "client/request.h"

typedef struct Pending {
    Request request;
    struct Pending *previous, *next;
    struct Pending *next_in_bucket;
    int64_t deadline; /* for sending it again */
    int times_sent, connections_lost;
    bool is_sent; /* on this connection */
    bool is_cancelled;
    size_t size;
    uint8_t bytes[];
} Pending;

typedef struct PendingList {
    Pending *first, *last;
    Pending **buckets; /* by the low bits of the id, which counts up */
    size_t count, bucket_count;
} PendingList;

/* Takes a request from malloc(), unless it returns false because memory ran out. */
bool pending_add(PendingList *list, Pending *pending, bool goes_first);

/* Returns NULL if there is none. */
Pending *pending_find(const PendingList *list, uint32_t id);

/* Frees it too. */
void pending_remove(PendingList *list, Pending *pending);

void pending_list_free(PendingList *list);
