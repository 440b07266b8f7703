/* The process's log: one line for each event, on standard error. Any thread may write to it. */
#pragma once

#include "base/error.h"

typedef enum LogLevel {
    LOG_INFO,
    LOG_WARNING,
    LOG_ERROR
} LogLevel;

extern const char *const log_level_names[];

/* Drops lines below this level. */
void log_set_level(LogLevel least);

/* Writes a line. Control characters are escaped, so no text can forge another line. If one format
 * string is used too often (a flood), its further lines are counted instead of written. */
void log_write(LogLevel level, const char *format, ...) PRINTF_LIKE(2, 3);

/* Writes how many lines were dropped, for the floods that have ended or, with `all`, for every
 * one. */
void log_report_floods(bool all);
