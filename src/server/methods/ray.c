/* `ray` and `rays`. */
#include <stdlib.h>

#include "server/limits.h"
#include "server/methods/bulk.h"
#include "server/methods/methods.h"
#include "server/methods/shapes.h"

#define OPTION_KEYS "t_min", "mode", "surface", "lod", "shapes", MOMENT_KEYS

typedef struct Rays {
    Bulk bulk;
    RayOptions options;
    double t_min;
    Ray rays[];
} Rays;

static void put_result(Buffer *out, RayMode mode, const RayResult *result,
                       const Materials *materials)
{
    if (mode == RAY_ANY) {
        put_bool(out, "blocked", result->inside || result->has_hit);
    } else if (mode == RAY_SPANS) {
        put_array(out, "spans", result->span_count);
        for (size_t i = 0; i < result->span_count; i++)
            pack_doubles(out, (double[]){result->spans[i].min, result->spans[i].max}, 2);
    } else {
        put_first_hit(out, result, materials);
    }
}

static Outcome answer_ray(Slice *slice, const QueryContext *turn)
{
    const Rays *rays = (const Rays *)slice->bulk;
    const EncodeSettings encode_settings = turn->reader->chunks->encode_settings;
    if (!slice->begun)
        trace_begin(&slice->trace, rays->rays[slice->next], rays->options,
                    encode_settings.cell_size);
    slice->begun = true;
    Outcome outcome = trace_run(&slice->trace, turn);

    Buffer *out = &slice->lists[0];
    bool is_batch = rays->bulk.kind->keys[0] != NULL;
    if (outcome == OUTCOME_DONE) {
        if (is_batch)
            pack_map(out, rays->bulk.own_pairs);
        put_result(out, rays->options.mode, &slice->trace.result, encode_settings.materials);
    } else if (outcome == OUTCOME_FAILED && is_batch && turn->error->code == ERROR_TOO_LARGE) {
        pack_map(out, 1);
        pack_string(out, "error");
        pack_error(out, turn->error);
        turn->error->code = ERROR_NONE;
        return OUTCOME_DONE;
    }
    return outcome;
}

static void read_solids(Args args, const World *world, ShapeSet *shape_set)
{
    static const char *const own_keys[] = {"op", NULL};
    List list;
    if (!args_list(args, "shapes", MAX_SHAPES, &list) || list.count == 0)
        return;
    shape_set->shapes = calloc(list.count, sizeof *shape_set->shapes);
    if (!shape_set->shapes) {
        error_no_memory(args.error);
        return;
    }
    for (; shape_set->count < list.count && args_ok(args); shape_set->count++) {
        Args own = shape_args_open(&list.items[shape_set->count], own_keys, 0, args.error);
        ShapeSpec spec = SHAPE_DEFAULTS;
        int op = OP_ADD;
        args_choice(own, "op", shape_op_names, &op);
        spec.op = (ShapeOp)op;
        args_shape(own, world, &spec, &shape_set->shapes[shape_set->count]);
        if (!args_ok(own))
            error_prefix(args.error, "shapes[%zu]: ", shape_set->count);
    }
}

static Rays *rays_create(Call *call, Args args, const BulkKind *kind, size_t count)
{
    static const char *const modes[] = {"first", "any", "spans", NULL};
    static const char *const surfaces[] = {"mesh", "field", NULL};
    Rays *rays = bulk_create(call, args, kind, sizeof *rays + count * sizeof(Ray), count);
    if (!rays)
        return NULL;
    int mode = RAY_FIRST;
    int surface = SURFACE_MESH;
    int64_t lod = 0;
    args_choice(args, "mode", modes, &mode);
    args_choice(args, "surface", surfaces, &surface);
    args_integer(args, "lod", 0, MAX_LOD, &lod);
    args_number(args, "t_min", 0, INFINITY, &rays->t_min);
    read_solids(args, call->world, &rays->bulk.shape_set);
    rays->options = (RayOptions){(RayMode)mode, (Surface)surface, (int)lod, &rays->bulk.shape_set};
    rays->bulk.own_pairs = mode == RAY_FIRST ? 2 : 1;
    return rays;
}

bool method_ray(Call *call)
{
    static const BulkKind kind = {.answer = answer_ray};
    static const char *const keys[] = {"origin", "direction", "t_max", OPTION_KEYS, NULL};
    Args args = args_open(call->args, keys, 3, &call->error);
    Rays *rays = rays_create(call, args, &kind, 1);
    if (!rays)
        return false;
    rays->rays->t.min = rays->t_min;
    args_ray(args, rays->rays);
    return bulk_start(&rays->bulk, args);
}

bool method_rays(Call *call)
{
    static const BulkKind kind = {answer_ray, {"results"}};
    static const char *const keys[] = {"rays", OPTION_KEYS, NULL};
    Args args = args_open(call->args, keys, 1, &call->error);
    List list = {0};
    args_list(args, "rays", MAX_RAYS, &list);
    Rays *rays = rays_create(call, args, &kind, list.count);
    if (!rays)
        return false;
    for (size_t i = 0; i < list.count && args_ok(args); i++) {
        double n[7] = {0};
        if (!value_numbers(&list.items[i], n, COUNT_OF(n)))
            args_fail(args, "a ray is 7 finite numbers: ox, oy, oz, dx, dy, dz and t_max");
        rays->rays[i] = (Ray){vec3(n[0], n[1], n[2]), vec3(n[3], n[4], n[5]), {rays->t_min, n[6]}};
        args_finish_ray(args, &rays->rays[i]);
        if (!args_ok(args))
            error_prefix(args.error, "rays[%zu]: ", i);
    }
    return bulk_start(&rays->bulk, args);
}
