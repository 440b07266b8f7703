/* Files that must survive a crash. Any thread, except the loop's. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Sets an error that names the path and errno, and is false. */
bool file_failed(Error *error, const char *action, const char *path);

/* Makes the folder and its parents, for their owner alone. */
bool folder_create(const char *path, Error *error);

/* Renames a file once its bytes are on disk, and then puts the new name there too. */
bool file_install(const char *from, const char *to, Error *error);

/* Likewise, but a file that is there stays, and so may `from`. */
bool file_install_if_new(const char *from, const char *to, Error *error);
