/* For --watch: notices when a config's files are saved, and loads them again. A Watcher belongs to
 * the loop's thread. It looks at the files and loads them on libuv's threads, so that a slow recipe
 * holds up no client. */
#pragma once

#include <uv.h>

#include "config/config.h"

typedef struct Watcher Watcher;

/* Called with a world that differs from the served one, and that fitted the store a moment ago. The
 * world belongs to the watcher, which rests until watcher_resume(). */
typedef void WorldFound(void *context, WorldConfig *world);

/* The config and the flags must outlast the watcher. The config may change only while the watcher
 * rests. NULL when out of memory. */
Watcher *watcher_start(uv_loop_t *loop, const Config *served, const Flags *flags, WorldFound *found,
                       void *context);

/* Frees whatever the found world now holds, and looks for the next save. */
void watcher_resume(Watcher *watcher);

/* Call it after the loop's handles are closed and its work has ended. Accepts NULL. */
void watcher_free(Watcher *watcher);

/* Logs why a save was not taken. */
void watcher_report(const Error *error);
