#include "wire/chunk.h"

#include "server/methods/methods.h"
#include "server/methods/shapes.h"
#include "server/session/task.h"

enum {
    MAX_ETAG = 256
};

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

static ChunkKey read_key(Args args)
{
    static const char *const axes[] = {"x", "y", "z"};
    int64_t lod = 0;
    args_integer(args, "lod", 0, MAX_LOD, &lod);
    ChunkKey key = {.lod = (int32_t)lod};
    for (int axis = 0; axis < 3; axis++) {
        int64_t at = 0;
        args_integer(args, axes[axis], -key_limit(key.lod), key_limit(key.lod) - 1, &at);
        key.at[axis] = (int32_t)at;
    }
    return key;
}

bool method_chunk(Call *call)
{
    static const TaskKind kind = {.run = chunk_run,
                                  .write_result = chunk_write,
                                  .release = chunk_release,
                                  .job_class = JOB_LOADING};
    static const char *const keys[] = {"lod",    "x",    "y",         "z", "mask",
                                       "format", "etag", MOMENT_KEYS, NULL};

    Args args = args_open(call->args, keys, 4, &call->error);
    ChunkKey key = read_key(args);
    int64_t mask = 0;
    int format = FORMAT_PACKED;
    Text etag = {0};
    args_integer(args, "mask", 0, ALL_FACES, &mask);
    args_choice(args, "format", format_names, &format);
    args_text(args, "etag", MAX_ETAG, &etag);
    Moment moment = args_moment(args);
    if (key.lod == 0 && mask != 0)
        args_fail(args, "mask must be 0 at lod 0, which has no finer neighbours");

    ChunkTask *chunk = args_ok(args) ? task_create(call, &kind, sizeof *chunk) : NULL;
    if (!chunk)
        return false;
    chunk->key = key;
    chunk->mask = (unsigned)mask;
    chunk->format = (Format)format;
    chunk->has_etag = etag_parse(etag, &chunk->etag);
    task_start(&chunk->task, moment, 0);
    return true;
}
