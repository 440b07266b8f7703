/* Helpers for background threads: starting one, and telling its owner that results are ready. */
#pragma once

#include <pthread.h>
#include <string.h>

#include "base/error.h"

typedef struct Notifier {
    void (*notify)(void *context); /* called on the background thread */
    void *context;
} Notifier;

/* Starts a thread with a name, which shows in top and perf. */
static inline bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
                                void *argument, Error *error)
{
    int status = pthread_create(thread, NULL, run, argument);
    if (status != 0)
        return FAIL(error, ERROR_INTERNAL, "cannot start a %s thread: %s", name, strerror(status));
    pthread_setname_np(*thread, name);
    return true;
}
