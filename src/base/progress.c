#include "base/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"

enum {
    BAR_WIDTH = 30
};

static int64_t last_shown;
static bool is_shown;

void progress_show(const char *label, size_t done, size_t total)
{
    if (done >= total) {
        progress_end();
        return;
    }
    if (clock_now() - last_shown < 50 * MILLISECOND)
        return;
    last_shown = clock_now();
    is_shown = isatty(STDERR_FILENO);
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '#', done * BAR_WIDTH / total);
    if (is_shown)
        fprintf(stderr, "\r%s [%-*s] %zu of %zu", label, BAR_WIDTH, bar, done, total);
}

void progress_say(const char *line)
{
    is_shown = isatty(STDERR_FILENO);
    if (is_shown)
        fprintf(stderr, "\r%s\033[K", line);
}

void progress_end(void)
{
    if (is_shown)
        fputs("\r\033[K", stderr);
    is_shown = false;
}
