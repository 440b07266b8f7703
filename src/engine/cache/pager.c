#include "engine/cache/pager.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/thread.h"

struct Pager {
    Store *store;
    Cache *cache;
    const Timeline *timeline;
    BrickCodec codec;
    atomic_uint_fast64_t bricks_read;
    int64_t complained_at;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t has_work;
    BrickSet *first, **last;
    bool stopping;
};

static void serve(Pager *pager, BrickSet *set)
{
    pager->bricks_read += brickset_load(set, pager->cache, &pager->codec, pager->store);
    Error *error = &set->error;
    if (error->code == ERROR_EXPIRED && set->revision >= timeline_oldest(pager->timeline))
        brick_explain_missing(pager->store, error);
    if (error->code != ERROR_NONE && error->code != ERROR_EXPIRED &&
        clock_now() - pager->complained_at > SECOND) {
        pager->complained_at = clock_now();
        log_write(LOG_ERROR, "%s", error->message);
    }
    set->waiter->wake(set->waiter);
}

static void *page(void *argument)
{
    Pager *pager = argument;
    cache_thread_begin();
    pthread_mutex_lock(&pager->lock);
    while (!pager->stopping) {
        BrickSet *set = pager->first;
        if (!set) {
            pthread_cond_wait(&pager->has_work, &pager->lock);
            continue;
        }
        pager->first = set->next;
        if (!set->next)
            pager->last = &pager->first;
        pthread_mutex_unlock(&pager->lock);
        serve(pager, set);
        pthread_mutex_lock(&pager->lock);
    }
    pthread_mutex_unlock(&pager->lock);
    cache_thread_end();
    return NULL;
}

void pager_submit(void *pager, BrickSet *set)
{
    Pager *self = pager;
    set->next = NULL;
    pthread_mutex_lock(&self->lock);
    *self->last = set;
    self->last = &set->next;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->has_work);
}

static void pager_free(Pager *pager)
{
    store_close(pager->store);
    codec_free(&pager->codec);
    free(pager);
}

Pager *pager_start(Store *store, Cache *cache, const Timeline *timeline, Error *error)
{
    Pager *pager = malloc(sizeof *pager);
    if (!pager) {
        error_no_memory(error);
        return NULL;
    }
    *pager = (Pager){.store = store_open_reader(store, error),
                     .cache = cache,
                     .timeline = timeline,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .has_work = PTHREAD_COND_INITIALIZER,
                     .last = &pager->first};
    if (pager->store && thread_start(&pager->thread, "pager", page, pager, error))
        return pager;
    pager_free(pager);
    return NULL;
}

void pager_stop(Pager *pager)
{
    if (!pager)
        return;
    pthread_mutex_lock(&pager->lock);
    pager->stopping = true;
    pthread_mutex_unlock(&pager->lock);
    pthread_cond_signal(&pager->has_work);
    pthread_join(pager->thread, NULL);
    pager_free(pager);
}

uint64_t pager_bricks_read(const Pager *pager)
{
    return atomic_load(&pager->bricks_read);
}
