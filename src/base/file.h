/* Makes files and folders that survive a crash. These calls wait for the disk, so any thread may
 * use them except the event loop's. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Sets an error that names the path and errno, and returns false. */
bool file_failed(Error *error, const char *action, const char *path);

/* Makes the folder and any missing parents, with access for their owner alone. */
bool folder_create(const char *path, Error *error);

/* Syncs a file, renames it, and then syncs its new folder. */
bool file_install(const char *from, const char *to, Error *error);

/* Like file_install(), but leaves an existing `to` alone. `from` may remain afterwards. */
bool file_install_if_new(const char *from, const char *to, Error *error);
