/* One line an event, on standard error. Any thread. */
#pragma once

#include "base/error.h"

typedef enum LogLevel {
    LOG_INFO,
    LOG_WARNING,
    LOG_ERROR
} LogLevel;

extern const char *const log_level_names[];

/* Drops lines below this level. Call it before any other thread starts. */
void log_set_level(LogLevel least);

/* Control characters are escaped, so no text can forge a line. Lines of one format that come in a
 * flood are counted and not written. */
void log_write(LogLevel level, const char *format, ...) PRINTF_LIKE(2, 3);

/* Writes the counts of floods: those whose time is up, or all. */
void log_report_floods(bool all);
