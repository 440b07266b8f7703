/* A bar on standard error, if that is a terminal. One thread. */
#pragma once

#include <stddef.h>

/* Cheap enough to call for each row of an image. */
void progress_show(const char *label, size_t done, size_t total);

/* Text in place of the bar. */
void progress_say(const char *line);

/* Erases either, as reaching the total does. */
void progress_end(void);
