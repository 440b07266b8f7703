#include "base/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "base/util.h"

enum {
    MAX_MESSAGE = 1024,
    MAX_FORMATS = 64, /* more format strings than the daemon has */
    FLOOD_LINES = 20,
};

#define FLOOD_TIME (10 * SECOND)

/* Counts the recent lines that used one format string, to limit their rate. */
typedef struct Flood {
    const char *format;
    int64_t began;
    size_t lines;
    LogLevel level;
    char last[MAX_MESSAGE];
} Flood;

const char *const log_level_names[] = {"info", "warning", "error", NULL};

static _Atomic LogLevel least_level;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Flood floods[MAX_FORMATS];

void log_set_level(LogLevel least)
{
    least_level = least;
}

/* Returns the size of the UTF-8 control character at `text`, or 0. Terminals also obey the controls
 * from 0x80 to 0x9f. */
static int control_size(const unsigned char *text)
{
    if (text[0] == 0xc2 && text[1] >= 0x80 && text[1] <= 0x9f)
        return 2;
    return text[0] < ' ' || text[0] == 0x7f;
}

static void write_line(LogLevel level, const char *lead, const char *message)
{
    char escaped[4 * MAX_MESSAGE];
    char *end = escaped;
    int escaping = 0;
    for (const unsigned char *c = (const unsigned char *)message; *c; c++) {
        escaping = escaping > 1 ? 1 : control_size(c);
        end += snprintf(end, sizeof "\\x00", escaping ? "\\x%02x" : "%c", *c);
    }
    *end = '\0';

    char stamp[32];
    struct tm utc;
    time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&now, &utc));
    fprintf(stderr, "%s %s: %s%s\n", stamp, log_level_names[level], lead, escaped);
}

static void end_flood(Flood *flood)
{
    if (flood->lines > FLOOD_LINES) {
        char lead[64];
        snprintf(lead, sizeof lead, "%zu more lines, the last: ", flood->lines - FLOOD_LINES);
        write_line(flood->level, lead, flood->last);
    }
    flood->lines = 0;
}

void log_write(LogLevel level, const char *format, ...)
{
    if (level < least_level)
        return;
    pthread_mutex_lock(&lock);
    Flood *flood = floods;
    while (flood->format && flood->format != format && flood < floods + MAX_FORMATS - 1)
        flood++;
    if (clock_now() - flood->began > FLOOD_TIME)
        end_flood(flood);
    if (flood->lines++ == 0)
        flood->began = clock_now();
    flood->format = format;
    flood->level = level;
    va_list args;
    va_start(args, format);
    vsnprintf(flood->last, sizeof flood->last, format, args);
    va_end(args);
    if (flood->lines <= FLOOD_LINES)
        write_line(level, "", flood->last);
    pthread_mutex_unlock(&lock);
}

void log_report_floods(bool all)
{
    pthread_mutex_lock(&lock);
    for (Flood *flood = floods; flood < floods + MAX_FORMATS; flood++) {
        if (all || clock_now() - flood->began > FLOOD_TIME)
            end_flood(flood);
    }
    pthread_mutex_unlock(&lock);
}
