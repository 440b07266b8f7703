/* `move`. */
#include "client/connection.h"
#include "client/ray.h"
#include "client/vector.h"

static void decode_moves(Reply *reply, const Value *value, void *result)
{
    WireMoveResult wire;
    wire_decode_move_result(reply, value, &wire);
    TerrainMoved *items = reply_allocate(reply, wire.results.count, sizeof *items);
    for (size_t i = 0; items && i < wire.results.count; i++) {
        WireMoved moved;
        wire_decode_moved(reply, &wire.results.values[i], &moved);
        items[i] = (TerrainMoved){
            .position = to_public(moved.position),
            .grounded = moved.grounded,
            .ceiling = moved.ceiling,
            .stuck = moved.stuck,
            .material = moved.has_material ? copy_text(reply, moved.material) : NULL,
            .normal = to_public(moved.normal),
        };
    }
    *(TerrainMoves *)result = (TerrainMoves){wire.revision, wire.results.count, items};
}

static const Method move_method = {"move", TERRAIN_EVENT_MOVES, sizeof(TerrainMoves), decode_moves,
                                   EFFECT_READ};

static void pack_bodies(Buffer *out, const Collection *list)
{
    pack_array(out, list->count);
    for (size_t i = 0; i < list->count; i++) {
        const TerrainBody *body = (const TerrainBody *)list->source + i;
        const WireBody wire = {
            .position = from_public(body->position),
            .radius = body->radius,
            .half_height = body->half_height,
            .motion = from_public(body->motion),
            .up = from_public(body->up),
            .has_up = is_given(body->up),
            .step = body->step,
            .has_step = body->has_step,
            .max_slope = body->max_slope,
            .has_max_slope = body->has_max_slope,
            .shape = body->shape,
            .has_shape = body->has_shape,
        };
        wire_pack_body(out, &wire);
    }
}

static void write_move(Requests *requests, const TerrainMove *move, Recipient recipient)
{
    Buffer *out = request_begin(requests, &move_method, recipient);
    const WireMoveArgs args = {
        .bodies = {move->count, .source = move->bodies, pack_bodies},
        .shapes = solids_to_wire(move->shapes, move->shape_count),
        .has_shapes = move->shape_count > 0,
        .moment = request_moment(requests, move->moment),
    };
    wire_pack_move_args(out, &args);
}

TerrainMoves *terrain_move(TerrainClient *client, const TerrainMove *move, TerrainError *error)
{
    write_move(&client->requests, move, TO_CALLER);
    return client_call(client, error);
}

TerrainRequest terrain_send_move(TerrainClient *client, const TerrainMove *move)
{
    write_move(&client->requests, move, TO_POLL);
    return request_send(&client->requests);
}
