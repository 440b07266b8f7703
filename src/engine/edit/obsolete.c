#include "engine/edit/obsolete.h"

enum {
    SPARE_DELETIONS = 16,     /* in addition to as many as the transaction makes obsolete */
    IDLE_DELETIONS = 2048,    /* in a transaction with no edits */
    SHARED_DELETIONS = 32768, /* each second in a shared store, where they need a statement */
};

/* A healthy daemon may learn of an edit this late, so a shared store keeps bricks that much
 * longer. */
#define SHARED_GRACE (STORE_WAIT_MS * MILLISECOND)

typedef struct Replaced {
    IndexItem item;
    int64_t at;
} Replaced;

static void add(ObsoleteBricks *obsolete, IndexItem item, int64_t replaced_at)
{
    Replaced replaced = {item, replaced_at};
    BUFFER_PUSH(&obsolete->items, replaced);
    obsolete->items.failed = false;
}

void obsolete_init(ObsoleteBricks *obsolete, const Store *store, int64_t history_time,
                   const Buffer *found)
{
    const bool is_shared = store_is_shared(store);
    *obsolete = (ObsoleteBricks){history_time + is_shared * SHARED_GRACE, .is_shared = is_shared};
    for (size_t i = 0; i < BUFFER_COUNT(found, IndexItem); i++)
        add(obsolete, BUFFER_ITEMS(found, IndexItem)[i], is_shared ? clock_now() : INT64_MIN);
}

void obsolete_free(ObsoleteBricks *obsolete)
{
    buffer_free(&obsolete->items);
}

void obsolete_add(ObsoleteBricks *obsolete, IndexItem item)
{
    add(obsolete, item, clock_now());
}

static size_t deletions_allowed(ObsoleteBricks *obsolete, const Transaction *transaction)
{
    if (!obsolete->is_shared) {
        return transaction->entries.size > 0
                   ? BUFFER_COUNT(&transaction->bricks, StoredBrick) +
                         2 * BUFFER_COUNT(&transaction->tombstones, BrickVersion) + SPARE_DELETIONS
                   : IDLE_DELETIONS;
    }
    if (clock_now() - obsolete->listed_at <= SECOND)
        return 0;
    obsolete->listed_at = clock_now();
    return SHARED_DELETIONS;
}

void obsolete_add_deletions(ObsoleteBricks *obsolete, Transaction *transaction)
{
    const size_t most = deletions_allowed(obsolete, transaction);
    const size_t end = MIN(BUFFER_COUNT(&obsolete->items, Replaced), obsolete->deleted + most);
    const Replaced *items = BUFFER_ITEMS(&obsolete->items, Replaced);
    const int64_t before = clock_now() - obsolete->keep_time;
    for (size_t i = obsolete->deleted; i < end && items[i].at < before; i++)
        BUFFER_PUSH(&transaction->obsolete, items[i].item);
}

void obsolete_forget(ObsoleteBricks *obsolete, const Transaction *transaction)
{
    obsolete->deleted += BUFFER_COUNT(&transaction->obsolete, IndexItem);
    if (obsolete->deleted > BUFFER_COUNT(&obsolete->items, Replaced) / 2) {
        buffer_consume(&obsolete->items, obsolete->deleted * sizeof(Replaced));
        obsolete->deleted = 0;
    }
}
