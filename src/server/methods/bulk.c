#include "server/methods/bulk.h"

#include <stdlib.h>

#include "server/limits.h"

enum {
    ITEM_BYTES = 256, /* about what an item and its result take */
    ITEMS_A_SLICE = 64,
    SLICES_A_WORKER = 4, /* since some items are far slower than others */
    ITEMS_A_CLOCK_READING = 4,
};

static size_t slice_bytes(const Slice *slice)
{
    return slice->lists[0].size + slice->lists[1].size;
}

static Outcome run_slice(Slice *slice, const Reader *reader, int64_t deadline, Error *error)
{
    ChunkMemo memo;
    memo.filled = 0;
    QueryContext turn = {reader, &memo, deadline, error};
    size_t before = slice_bytes(slice);
    Outcome outcome = OUTCOME_DONE;
    for (int item = 1; outcome == OUTCOME_DONE && slice->next < slice->end; item++) {
        if (item % ITEMS_A_CLOCK_READING == 0 && clock_now() > deadline)
            outcome = OUTCOME_YIELDED;
        else
            outcome = slice->bulk->kind->answer(slice, &turn);
        slice->begun &= outcome != OUTCOME_DONE;
        slice->next += outcome == OUTCOME_DONE;
    }
    memo_release(&memo);

    size_t added = slice_bytes(slice) - before;
    if (atomic_fetch_add(&slice->bulk->reply_bytes, added) + added > MAX_REPLY_BYTES &&
        outcome != OUTCOME_PARKED) {
        error_set(error, ERROR_TOO_LARGE, "the reply passed %zu MiB; ask for less at once",
                  MAX_REPLY_BYTES / MIB);
        return OUTCOME_FAILED;
    }
    slice->lists[0].failed |= slice->lists[1].failed;
    return outcome == OUTCOME_DONE ? outcome_of_buffer(&slice->lists[0], error) : outcome;
}

static Outcome run_as_part(Read *read, const Reader *reader, int64_t deadline)
{
    return run_slice((Slice *)read, reader, deadline, &read->error);
}

static Outcome run_whole(Read *read, const Reader *reader, int64_t deadline)
{
    return run_slice(((Bulk *)read)->slices, reader, deadline, &read->error);
}

static size_t slice_count(const Bulk *bulk)
{
    size_t workers = (size_t)bulk->task.session->service->config->server.workers;
    return CLAMP(bulk->count / ITEMS_A_SLICE, 1, workers > 1 ? workers * SLICES_A_WORKER : 1);
}

static void bulk_write(Task *task, Buffer *out)
{
    const Bulk *bulk = (Bulk *)task;
    const char *const *keys = bulk->kind->keys;
    size_t lists = keys[1] ? 2 : 1;
    task->session->service->counters.queries += bulk->count;
    buffer_reserve(out, bulk->reply_bytes + 64);
    pack_map(out, 1 + (keys[0] ? lists : bulk->own_pairs));
    put_uint(out, "revision", task->read.snapshot->revision);
    for (size_t list = 0; list < lists; list++) {
        if (keys[list])
            put_array(out, keys[list], bulk->count);
        for (size_t i = 0; i < slice_count(bulk); i++)
            buffer_append(out, bulk->slices[i].lists[list].data, bulk->slices[i].lists[list].size);
    }
}

static void bulk_release(Task *task)
{
    Bulk *bulk = (Bulk *)task;
    for (size_t i = 0; bulk->slices && i < slice_count(bulk); i++) {
        trace_free(&bulk->slices[i].trace);
        buffer_free(&bulk->slices[i].lists[0]);
        buffer_free(&bulk->slices[i].lists[1]);
    }
    free(bulk->slices);
    shape_set_free(&bulk->shape_set);
}

void *bulk_create(Call *call, Args args, const BulkKind *kind, size_t size, size_t count)
{
    static const TaskKind whole = {
        .run = run_whole, .write_result = bulk_write, .release = bulk_release};
    Bulk *bulk = args_ok(args) ? task_create(call, &whole, size) : NULL;
    if (bulk) {
        bulk->kind = kind;
        bulk->count = count;
    }
    return bulk;
}

bool bulk_start(Bulk *bulk, Args args)
{
    Moment moment = args_moment(args);
    size_t count = slice_count(bulk);
    bulk->slices = args_ok(args) ? calloc(count, sizeof *bulk->slices) : NULL;
    if (!bulk->slices || !shape_set_index(&bulk->shape_set)) {
        task_destroy(&bulk->task);
        return args_ok(args) && error_no_memory(args.error);
    }
    for (size_t i = 0; i < count; i++) {
        Slice *slice = &bulk->slices[i];
        slice->bulk = bulk;
        slice->next = bulk->count * i / count;
        slice->end = bulk->count * (i + 1) / count;
        slice->read.run = run_as_part;
        if (count > 1)
            read_add_part(&bulk->task.read, &slice->read);
    }
    task_start(&bulk->task, moment,
               bulk->count * ITEM_BYTES + bulk->shape_set.count * 2 * sizeof(Shape));
    return true;
}

void put_first_hit(Buffer *out, const RayResult *result, const Materials *materials)
{
    const RayHit *hit = &result->hit;
    put_bool(out, "inside", result->inside);
    pack_string(out, "hit");
    if (!result->has_hit) {
        pack_nil(out);
        return;
    }
    pack_map(out, 5 + (hit->shape >= 0));
    put_double(out, "t", hit->t);
    put_vec3(out, "position", hit->position);
    put_vec3(out, "normal", hit->normal);
    put_string(out, "material", materials->by_id[hit->material].name);
    put_bool(out, "entering", hit->entering);
    if (hit->shape >= 0)
        put_int(out, "shape", hit->shape);
}

void args_finish_ray(Args args, Ray *ray)
{
    if (vec3_largest(vec3_abs(ray->origin)) > MAX_ORIGIN_METRES)
        args_fail(args, "origin must be within %g m of the world's centre", MAX_ORIGIN_METRES);
    if (ray->t.max < ray->t.min)
        args_fail(args, "t_max (%g) must not be below t_min (%g)", ray->t.max, ray->t.min);
    if (vec3_largest(vec3_abs(ray->direction)) == 0)
        args_fail(args, "direction must not be zero");
    else
        ray->direction = vec3_normalize(ray->direction);
}

void args_ray(Args args, Ray *ray)
{
    args_numbers(args, "origin", ray->origin.at, 3);
    args_numbers(args, "direction", ray->direction.at, 3);
    args_number(args, "t_max", 0, INFINITY, &ray->t.max);
    args_finish_ray(args, ray);
}
