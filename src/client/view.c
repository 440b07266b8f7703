#include "client/view.h"

#include "base/util.h"
#include "client/chunk.h"
#include "client/connection.h"
#include "client/vector.h"
#include "wire/pack.h"

static Decoder decode_update;

static const Method view_method = {"view", TERRAIN_EVENT_DONE, 0, NULL, EFFECT_VIEW};
const Method update_notification = {"update", TERRAIN_EVENT_COMMIT, sizeof(TerrainCommit),
                                    decode_update, EFFECT_READ};

void write_view(Requests *requests, const TerrainView *view, Recipient recipient)
{
    Buffer *out = request_begin(requests, &view_method, recipient);
    requests->draft.view = *view;
    requests->draft.view.have = NULL;
    pack_map(out, 5 + (view->near != 0) + (view->max_rate != 0) + (view->have != NULL));
    put_vec3(out, "position", from_public(view->position));
    put_double(out, "radius", view->radius);
    put_uint(out, "id", view->id);
    put_format(out, view->format);
    put_moment(requests, (TerrainMoment){TERRAIN_LATEST, 0});
    if (view->near != 0)
        put_double(out, "near", view->near);
    if (view->max_rate != 0)
        put_double(out, "max_rate", view->max_rate);
    if (view->have)
        put_array(out, "have", view->have_count);
    for (size_t i = 0; view->have && i < view->have_count; i++)
        pack_string(out, view->have[i]);
}

bool terrain_view(TerrainClient *client, const TerrainView *view, TerrainError *error)
{
    write_view(&client->requests, view, TO_CALLER);
    return client_call_succeeds(client, error);
}

TerrainRequest terrain_send_view(TerrainClient *client, const TerrainView *view)
{
    write_view(&client->requests, view, TO_POLL);
    return request_send(&client->requests);
}

static TerrainChunkKey read_key(Reply *reply, const Value *value)
{
    int32_t numbers[4] = {0};
    List list = read_list(reply, value);
    reply->malformed |= list.count != COUNT_OF(numbers);
    for (size_t i = 0; i < MIN(list.count, COUNT_OF(numbers)); i++)
        numbers[i] = (int32_t)read_integer(reply, &list.items[i], INT32_MIN, INT32_MAX);
    return (TerrainChunkKey){numbers[0], numbers[1], numbers[2], numbers[3]};
}

static void decode_update(Reply *reply, const Value *value, void *result)
{
    TerrainCommit *commit = result;
    commit->id = (uint32_t)read_integer(reply, value_get(value, "id"), 0, UINT32_MAX);
    if (value_get(value, "error")) {
        commit->error = read_error(reply, value_get(value, "error"));
        return;
    }
    List removed = read_list(reply, value_get(value, "remove"));
    List added = read_list(reply, value_get(value, "add"));
    TerrainChunkKey *keys = reply_allocate(reply, removed.count, sizeof *keys);
    TerrainChunk *chunks = reply_allocate(reply, added.count, sizeof *chunks);
    for (; keys && commit->removed_count < removed.count; commit->removed_count++)
        keys[commit->removed_count] = read_key(reply, &removed.items[commit->removed_count]);
    for (; chunks && commit->added_count < added.count; commit->added_count++)
        decode_chunk(reply, &added.items[commit->added_count], &chunks[commit->added_count]);
    commit->removed = keys;
    commit->added = chunks;

    reply->is_partial = !read_flag(reply, value_get(value, "commit"));
    if (reply->is_partial)
        return;
    commit->position = read_vector(reply, value_get(value, "position"));
    commit->revision = read_count(reply, value_get(value, "revision"));
    commit->fine_radius = read_number(reply, value_get(value, "fine_radius"));
    commit->settled = read_flag(reply, value_get(value, "settled"));
}
