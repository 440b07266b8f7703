#include "client/pending.h"

#include <stdlib.h>

#include "core/macros.h"

static Pending **bucket_of(const PendingList *list, uint32_t id)
{
    return &list->buckets[id & (list->bucket_count - 1)];
}

static void put_in_bucket(const PendingList *list, Pending *pending)
{
    Pending **bucket = bucket_of(list, pending->request.id);
    pending->next_in_bucket = *bucket;
    *bucket = pending;
}

static bool grow(PendingList *list)
{
    const size_t bucket_count = MAX(2 * list->bucket_count, 16);
    Pending **buckets = calloc(bucket_count, sizeof(Pending *));
    if (!buckets)
        return false;
    free(list->buckets);
    list->buckets = buckets;
    list->bucket_count = bucket_count;
    for (Pending *each = list->first; each; each = each->next)
        put_in_bucket(list, each);
    return true;
}

bool pending_add(PendingList *list, Pending *pending, bool goes_first)
{
    if (list->count == list->bucket_count && !grow(list))
        return false;
    put_in_bucket(list, pending);
    pending->previous = goes_first ? NULL : list->last;
    pending->next = goes_first ? list->first : NULL;
    *(pending->previous ? &pending->previous->next : &list->first) = pending;
    *(pending->next ? &pending->next->previous : &list->last) = pending;
    list->count++;
    return true;
}

Pending *pending_find(const PendingList *list, uint32_t id)
{
    Pending *found = list->buckets ? *bucket_of(list, id) : NULL;
    while (found && found->request.id != id)
        found = found->next_in_bucket;
    return found;
}

static void destroy(Pending *pending)
{
    buffer_free(&pending->request.have);
    free(pending);
}

void pending_remove(PendingList *list, Pending *pending)
{
    Pending **link = bucket_of(list, pending->request.id);
    while (*link != pending)
        link = &(*link)->next_in_bucket;
    *link = pending->next_in_bucket;
    *(pending->previous ? &pending->previous->next : &list->first) = pending->next;
    *(pending->next ? &pending->next->previous : &list->last) = pending->previous;
    list->count--;
    destroy(pending);
}

void pending_list_free(PendingList *list)
{
    for (Pending *next, *each = list->first; each; each = next) {
        next = each->next;
        destroy(each);
    }
    free(list->buckets);
}
