#include "base/log.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

void log_write(LogLevel level, const char *format, ...)
{
    static const char *const level_names[] = {"info", "warning", "error"};

    char message[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    for (char *c = message; *c; c++) {
        if (iscntrl((unsigned char)*c))
            *c = '?';
    }

    char stamp[32];
    struct tm utc;
    time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&now, &utc));
    fprintf(stderr, "%s %s: %s\n", stamp, level_names[level], message);
}
