#include "engine/edit/obsolete.h"

typedef struct Replaced {
    BrickVersion version;
    int64_t at;
} Replaced;

void litter_add(Litter *litter, BrickVersion version, int64_t replaced_at)
{
    Replaced replaced = {version, replaced_at};
    BUFFER_PUSH(&litter->items, replaced);
    litter->items.failed = false;
}

void litter_list_due(const Litter *litter, size_t most, Buffer *due)
{
    const size_t end = MIN(BUFFER_COUNT(&litter->items, Replaced), litter->gone + most);
    const Replaced *items = BUFFER_ITEMS(&litter->items, Replaced);
    const int64_t before = clock_now() - litter->window;
    for (size_t i = litter->gone; i < end && items[i].at < before; i++)
        BUFFER_PUSH(due, items[i].version);
}

void litter_forget(Litter *litter, size_t count)
{
    litter->gone += count;
    if (litter->gone > BUFFER_COUNT(&litter->items, Replaced) / 2) {
        buffer_consume(&litter->items, litter->gone * sizeof(Replaced));
        litter->gone = 0;
    }
}

void litter_free(Litter *litter)
{
    buffer_free(&litter->items);
}
