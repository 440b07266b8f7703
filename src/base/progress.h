/* A progress bar on standard error, shown only if that is a terminal. The process has one bar, so
 * only one thread may use it. */
#pragma once

#include <stddef.h>

/* Updates the bar. This is cheap enough to call for each row of an image. */
void progress_show(const char *label, size_t done, size_t total);

/* Shows text in place of the bar. */
void progress_say(const char *line);

/* Erases the bar or the text. Reaching the total also does that. */
void progress_end(void);
