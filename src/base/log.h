/* One line an event, on standard error. Any thread. */
#pragma once

#include "base/error.h"

typedef enum LogLevel {
    LOG_INFO,
    LOG_WARNING,
    LOG_ERROR
} LogLevel;

/* Control characters in the message become '?', so no text can forge a line. */
void log_write(LogLevel level, const char *format, ...) PRINTF_LIKE(2, 3);
