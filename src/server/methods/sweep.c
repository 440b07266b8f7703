#include "server/limits.h"
#include "server/methods/bulk.h"
#include "server/methods/methods.gen.h"

typedef struct SweepQuery {
    Bulk bulk;
    Sweep sweep; /* only the one slice uses it */
} SweepQuery;

static Outcome answer_sweep(Slice *slice, const QueryContext *turn)
{
    Sweep *sweep = &((SweepQuery *)slice->bulk)->sweep;
    /* One step of a large body tests too many triangles to run on the loop thread. */
    if (!turn->reader->scratch && sweep->radius + sweep->half_height > 8)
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
    const Body body = {.radius = args->radius, .half_height = args->half_height};
    if (body.radius == 0)
        args_fail(error, "radius must be above 0; for none, cast a ray");
    if (args_ok(error) && MAX(body.radius, body.half_height) > MAX_BODY_CELLS * cell_size) {
        return FAIL(error, ERROR_TOO_LARGE, "radius and half_height may each be %g m at most",
                    MAX_BODY_CELLS * cell_size);
    }
    SweepQuery *query = bulk_create(call, &kind, sizeof *query, 1);
    if (!query)
        return false;
    sweep_begin(&query->sweep, path, body, cell_size);
    return bulk_start(call, &query->bulk, &args->moment);
}
