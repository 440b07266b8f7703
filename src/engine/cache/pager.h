/* The pager is the thread that reads bricks from the store for parked jobs. It has its own
 * connection, so it never waits for an edit. The World owns it. */
#pragma once

#include "engine/cache/bricks.h"
#include "engine/cache/timeline.h"

typedef struct Pager Pager;

/* Starts the pager, which borrows the store, the cache and the timeline. Returns NULL on
 * failure. */
Pager *pager_start(Store *store, Cache *cache, const Timeline *timeline, Error *error);

/* No job may be parked on the pager. Accepts NULL. */
void pager_stop(Pager *pager);

/* Queues a set to be loaded. Any thread may call this, through Chunks.page_in. */
void pager_submit(void *pager, BrickSet *set);

uint64_t pager_bricks_read(const Pager *pager);
