#include "client/view.h"

#include "base/util.h"
#include "client/chunk.h"
#include "client/connection.h"
#include "client/have.h"
#include "client/replies.gen.h"
#include "client/vector.h"
#include "wire/chunk.h"

static Decoder decode_update, decode_lattice;

static const Method view_method = {"view", TERRAIN_EVENT_DONE, 0, NULL, EFFECT_VIEW};
const Method update_notification = {"update", TERRAIN_EVENT_COMMIT, sizeof(TerrainCommit),
                                    decode_update, EFFECT_READ};
const Method lattice_notification = {"lattice", TERRAIN_EVENT_COMMIT, sizeof(LatticeUpdate),
                                     decode_lattice, EFFECT_READ};

static void pack_etags(Buffer *out, const Collection *list)
{
    const char *const *etags = list->source;
    pack_array(out, list->count);
    for (size_t i = 0; i < list->count; i++)
        pack_string(out, etags[i]);
}

static void pack_primaries(Buffer *out, const Collection *list)
{
    const uint64_t *etags = list->source;
    pack_array(out, list->count);
    for (size_t i = 0; i < list->count; i++) {
        char text[ETAG_SIZE + 1] = "";
        etag_format(etags[i], text);
        pack_string(out, text);
    }
}

static WireViewArgs args_without_have(const TerrainView *view)
{
    return (WireViewArgs){
        .position = from_public(view->position),
        .radius = view->radius,
        .near = view->near,
        .has_near = view->near != 0,
        .id = view->id,
        .format = (Format)view->format,
        .max_rate = view->max_rate,
        .has_max_rate = view->max_rate != 0,
    };
}

static void write_packed(Buffer *out, const Request *request)
{
    const WireViewArgs args = args_without_have(&request->view);
    wire_pack_view_args(out, &args);
}

void write_view(Requests *requests, const TerrainView *view, const LatticeArgs *lattice,
                Recipient recipient)
{
    Buffer *out = request_begin(requests, &view_method, recipient);
    Request *draft = &requests->draft;
    draft->view = *view;
    draft->view.have = NULL;
    draft->view.have_count = view->have && recipient != TO_LIBRARY ? view->have_count : 0;
    WireViewArgs args = args_without_have(view);
    args.min_revision = request_moment(requests, (TerrainMoment){TERRAIN_LATEST, 0}).min_revision;
    if (lattice) {
        draft->is_lattice = true;
        draft->write_packed = write_packed;
        draft->restarts = args.restart = args.has_restart = lattice->restarts;
        draft->have = have_parse(view);
        args.format = FORMAT_LATTICE;
        args.keep = lattice->keep;
        args.has_keep = lattice->has_keep;
        args.have = (Collection){lattice->have_count, .source = lattice->have, pack_primaries};
        args.has_have = lattice->have_count > 0;
    } else {
        args.have = (Collection){view->have_count, .source = view->have, pack_etags};
        args.has_have = view->have != NULL;
    }
    wire_pack_view_args(out, &args);
}

bool terrain_view(TerrainClient *client, const TerrainView *view, TerrainError *error)
{
    subscriptions_write_view(&client->subscriptions, view, TO_CALLER);
    return client_call_succeeds(client, error);
}

TerrainRequest terrain_send_view(TerrainClient *client, const TerrainView *view)
{
    subscriptions_write_view(&client->subscriptions, view, TO_POLL);
    return request_send(&client->requests);
}

void terrain_set_kept_chunks(TerrainClient *client, uint32_t count)
{
    client->lattice.kept_chunks = MIN(count, MAX_KEPT_CHUNKS);
    client->lattice.has_kept_chunks = true;
}

static TerrainChunkKey read_key(Reply *reply, const Value *value)
{
    WireKeyRow row;
    wire_decode_key_row(reply, value, &row);
    return key_to_public(reply, (WireChunkKey){row.at[0], row.at[1], row.at[2], row.at[3]});
}

static void decode_update(Reply *reply, const Value *value, void *result)
{
    TerrainCommit *commit = result;
    WireUpdate wire;
    wire_decode_update(reply, value, &wire);
    commit->id = (uint32_t)in_range(reply, (int64_t)wire.id, 0, UINT32_MAX);
    if (wire.has_error) {
        commit->error = copy_error(reply, wire.error);
        return;
    }
    TerrainChunkKey *keys = reply_allocate(reply, wire.remove.count, sizeof *keys);
    TerrainChunk *chunks = reply_allocate(reply, wire.add.count, sizeof *chunks);
    for (; keys && commit->removed_count < wire.remove.count; commit->removed_count++)
        keys[commit->removed_count] = read_key(reply, &wire.remove.values[commit->removed_count]);
    for (; chunks && commit->added_count < wire.add.count; commit->added_count++)
        decode_chunk(reply, &wire.add.values[commit->added_count], &chunks[commit->added_count]);
    commit->removed = keys;
    commit->added = chunks;

    reply->is_partial = !wire.commit;
    reply->malformed |= wire.commit && !wire.has_state;
    commit->position = to_public(wire.state.position);
    commit->revision = wire.state.revision;
    commit->fine_radius = wire.state.fine_radius;
    commit->settled = wire.state.settled;
}

static void decode_lattice(Reply *reply, const Value *value, void *result)
{
    LatticeUpdate *update = result;
    WireLatticeUpdate wire;
    wire_decode_lattice_update(reply, value, &wire);
    update->commit.id = (uint32_t)in_range(reply, (int64_t)wire.id, 0, UINT32_MAX);
    update->data = wire.data;
}
