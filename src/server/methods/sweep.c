#include "server/limits.h"
#include "server/methods/bulk.h"
#include "server/methods/methods.h"

typedef struct SweepQuery {
    Bulk bulk;
    Sweep sweep; /* its one slice's */
} SweepQuery;

static Outcome answer_sweep(Slice *slice, const QueryContext *turn)
{
    Sweep *sweep = &((SweepQuery *)slice->bulk)->sweep;
    /* A large body meets too many triangles in one step for the loop. */
    if (!turn->reader->scratch && sweep->radius + sweep->half_height > 8)
        return OUTCOME_YIELDED;
    Outcome outcome = sweep_run(sweep, turn);
    if (outcome == OUTCOME_DONE)
        put_first_hit(&slice->lists[0], &sweep->result,
                      turn->reader->chunks->encode_settings.materials);
    return outcome;
}

bool method_sweep(Call *call)
{
    static const BulkKind kind = {.answer = answer_sweep};
    static const char *const keys[] = {"origin",      "direction", "t_max", "radius",
                                       "half_height", MOMENT_KEYS, NULL};
    const double cell_size = world_cell_size(call->world);
    Args args = args_open(call->args, keys, 4, &call->error);
    Ray path = {0};
    Body body = {0};
    args_ray(args, &path);
    args_number(args, "radius", 0, INFINITY, &body.radius);
    args_number(args, "half_height", 0, INFINITY, &body.half_height);
    if (body.radius == 0)
        args_fail(args, "radius must be above 0; for none, cast a ray");
    if (args_ok(args) && MAX(body.radius, body.half_height) > MAX_BODY_CELLS * cell_size) {
        return FAIL(args.error, ERROR_TOO_LARGE, "radius and half_height may each be %g m at most",
                    MAX_BODY_CELLS * cell_size);
    }
    SweepQuery *query = bulk_create(call, args, &kind, sizeof *query, 1);
    if (!query)
        return false;
    query->bulk.own_pairs = 2;
    sweep_begin(&query->sweep, path, body, cell_size);
    return bulk_start(&query->bulk, args);
}
