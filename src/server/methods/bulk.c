#include "server/methods/bulk.h"

#include <stdlib.h>

#include "base/allocation.h"
#include "server/limits.h"

enum {
    ITEM_BYTES = 256, /* about what an item and its result take */
    ITEMS_PER_SLICE = 64,
    SLICES_PER_WORKER = 4, /* since some items are far slower than others */
    ITEMS_PER_CLOCK_READING = 4,
};

static size_t slice_bytes(const Slice *slice)
{
    return slice->lists[0].size + slice->lists[1].size;
}

static size_t slice_memory(const Slice *slice)
{
    return allocation_size(slice->lists[0].data) + allocation_size(slice->lists[1].data) +
           trace_bytes(&slice->trace) + slice->move.obstacles.list.capacity +
           (slice->batch ? sizeof *slice->batch + ray_batch_bytes(slice->batch) : 0);
}

static Outcome run_slice(Slice *slice, const Reader *reader, int64_t deadline, Error *error)
{
    ChunkMemo memo;
    memo.filled = 0;
    QueryContext turn = {reader, &memo, deadline, error};
    const size_t before = slice_bytes(slice);
    const size_t held_before = slice_memory(slice);
    Outcome outcome = OUTCOME_DONE;
    for (int item = 1; outcome == OUTCOME_DONE && slice->next < slice->end; item++) {
        if (item % ITEMS_PER_CLOCK_READING == 0 && clock_now() > deadline)
            outcome = OUTCOME_YIELDED;
        else
            outcome = slice->bulk->kind->answer(slice, &turn);
        slice->begun &= outcome != OUTCOME_DONE;
        slice->next += outcome == OUTCOME_DONE;
    }
    memo_release(&memo);
    slice->bulk->slices_hold += slice_memory(slice) - held_before;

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
    return CLAMP(bulk->count / ITEMS_PER_SLICE, 1, workers > 1 ? workers * SLICES_PER_WORKER : 1);
}

static void append_list(Buffer *out, const Bulk *bulk, int list)
{
    for (size_t i = 0; i < slice_count(bulk); i++)
        buffer_append(out, bulk->slices[i].lists[list].data, bulk->slices[i].lists[list].size);
}

static void pack_first_list(Buffer *out, const Collection *list)
{
    pack_array(out, list->count);
    append_list(out, list->source, 0);
}

static void pack_second_list(Buffer *out, const Collection *list)
{
    pack_array(out, list->count);
    append_list(out, list->source, 1);
}

Collection bulk_list(const Bulk *bulk, int list)
{
    return (Collection){bulk->count, .source = bulk,
                        list == 0 ? pack_first_list : pack_second_list};
}

static void bulk_write(Task *task, Buffer *out)
{
    const Bulk *bulk = (Bulk *)task;
    task->session->service->counters.queries += bulk->count;
    buffer_reserve(out, bulk->reply_bytes + 64);
    if (bulk->kind->write)
        bulk->kind->write(bulk, task->read.snapshot->revision, out);
    else
        append_list(out, bulk, 0);
}

static void bulk_release(Task *task)
{
    Bulk *bulk = (Bulk *)task;
    for (size_t i = 0; bulk->slices && i < slice_count(bulk); i++) {
        trace_free(&bulk->slices[i].trace);
        if (bulk->slices[i].batch)
            ray_batch_free(bulk->slices[i].batch);
        free(bulk->slices[i].batch);
        move_free(&bulk->slices[i].move);
        buffer_free(&bulk->slices[i].lists[0]);
        buffer_free(&bulk->slices[i].lists[1]);
    }
    free(bulk->slices);
    shape_set_free(&bulk->shape_set);
}

static size_t bulk_held_bytes(const Task *task)
{
    const Bulk *bulk = (const Bulk *)task;
    return allocation_size(bulk->slices) + bulk->slices_hold +
           allocation_size(bulk->shape_set.shapes) + shape_index_bytes(&bulk->shape_set.index);
}

void *bulk_create(Call *call, const BulkKind *kind, size_t size, size_t count)
{
    static const TaskKind whole = {.run = run_whole,
                                   .write_result = bulk_write,
                                   .release = bulk_release,
                                   .held_bytes = bulk_held_bytes};
    Bulk *bulk = args_ok(&call->error) ? task_create(call, &whole, size) : NULL;
    if (bulk) {
        bulk->kind = kind;
        bulk->count = count;
    }
    return bulk;
}

bool bulk_start(Call *call, Bulk *bulk, const WireMoment *given)
{
    Moment moment = read_moment(given, &call->error);
    size_t count = slice_count(bulk);
    bulk->slices = args_ok(&call->error) ? calloc(count, sizeof *bulk->slices) : NULL;
    if (!bulk->slices || !shape_set_index(&bulk->shape_set)) {
        task_destroy(&bulk->task);
        return args_ok(&call->error) && error_no_memory(&call->error);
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

WireFirstHit first_hit_of(const RayResult *result, const Materials *materials)
{
    const RayHit *hit = &result->hit;
    if (!result->has_hit)
        return (WireFirstHit){.inside = result->inside};
    const Text material = text_of(materials->by_id[hit->material].name);
    return (WireFirstHit){
        .inside = result->inside,
        .hit = {hit->t, hit->position, hit->normal, material, hit->entering, hit->shape,
                .has_shape = hit->shape >= 0},
        .has_hit = true,
    };
}

Ray read_ray(const WireRay *given, double t_min, Error *error)
{
    Ray ray = {given->origin, given->direction, {t_min, given->t_max}};
    if (vec3_largest(vec3_abs(ray.origin)) > MAX_ORIGIN_METRES)
        args_fail(error, "origin must be within %g m of the world's centre", MAX_ORIGIN_METRES);
    if (ray.t.max < ray.t.min)
        args_fail(error, "t_max (%g) must not be below t_min (%g)", ray.t.max, ray.t.min);
    ray.direction = read_direction("direction", ray.direction, error);
    return ray;
}

Vec3 read_direction(const char *key, Vec3 given, Error *error)
{
    if (vec3_largest(vec3_abs(given)) > 0)
        return vec3_normalize(given);
    args_fail(error, "%s must not be zero", key);
    return given;
}

Capsule read_capsule(double radius, double half_height, double cell_size, Error *error)
{
    if (radius == 0)
        args_fail(error, "radius must be above 0; for none, cast a ray");
    check_length("radius", radius, MAX_BODY_CELLS * cell_size, error);
    check_length("half_height", half_height, MAX_BODY_CELLS * cell_size, error);
    return (Capsule){radius, half_height};
}

void check_length(const char *key, double metres, double most, Error *error)
{
    if (args_ok(error) && metres > most)
        error_set(error, ERROR_TOO_LARGE, "%s may be %g m at most", key, most);
}
