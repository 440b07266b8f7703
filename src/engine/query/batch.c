#include "engine/query/batch.h"

enum {
    TURNS_PER_CLOCK_READING = 128
};

static void begin_next(RayBatch *batch, int trace)
{
    batch->ray_of[trace] = batch->begun;
    trace_begin(&batch->traces[trace], batch->rays[batch->begun++], batch->options,
                batch->cell_size);
}

void ray_batch_begin(RayBatch *batch, const Ray *rays, size_t count, RayOptions options,
                     double cell_size)
{
    batch->rays = rays;
    batch->count = (int)count;
    batch->options = options;
    batch->cell_size = cell_size;
    batch->begun = batch->turn = 0;
    batch->running = MIN(batch->count, BATCH_TRACES);
    for (int i = 0; i < batch->running; i++) {
        batch->order[i] = (uint8_t)i;
        begin_next(batch, i);
    }
}

/* Gives the turn's trace the next ray, which runs at once, or else retires it. */
static void finish_ray(RayBatch *batch, bool has_failed)
{
    const int trace = batch->order[batch->turn];
    batch->results[batch->ray_of[trace]] = batch->traces[trace].result;
    batch->has_failed[batch->ray_of[trace]] = has_failed;
    if (batch->begun < batch->count)
        begin_next(batch, trace);
    else
        batch->order[batch->turn] = batch->order[--batch->running];
}

Outcome ray_batch_run(RayBatch *batch, const QueryContext *context)
{
    for (int turns = 1; batch->running > 0; turns++) {
        if (turns % TURNS_PER_CLOCK_READING == 0 && clock_now() > context->deadline)
            return OUTCOME_YIELDED;
        batch->turn = batch->turn < batch->running ? batch->turn : 0;
        Trace *trace = &batch->traces[batch->order[batch->turn]];
        const Outcome outcome = trace_take_turn(trace, context);
        if (outcome == OUTCOME_YIELDED || outcome == OUTCOME_PARKED)
            return outcome; /* this trace goes first next time, while its bricks are still held */
        if (outcome == OUTCOME_FAILED)
            context->error->code = ERROR_NONE;
        if (outcome == OUTCOME_DONE && trace->is_paused)
            batch->turn++;
        else
            finish_ray(batch, outcome == OUTCOME_FAILED);
    }
    return OUTCOME_DONE;
}

void ray_batch_free(RayBatch *batch)
{
    for (int i = 0; i < BATCH_TRACES; i++)
        trace_free(&batch->traces[i]);
}

size_t ray_batch_bytes(const RayBatch *batch)
{
    size_t bytes = 0;
    for (int i = 0; i < BATCH_TRACES; i++)
        bytes += trace_bytes(&batch->traces[i]);
    return bytes;
}
