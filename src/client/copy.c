/* `copy`. */
#include "client/connection.h"
#include "client/shape.h"

static void decode_copy(Reply *reply, const Value *value, void *result)
{
    WireCopyResult wire;
    wire_decode_copy_result(reply, value, &wire);
    *(TerrainCopy *)result = (TerrainCopy){wire.revision, copy_bytes(reply, wire.data)};
}

static const Method copy_method = {"copy", TERRAIN_EVENT_COPY, sizeof(TerrainCopy), decode_copy,
                                   EFFECT_READ};

static void write_copy(Requests *requests, const TerrainCopyQuery *query, Recipient recipient)
{
    Buffer *out = request_begin(requests, &copy_method, recipient);
    wire_pack_copy_args(
        out, &(WireCopyArgs){box_to_wire(query->box), request_moment(requests, query->moment)});
}

TerrainCopy *terrain_copy(TerrainClient *client, const TerrainCopyQuery *query, TerrainError *error)
{
    write_copy(&client->requests, query, TO_CALLER);
    return client_call(client, error);
}

TerrainRequest terrain_send_copy(TerrainClient *client, const TerrainCopyQuery *query)
{
    write_copy(&client->requests, query, TO_POLL);
    return request_send(&client->requests);
}
