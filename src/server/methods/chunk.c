#include "wire/chunk.h"

#include "server/methods/methods.gen.h"
#include "server/methods/shapes.h"
#include "server/session/task.h"

_Static_assert(MAX_LOD == 12 && ALL_FACES == 63, "proto/protocol.toml states these ranges");

typedef struct ChunkTask {
    Task task;
    ChunkKey key;
    unsigned mask;
    Format format;
    bool has_etag;
    uint64_t etag;
    const CacheItem *item;
    bool missed;
} ChunkTask;

static Outcome chunk_run(Read *read, const Reader *reader, int64_t deadline)
{
    (void)deadline;
    ChunkTask *chunk = (ChunkTask *)read;
    chunk->missed = reader->scratch != NULL;
    return chunks_get_as(reader, chunk->key, chunk->mask, chunk->format, &chunk->item,
                         &read->error);
}

static void chunk_write(Task *task, Buffer *out)
{
    const ChunkTask *chunk = (ChunkTask *)task;
    Counters *counters = &task->session->service->counters;
    ++*(chunk->missed ? &counters->chunk_misses : &counters->chunk_hits);
    EncodedChunk reply = {chunk->key,
                          chunk->mask,
                          task->read.snapshot->revision,
                          chunk->format,
                          chunk->item->value,
                          chunk->item->digest,
                          chunk->has_etag && chunk->etag == chunk->item->digest};
    pack_chunk(out, &reply);
}

static void chunk_release(Task *task)
{
    cache_release(((ChunkTask *)task)->item);
}

static ChunkKey read_key(const WireChunkKey *given, Error *error)
{
    const int32_t lod = (int32_t)given->lod;
    const int64_t limit = key_limit(lod);
    args_check_integer("x", given->x, -limit, limit - 1, error);
    args_check_integer("y", given->y, -limit, limit - 1, error);
    args_check_integer("z", given->z, -limit, limit - 1, error);
    return (ChunkKey){.lod = lod, .at = {(int32_t)given->x, (int32_t)given->y, (int32_t)given->z}};
}

bool method_chunk(Call *call, const WireChunkArgs *args)
{
    static const TaskKind kind = {.run = chunk_run,
                                  .write_result = chunk_write,
                                  .release = chunk_release,
                                  .job_class = JOB_LOADING};
    Error *error = &call->error;
    if (call->session->claims.bounds.has_box) {
        call->session->service->counters.bounds_refusals++;
        return FAIL(error, ERROR_UNAUTHORIZED, "a token with a box forbids chunk; use view");
    }
    ChunkKey key = read_key(&args->key, error);
    Moment moment = read_moment(&args->moment, error);
    if (key.lod == 0 && args->mask != 0)
        args_fail(error, "mask must be 0 at lod 0, which has no finer neighbours");

    ChunkTask *chunk = args_ok(error) ? task_create(call, &kind, sizeof *chunk) : NULL;
    if (!chunk)
        return false;
    chunk->key = key;
    chunk->mask = (unsigned)args->mask;
    chunk->format = args->format;
    chunk->has_etag = etag_parse(args->etag, &chunk->etag);
    task_start(&chunk->task, moment, 0);
    return true;
}
