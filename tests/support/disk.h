/* A disk that fails or is slow on demand. Linking this in, or preloading it, puts it in front of
 * the C library for SQLite's writes and syncs. SYNC_DELAY_US in the environment slows each sync. */
#pragma once

#include <stdbool.h>

/* Lets `healthy` more writes or syncs succeed, and fails the next. With `for_good`, all later ones
 * fail too. */
void disk_fail_after(int healthy, bool for_good);

/* Lets `healthy` more writes or syncs succeed, and kills the process at the next. */
void disk_kill_after(int healthy);

/* Stops the failures. Returns whether any call had failed. */
bool disk_heal(void);
