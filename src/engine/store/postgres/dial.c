#include "engine/store/postgres/dial.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

struct Dial {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t ended;
    bool has_ended, is_abandoned;
    PGconn *connection;
    char address[];
};

static PGconn *take_connection(Dial *dial)
{
    PGconn *connection = dial->connection;
    pthread_cond_destroy(&dial->ended);
    pthread_mutex_destroy(&dial->lock);
    free(dial);
    return connection;
}

static void *connect_to_any_host(void *argument)
{
    /* libpq lets the connection string ("dbname") override earlier keys, but not later ones. */
    static const char *const keys[] = {"connect_timeout",           "target_session_attrs",
                                       "fallback_application_name", "dbname",
                                       "client_encoding",           NULL};
    Dial *dial = argument;
    const char *const values[] = {"4", "read-write", "terraind", dial->address, "UTF8", NULL};
    PGconn *connection = PQconnectdbParams(keys, values, true);

    pthread_mutex_lock(&dial->lock);
    dial->connection = connection;
    dial->has_ended = true;
    const bool is_abandoned = dial->is_abandoned;
    pthread_cond_signal(&dial->ended);
    pthread_mutex_unlock(&dial->lock);
    if (is_abandoned)
        PQfinish(take_connection(dial));
    return NULL;
}

Dial *dial_start(const char *address)
{
    const size_t size = strlen(address) + 1;
    Dial *dial = malloc(sizeof *dial + size);
    if (!dial)
        return NULL;
    *dial = (Dial){.lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};
    memcpy(dial->address, address, size);
    if (pthread_create(&dial->thread, NULL, connect_to_any_host, dial) != 0) {
        free(dial);
        return NULL;
    }
    return dial;
}

bool dial_wait(Dial *dial, int64_t time)
{
    const int64_t deadline = clock_now() + time;
    const struct timespec until = {(time_t)(deadline / SECOND), (long)(deadline % SECOND)};
    int status = 0;
    pthread_mutex_lock(&dial->lock);
    while (!dial->has_ended && status == 0)
        status = pthread_cond_clockwait(&dial->ended, &dial->lock, CLOCK_MONOTONIC, &until);
    const bool has_ended = dial->has_ended;
    pthread_mutex_unlock(&dial->lock);
    return has_ended;
}

/* OpenSSL cleans up as a thread ends, which must not overlap with its cleanup at exit. */
PGconn *dial_finish(Dial *dial)
{
    pthread_join(dial->thread, NULL);
    return take_connection(dial);
}

void dial_abandon(Dial *dial)
{
    if (!dial)
        return;
    pthread_mutex_lock(&dial->lock);
    const bool has_ended = dial->has_ended;
    dial->is_abandoned = !has_ended;
    if (!has_ended)
        pthread_detach(dial->thread);
    pthread_mutex_unlock(&dial->lock);
    if (has_ended)
        PQfinish(dial_finish(dial));
}
