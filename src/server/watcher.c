/* The files are polled by name. That sees every way of saving alike: in place, by renaming, through
 * a link, or from another machine. */
#include "server/watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/log.h"
#include "server/maintenance.h"

enum {
    POLL_MS = 100
};

/* Some programs never close a file, and some network file systems report every file as open. */
#define WRITER_WAIT (5 * SECOND)

struct Watcher {
    const Config *served;
    const Flags *flags;
    WorldFound *found;
    void *context;
    uv_timer_t timer;
    uv_work_t work;

    /* While the work runs, the rest belongs to its thread. */
    Config last;     /* only its `files` are set: those that the last load read */
    uint64_t seen;   /* their digest at the last poll */
    uint64_t loaded; /* their digest at the last load, or 0 before the first */
    int64_t seen_since;
    Config fresh;
    bool has_found;
};

/* A summary of what stat() says about some files. Any save changes the digest. */
typedef struct FileSurvey {
    bool looks_for_writers;
    uint64_t digest;
    bool has_writer;
} FileSurvey;

/* Linux refuses a read lease on a file that some process has open for writing. */
static bool has_writer(const char *path)
{
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool is_refused = fcntl(fd, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
    close(fd);
    return is_refused;
}

static bool survey_file(FileSurvey *survey, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    const int64_t facts[] = {(int64_t)status.st_ino, status.st_size,        status.st_mtim.tv_sec,
                             status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    survey->digest = XXH3_64bits_withSeed(facts, sizeof facts, survey->digest);
    survey->has_writer |= survey->looks_for_writers && has_writer(path);
    return true;
}

static void survey_tiles(FileSurvey *survey, const char *pattern)
{
    Buffer escaped = {0};
    for (const char *at = pattern; *at; at++)
        buffer_printf(&escaped, "%s%c", strchr("\\?[", *at) ? "\\" : "", *at);
    glob_t found = {0};
    if (buffer_append(&escaped, "", 1))
        glob((char *)escaped.data, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        /* A tile's name may give its place. */
        survey->digest = XXH3_64bits_withSeed(path, strlen(path), survey->digest);
        survey_file(survey, path);
    }
    globfree(&found);
    buffer_free(&escaped);
}

static FileSurvey survey_files(const Config *config, bool looks_for_writers)
{
    FileSurvey survey = {looks_for_writers, .digest = 1};
    for (size_t i = 0; i < BUFFER_COUNT(&config->files, char *); i++) {
        const char *path = BUFFER_ITEMS(&config->files, char *)[i];
        if (!survey_file(&survey, path) && strchr(path, '*'))
            survey_tiles(&survey, path);
    }
    return survey;
}

/* Whether the files have changed since the last load, and their saving seems to be over. */
static bool is_saved(Watcher *watcher)
{
    const uint64_t digest = survey_files(&watcher->last, false).digest;
    if (digest != watcher->seen) {
        watcher->seen = digest;
        watcher->seen_since = clock_now();
        return false;
    }
    return digest != watcher->loaded && (clock_now() - watcher->seen_since > WRITER_WAIT ||
                                         !survey_files(&watcher->last, true).has_writer);
}

/* Watches the files of the fresh config from now on. Returns whether they are known to have stood
 * still while they were read, which they are not if any is new to the watcher. */
static bool follow_files(Watcher *watcher)
{
    Config *last = &watcher->last;
    const Buffer read = watcher->fresh.files;
    const uint64_t digest = survey_files(&watcher->fresh, false).digest;
    bool stood_still = survey_files(last, false).digest == watcher->seen;
    for (size_t i = 0; i < BUFFER_COUNT(&read, char *); i++)
        stood_still &= config_has_file(last, BUFFER_ITEMS(&read, char *)[i]);
    watcher->fresh.files = last->files;
    last->files = read;
    watcher->seen = digest;
    watcher->seen_since = clock_now();
    return stood_still;
}

/* The store is the served one, whatever the fresh config says. */
static bool fits_store(const Watcher *watcher, Error *error)
{
    Config trial = *watcher->served;
    trial.world = watcher->fresh.world;
    trial.unless_stored = watcher->fresh.unless_stored;
    return maintenance_inspect(&trial, &(StoredWorld){0}, error);
}

/* Returns whether the fresh world should be served, and otherwise logs why not. */
static bool judge(const Watcher *watcher, bool is_first)
{
    const Config *fresh = &watcher->fresh;
    const bool is_same = config_same_world(&watcher->served->world, &fresh->world);
    Error error;
    if (fresh->is_empty && !is_same) {
        error_set(&error, ERROR_BAD_REQUEST, "%s is empty; for the default world, write [world]",
                  watcher->flags->config);
        watcher_report(&error);
        return false;
    }
    if (!config_same_server(watcher->served, fresh))
        log_write(LOG_WARNING, "changes to [server] and [store] take effect at the next start");
    if (is_same) {
        if (!is_first)
            log_write(LOG_INFO, "the saved files give the same world");
        return false;
    }
    if (fits_store(watcher, &error))
        return true;
    watcher_report(&error);
    return false;
}

/* The first load repeats the one at start, since a file may have been saved during that. */
static void poll_files(uv_work_t *work)
{
    Watcher *watcher = CONTAINER_OF(work, Watcher, work);
    if (!is_saved(watcher))
        return;
    Error error;
    const bool is_good = config_load(&watcher->fresh, watcher->flags, &error);
    if (follow_files(watcher)) {
        if (is_good)
            watcher->has_found = judge(watcher, watcher->loaded == 0);
        else
            watcher_report(&error);
        watcher->loaded = watcher->seen;
    }
    if (!watcher->has_found) {
        config_free(&watcher->fresh);
        watcher->fresh = (Config){0};
    }
}

static void on_timer(uv_timer_t *timer);

static void on_polled(uv_work_t *work, int status)
{
    (void)status;
    Watcher *watcher = CONTAINER_OF(work, Watcher, work);
    if (uv_is_closing((uv_handle_t *)&watcher->timer))
        return;
    if (watcher->has_found)
        watcher->found(watcher->context, &watcher->fresh.world);
    else
        uv_timer_start(&watcher->timer, on_timer, POLL_MS, 0);
}

static void on_timer(uv_timer_t *timer)
{
    Watcher *watcher = CONTAINER_OF(timer, Watcher, timer);
    uv_queue_work(timer->loop, &watcher->work, poll_files, on_polled);
}

Watcher *watcher_start(uv_loop_t *loop, const Config *served, const Flags *flags, WorldFound *found,
                       void *context)
{
    Watcher *watcher = calloc(1, sizeof *watcher);
    if (!watcher)
        return NULL;
    watcher->served = served;
    watcher->flags = flags;
    watcher->found = found;
    watcher->context = context;
    for (size_t i = 0; i < BUFFER_COUNT(&served->files, char *); i++)
        config_add_file(&watcher->last, BUFFER_ITEMS(&served->files, char *)[i]);
    signal(SIGIO, SIG_IGN); /* it comes if a writer opens a file during a lease */
    uv_timer_init(loop, &watcher->timer);
    uv_timer_start(&watcher->timer, on_timer, 0, 0);
    return watcher;
}

void watcher_resume(Watcher *watcher)
{
    config_free(&watcher->fresh);
    watcher->fresh = (Config){0};
    watcher->has_found = false;
    uv_timer_start(&watcher->timer, on_timer, 0, 0);
}

void watcher_free(Watcher *watcher)
{
    if (!watcher)
        return;
    config_free(&watcher->fresh);
    config_free(&watcher->last);
    free(watcher);
}

void watcher_report(const Error *error)
{
    log_write(LOG_ERROR, "keeping the last world%s: %s",
              error->code == ERROR_CONFLICT ? ", which has edits" : "", error->message);
}
