#include "server/methods/bulk.h"
#include "server/methods/methods.gen.h"

typedef struct SweepQuery {
    Bulk bulk;
    Sweep sweep; /* only the one slice uses it */
} SweepQuery;

static Outcome answer_sweep(Slice *slice, const QueryContext *turn)
{
    Sweep *sweep = &((SweepQuery *)slice->bulk)->sweep;
    if (!bulk_may_run_body(turn, sweep->radius + sweep->half_height, slice->bulk->shape_set.count))
        return OUTCOME_YIELDED;
    Outcome outcome = sweep_run(sweep, turn);
    if (outcome == OUTCOME_DONE) {
        const Materials *materials = turn->reader->chunks->encode_settings.materials;
        const WireSweepResult result = {turn->reader->snapshot->revision,
                                        first_hit_of(&sweep->result, materials)};
        wire_pack_sweep_result(&slice->lists[0], &result);
    }
    return outcome;
}

bool method_sweep(Call *call, const WireSweepArgs *args)
{
    static const BulkKind kind = {.answer = answer_sweep};
    const double cell_size = world_cell_size(call->world);
    Error *error = &call->error;
    const Ray path = read_ray(&args->path, 0, error);
    const Body body = {read_capsule(args->radius, args->half_height, cell_size, error),
                       args->has_up ? read_direction("up", args->up, error) : vec3(0, 1, 0)};
    SweepQuery *query = bulk_create(call, &kind, sizeof *query, 1);
    if (!query)
        return false;
    read_obstacles(call->world, &args->shapes, &query->bulk.shape_set, error);
    sweep_begin(&query->sweep, path, body, &query->bulk.shape_set, cell_size);
    return bulk_start(call, &query->bulk, &args->moment);
}
