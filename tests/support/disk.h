/* A disk that fails or is slow on demand. Linking this in, or preloading it, puts it in front of
 * the C library for SQLite's writes and syncs. SYNC_DELAY_US in the environment slows each sync. */
#pragma once

#include <stdbool.h>

/* From now, the write or sync after `healthy` more fails; if `for_good`, so do all after it. */
void disk_fail_after(int healthy, bool for_good);

/* Returns whether anything failed. */
bool disk_heal(void);
