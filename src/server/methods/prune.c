#include "engine/log.h"
#include "server/methods/methods.gen.h"
#include "server/session/task.h"

typedef struct PruneTask {
    Task task;
    Pruning pruning;
} PruneTask;

static Outcome prune_run(Read *read, const Reader *reader, int64_t deadline)
{
    (void)reader, (void)deadline;
    return log_prune(read, &((PruneTask *)read)->pruning);
}

static void prune_write(Task *task, Buffer *out)
{
    wire_pack_prune_result(out, &(WirePruneResult){((PruneTask *)task)->pruning.first});
}

bool method_prune(Call *call, const WirePruneArgs *args)
{
    static const TaskKind kind = {prune_run, prune_write, .uses_store = true};
    PruneTask *job = task_create(call, &kind, sizeof *job);
    if (!job)
        return false;
    job->pruning.before = args->before;
    task_start(&job->task, (Moment){0}, sizeof *job);
    return true;
}
