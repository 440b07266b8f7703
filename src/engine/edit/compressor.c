#include "engine/edit/compressor.h"

#include <stdlib.h>

#include "base/thread.h"

struct Compressor {
    pthread_t thread;
    BrickCodec codec; /* the thread's own */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    const Edit *offered; /* and not yet begun */
    bool is_working, is_stopping;
};

static void encode_bricks(BrickCodec *codec, const Edit *edit)
{
    for (DraftBrick *brick = edit->draft->bricks; brick; brick = brick->link) {
        const BrickVersion version = {brick->place, edit->revision};
        if (brick->after && !brick->is_freed &&
            !brick_encode(codec, version, brick->after, &brick->stored))
            buffer_free(&brick->stored);
    }
}

static void *compress_forever(void *argument)
{
    Compressor *compressor = argument;
    pthread_mutex_lock(&compressor->lock);
    while (!compressor->is_stopping) {
        const Edit *edit = compressor->offered;
        if (!edit) {
            pthread_cond_wait(&compressor->changed, &compressor->lock);
            continue;
        }
        compressor->offered = NULL;
        compressor->is_working = true;
        pthread_mutex_unlock(&compressor->lock);
        encode_bricks(&compressor->codec, edit);
        pthread_mutex_lock(&compressor->lock);
        compressor->is_working = false;
        pthread_cond_broadcast(&compressor->changed);
    }
    pthread_mutex_unlock(&compressor->lock);
    return NULL;
}

Compressor *compressor_start(Error *error)
{
    Compressor *compressor = malloc(sizeof *compressor);
    if (!compressor) {
        error_no_memory(error);
        return NULL;
    }
    *compressor =
        (Compressor){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    if (thread_start(&compressor->thread, "compressor", compress_forever, compressor, error))
        return compressor;
    free(compressor);
    return NULL;
}

void compressor_stop(Compressor *compressor)
{
    if (!compressor)
        return;
    pthread_mutex_lock(&compressor->lock);
    compressor->is_stopping = true;
    pthread_mutex_unlock(&compressor->lock);
    pthread_cond_broadcast(&compressor->changed);
    pthread_join(compressor->thread, NULL);
    codec_free(&compressor->codec);
    free(compressor);
}

void compressor_offer(Compressor *compressor, const Edit *edit)
{
    pthread_mutex_lock(&compressor->lock);
    if (!compressor->offered)
        compressor->offered = edit;
    pthread_mutex_unlock(&compressor->lock);
    pthread_cond_broadcast(&compressor->changed);
}

void compressor_finish(Compressor *compressor)
{
    pthread_mutex_lock(&compressor->lock);
    compressor->offered = NULL;
    while (compressor->is_working)
        pthread_cond_wait(&compressor->changed, &compressor->lock);
    pthread_mutex_unlock(&compressor->lock);
}
