/* `ray` and `rays`. */
#include "query/ray.h"

#include "server/call.h"
#include "server/limits.h"

enum {
    RESULT_BYTES = 160, /* about what a hit takes on the wire */
    RAYS_A_CLOCK_READING = 4,
};

typedef struct RayOptions {
    RayMode mode;
    int lod;
    double t_min;
} RayOptions;

typedef struct RayTask {
    Task task;
    RayOptions options;
    bool is_batch;
    size_t count;
    size_t next;
    bool tracing; /* ray `next` has begun */
    Trace trace;
    Buffer results; /* encoded */
    Ray rays[];
} RayTask;

static void pack_hit(Buffer *out, const RayHit *hit, const Materials *materials)
{
    pack_map(out, 5);
    put_double(out, "t", hit->t);
    put_vec3(out, "position", hit->position);
    put_vec3(out, "normal", hit->normal);
    put_string(out, "material", materials->by_id[hit->material].name);
    put_bool(out, "entering", hit->entering);
}

static size_t result_pairs(RayMode mode)
{
    return mode == RAY_FIRST ? 2 : 1;
}

static void put_result(Buffer *out, RayMode mode, const RayResult *result,
                       const Materials *materials)
{
    if (mode == RAY_ANY) {
        put_bool(out, "blocked", result->inside || result->has_hit);
    } else if (mode == RAY_SPANS) {
        put_array(out, "spans", BUFFER_COUNT(&result->spans, Range));
        for (size_t i = 0; i < BUFFER_COUNT(&result->spans, Range); i++) {
            Range span = BUFFER_ITEMS(&result->spans, Range)[i];
            pack_doubles(out, (double[]){span.min, span.max}, 2);
        }
    } else {
        put_bool(out, "inside", result->inside);
        pack_string(out, "hit");
        if (result->has_hit)
            pack_hit(out, &result->hit, materials);
        else
            pack_nil(out);
    }
}

/* In a batch, a ray that passes the work limit fails alone. */
static Outcome record(RayTask *rays, Outcome outcome)
{
    Error *error = &rays->task.error;
    Buffer *out = &rays->results;
    if (outcome == OUTCOME_DONE) {
        if (rays->is_batch)
            pack_map(out, result_pairs(rays->options.mode));
        put_result(out, rays->options.mode, &rays->trace.result,
                   server_materials(rays->task.connection->server));
    } else if (outcome == OUTCOME_FAILED && rays->is_batch && error->code == ERROR_TOO_LARGE) {
        pack_map(out, 1);
        pack_string(out, "error");
        pack_error(out, error);
    } else {
        return outcome;
    }
    rays->tracing = false;
    rays->next++;
    if (out->size > MAX_REPLY_BYTES) {
        error_set(error, ERROR_TOO_LARGE, "the reply passed %zu MiB; send fewer rays",
                  MAX_REPLY_BYTES / MIB);
        return OUTCOME_FAILED;
    }
    return outcome_of_buffer(out, error);
}

static Outcome rays_run(Task *task, const Reader *reader, int64_t deadline)
{
    RayTask *rays = (RayTask *)task;
    ChunkMemo memo = {0};
    Outcome outcome = OUTCOME_DONE;
    while (outcome == OUTCOME_DONE && rays->next < rays->count) {
        if (!rays->tracing) {
            trace_begin(&rays->trace, rays->rays[rays->next], rays->options.mode, rays->options.lod,
                        reader->snapshot->field->cell_size);
        }
        rays->tracing = true;
        outcome = record(rays, trace_run(&rays->trace, reader, &memo, deadline, &task->error));
        if (outcome == OUTCOME_DONE && rays->next < rays->count &&
            rays->next % RAYS_A_CLOCK_READING == 0 && clock_now() > deadline)
            outcome = OUTCOME_YIELDED;
    }
    memo_release(&memo);
    return outcome;
}

static void rays_write(Task *task, Buffer *out)
{
    const RayTask *rays = (RayTask *)task;
    task->connection->server->counters.rays += rays->count;
    pack_map(out, 1 + (rays->is_batch ? 1 : result_pairs(rays->options.mode)));
    put_uint(out, "revision", task->snapshot->revision);
    if (rays->is_batch)
        put_array(out, "results", rays->count);
    buffer_append(out, rays->results.data, rays->results.size);
}

static void rays_release(Task *task)
{
    RayTask *rays = (RayTask *)task;
    trace_free(&rays->trace);
    buffer_free(&rays->results);
}

#define OPTION_KEYS "t_min", "mode", "surface", "lod", MOMENT_KEYS

static RayTask *rays_create(Call *call, Args args, size_t count)
{
    static const TaskKind kind = {
        .run = rays_run, .write_result = rays_write, .release = rays_release};
    static const char *const modes[] = {"first", "any", "spans", NULL};
    static const char *const surfaces[] = {"mesh", NULL};

    int mode = RAY_FIRST;
    int surface = 0;
    int64_t lod = 0;
    double t_min = 0;
    args_choice(args, "mode", modes, &mode);
    args_choice(args, "surface", surfaces, &surface);
    args_integer(args, "lod", 0, MAX_LOD, &lod);
    args_number(args, "t_min", 0, INFINITY, &t_min);
    RayTask *rays =
        args_ok(args) ? task_create(call, &kind, sizeof *rays + count * sizeof(Ray)) : NULL;
    if (rays) {
        rays->options = (RayOptions){(RayMode)mode, (int)lod, t_min};
        rays->count = count;
    }
    return rays;
}

static void finish_ray(Args args, Ray *ray)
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

static bool rays_start(RayTask *rays, Args args)
{
    Moment moment = args_moment(args);
    if (args_ok(args))
        task_start(&rays->task, moment, rays->count * (sizeof(Ray) + RESULT_BYTES));
    else
        task_destroy(&rays->task);
    return args_ok(args);
}

bool method_ray(Call *call)
{
    static const char *const keys[] = {"origin", "direction", "t_max", OPTION_KEYS, NULL};
    Args args = args_open(call->args, keys, 3, &call->error);
    RayTask *rays = rays_create(call, args, 1);
    if (!rays)
        return false;
    Ray *ray = rays->rays;
    ray->t.min = rays->options.t_min;
    args_numbers(args, "origin", ray->origin.at, 3);
    args_numbers(args, "direction", ray->direction.at, 3);
    args_number(args, "t_max", 0, INFINITY, &ray->t.max);
    finish_ray(args, ray);
    return rays_start(rays, args);
}

bool method_rays(Call *call)
{
    static const char *const keys[] = {"rays", OPTION_KEYS, NULL};
    Args args = args_open(call->args, keys, 1, &call->error);
    List list = {0};
    args_list(args, "rays", MAX_RAYS, &list);
    RayTask *rays = rays_create(call, args, list.count);
    if (!rays)
        return false;
    rays->is_batch = true;
    for (size_t i = 0; i < list.count && args_ok(args); i++) {
        double n[7] = {0};
        if (!value_numbers(&list.items[i], n, COUNT_OF(n)))
            args_fail(args, "a ray is 7 finite numbers: ox, oy, oz, dx, dy, dz and t_max");
        rays->rays[i] =
            (Ray){vec3(n[0], n[1], n[2]), vec3(n[3], n[4], n[5]), {rays->options.t_min, n[6]}};
        finish_ray(args, &rays->rays[i]);
        if (!args_ok(args))
            error_prefix(args.error, "rays[%zu]: ", i);
    }
    return rays_start(rays, args);
}
