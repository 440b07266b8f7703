#include "server/limits.h"
#include "server/methods/bulk.h"
#include "server/methods/methods.gen.h"

#define DEFAULT_STEP 0.4
#define DEFAULT_MAX_SLOPE 50

typedef struct MoveQuery {
    Bulk bulk;
    MovingBody bodies[];
} MoveQuery;

static void pack_result(Buffer *out, const MoveResult *result, const Materials *materials)
{
    const Footing *footing = &result->footing;
    const WireMoved moved = {
        .position = result->position,
        .grounded = footing->is_walkable,
        .normal = footing->normal,
        .has_normal = footing->is_found,
        .material = text_of(materials->by_id[footing->material].name),
        .has_material = footing->is_found,
        .ceiling = result->met_ceiling,
        .stuck = result->is_stuck,
    };
    wire_pack_moved(out, &moved);
}

static Outcome answer_move(Slice *slice, const QueryContext *turn)
{
    const MovingBody *body = &((const MoveQuery *)slice->bulk)->bodies[slice->next];
    const EncodeSettings *world = &turn->reader->chunks->encode_settings;
    const double size = body->capsule.radius + body->capsule.half_height + body->step;
    if (!slice->begun)
        move_begin(&slice->move, body, &slice->bulk->shape_set, world->cell_size);
    slice->begun = true;
    if (!bulk_may_run_body(turn, size / world->cell_size, slice->bulk->shape_set.count))
        return OUTCOME_YIELDED;
    const Outcome outcome = move_run(&slice->move, turn);
    if (outcome == OUTCOME_DONE)
        pack_result(&slice->lists[0], &slice->move.result, world->materials);
    return outcome;
}

static void write_results(const Bulk *bulk, uint64_t revision, Buffer *out)
{
    wire_pack_move_result(out, &(WireMoveResult){revision, bulk_list(bulk, 0)});
}

static MovingBody read_body(const WireBody *given, size_t shape_count, double cell_size,
                            Error *error)
{
    if (vec3_largest(vec3_abs(given->position)) > MAX_ORIGIN_METRES)
        args_fail(error, "position must be within %g m of the world's centre", MAX_ORIGIN_METRES);
    if (given->has_shape && given->shape >= shape_count)
        args_fail(error, "shape must be a place in shapes, which has %zu", shape_count);
    const Capsule capsule = read_capsule(given->radius, given->half_height, cell_size, error);
    const double step = given->has_step ? given->step : DEFAULT_STEP;
    check_length("step", given->has_step ? step : 0, MAX_BODY_CELLS * cell_size, error);
    check_length("motion", vec3_length(given->motion), MAX_MOTION_CELLS * cell_size, error);
    return (MovingBody){
        .position = given->position,
        .motion = given->motion,
        .up = given->has_up ? read_direction("up", given->up, error) : vec3(0, 1, 0),
        .capsule = capsule,
        .step = MIN(step, MAX_BODY_CELLS * cell_size),
        .max_slope = given->has_max_slope ? given->max_slope : DEFAULT_MAX_SLOPE,
        .shape = given->has_shape ? (int32_t)given->shape : -1,
    };
}

bool method_move(Call *call, const WireMoveArgs *args)
{
    static const BulkKind kind = {answer_move, write_results};
    Error *error = &call->error;
    const size_t count = args->bodies.count;
    MoveQuery *query = bulk_create(call, &kind, sizeof *query + count * sizeof(MovingBody), count);
    if (!query)
        return false;
    read_obstacles(call->world, &args->shapes, &query->bulk.shape_set, error);
    for (size_t i = 0; i < count && args_ok(error); i++) {
        WireBody given;
        if (!wire_read_body_at(&args->bodies, i, &given, error))
            break;
        query->bodies[i] =
            read_body(&given, args->shapes.count, world_cell_size(call->world), error);
        args_item_nested(&args->bodies, i, args_ok(error), error);
    }
    return bulk_start(call, &query->bulk, &args->moment);
}
