#include "engine/query/copy.h"

#include "server/limits.h"
#include "server/methods/methods.gen.h"
#include "server/methods/shapes.h"
#include "server/session/task.h"

enum {
    SAMPLE_BYTES = sizeof(int16_t) + 1,

    /* At its height, a copy holds its samples three times: as a prefab, laid out, and packed. */
    PEAK_SAMPLE_BYTES = 3 * SAMPLE_BYTES,
};

typedef struct CopyTask {
    Task task;
    Copy copy;
    size_t sample_count;
    Buffer data;
    atomic_size_t held_bytes;
} CopyTask;

static Outcome copy_run(Read *read, const Reader *reader, int64_t deadline)
{
    CopyTask *job = (CopyTask *)read;
    const Outcome outcome = copy_continue(&job->copy, reader, deadline, &read->error);
    if (outcome != OUTCOME_DONE)
        return outcome;

    job->held_bytes = job->sample_count * PEAK_SAMPLE_BYTES;
    bool ok = prefab_encode(&job->copy.prefab, world_materials(read->world),
                            world_cell_size(read->world), &job->data, &read->error);
    prefab_free(&job->copy.prefab);
    job->held_bytes = job->data.capacity;
    if (ok && job->data.size > MAX_PREFAB_BYTES) {
        ok = FAIL(&read->error, ERROR_TOO_LARGE,
                  "the copy takes %zu bytes, and a paste may have %zu; copy a smaller box",
                  job->data.size, MAX_PREFAB_BYTES);
    }
    return ok ? OUTCOME_DONE : OUTCOME_FAILED;
}

static void copy_write(Task *task, Buffer *out)
{
    const WireCopyResult result = {task->read.snapshot->revision,
                                   bytes_of(&((CopyTask *)task)->data)};
    wire_pack_copy_result(out, &result);
}

static void copy_release(Task *task)
{
    prefab_free(&((CopyTask *)task)->copy.prefab);
    buffer_free(&((CopyTask *)task)->data);
}

static size_t copy_held_bytes(const Task *task)
{
    return ((const CopyTask *)task)->held_bytes;
}

/* Returns the lattice points p with min <= p < max. */
static Extent read_points(const WireBox *box, double cell_size, Error *error)
{
    const double extent = WORLD_CELLS * cell_size;
    Extent points = {0};
    for (int axis = 0; axis < 3; axis++) {
        if (!args_check_number("min", box->min.at[axis], -extent, extent, error) ||
            !args_check_number("max", box->max.at[axis], -extent, extent, error))
            return points;
        points.min[axis] = (int32_t)ceil(cells_of(box->min.at[axis], cell_size));
        points.max[axis] = (int32_t)ceil(cells_of(box->max.at[axis], cell_size)) - 1;
    }
    if (extent_is_empty(points))
        args_fail(error, "no sample lies from min up to max; samples are %g m apart", cell_size);
    return points;
}

bool method_copy(Call *call, const WireCopyArgs *args)
{
    static const TaskKind kind = {copy_run, copy_write, copy_release,
                                  .held_bytes = copy_held_bytes};
    const Extent points = read_points(&args->box, world_cell_size(call->world), &call->error);
    const Moment moment = read_moment(&args->moment, &call->error);
    CopyTask *job = args_ok(&call->error) ? task_create(call, &kind, sizeof *job) : NULL;
    if (!job)
        return false;
    if (!copy_begin(&job->copy, points, &call->error)) {
        task_destroy(&job->task);
        return false;
    }
    const int32_t *size = job->copy.prefab.size;
    job->sample_count = (size_t)size[0] * (size_t)size[1] * (size_t)size[2];
    job->held_bytes = job->sample_count * SAMPLE_BYTES;
    task_start(&job->task, moment, job->sample_count * PEAK_SAMPLE_BYTES);
    return true;
}
