/* The thread that reads bricks from the store for parked jobs. It never waits for an edit. */
#pragma once

#include "engine/cache/bricks.h"
#include "engine/cache/timeline.h"

typedef struct Pager Pager;

/* Borrows all three, and opens a reader of its own. NULL on failure. */
Pager *pager_start(Store *store, Cache *cache, const Timeline *timeline, Error *error);

/* Requires that no job is parked on it. Accepts NULL. */
void pager_stop(Pager *pager);

/* For Chunks.page_in. Any thread. */
void pager_submit(void *pager, BrickSet *set);

uint64_t pager_bricks_read(const Pager *pager);
