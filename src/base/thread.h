/* What the threads of this folder share. */
#pragma once

#include <pthread.h>
#include <string.h>

#include "base/error.h"

typedef struct Notifier {
    void (*notify)(void *context); /* on another thread: there is something to collect */
    void *context;
} Notifier;

/* The name shows in top and perf. */
static inline bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
                                void *argument, Error *error)
{
    int status = pthread_create(thread, NULL, run, argument);
    if (status != 0)
        return FAIL(error, ERROR_INTERNAL, "cannot start a %s thread: %s", name, strerror(status));
    pthread_setname_np(*thread, name);
    return true;
}
