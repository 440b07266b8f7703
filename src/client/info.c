#include "client/info.h"

#include "base/util.h"
#include "client/connection.h"
#include "client/shape.h"
#include "wire/pack.h"

static Decoder decode_info, decode_stats, decode_ticket;

static const Method stats_method = {"stats", TERRAIN_EVENT_STATS, sizeof(TerrainCounts),
                                    decode_stats, EFFECT_READ};
static const Method ticket_method = {"ticket", TERRAIN_EVENT_DONE, sizeof(TerrainTicket),
                                     decode_ticket, EFFECT_READ};
const Method hello_method = {"hello", TERRAIN_EVENT_DONE, sizeof(TerrainInfo), decode_info,
                             EFFECT_CONNECTION};

static void read_materials(Reply *reply, const Value *map, TerrainMaterial *materials)
{
    msgpack_object_map pairs = read_map(reply, map);
    for (size_t i = 0; i < pairs.size; i++) {
        const msgpack_object_kv *pair = &pairs.ptr[i];
        TerrainMaterial *material =
            &materials[read_integer(reply, value_get(&pair->val, "id"), 0, 255)];
        material->name = read_string(reply, &pair->key);
        List color = read_list(reply, value_get(&pair->val, "color"));
        for (size_t channel = 0; channel < MIN(color.count, 3); channel++)
            material->color[channel] = (uint8_t)read_integer(reply, &color.items[channel], 0, 255);
    }
}

static void decode_info(Reply *reply, const Value *value, void *result)
{
    TerrainInfo *info = result;
    info->protocol = (int)read_integer(reply, value_get(value, "protocol"), 1, INT32_MAX);
    info->version = read_string(reply, value_get(value, "version"));
    info->role = read_string(reply, value_get(value, "role"));
    info->revision = read_count(reply, value_get(value, "revision"));
    info->epoch = read_string(reply, value_get(value, "epoch"));
    info->cell_size = read_number(reply, value_get(value, "cell_size"));
    info->max_lod = (int)read_integer(reply, value_get(value, "max_lod"), 0, 30);
    info->transition_width = read_number(reply, value_get(value, "transition_width"));
    read_materials(reply, value_get(value, "materials"), info->materials);
    const Value *map = value_get(value, "map");
    TerrainBox bounds = map ? read_box(reply, map) : (TerrainBox){0};
    info->map_min = bounds.min;
    info->map_max = bounds.max;
    info->limits = read_counts(reply, value_get(value, "limits"));
}

const TerrainInfo *terrain_info(const TerrainClient *client)
{
    return client->info;
}

static void decode_stats(Reply *reply, const Value *value, void *result)
{
    *(TerrainCounts *)result = read_counts(reply, value);
}

TerrainCounts *terrain_stats(TerrainClient *client, TerrainError *error)
{
    pack_map(request_begin(&client->requests, &stats_method, TO_CALLER), 0);
    return client_call(client, error);
}

TerrainRequest terrain_send_stats(TerrainClient *client)
{
    pack_map(request_begin(&client->requests, &stats_method, TO_POLL), 0);
    return request_send(&client->requests);
}

static void decode_ticket(Reply *reply, const Value *value, void *result)
{
    ((TerrainTicket *)result)->text = read_string(reply, value_get(value, "ticket"));
}

TerrainTicket *terrain_ticket(TerrainClient *client, TerrainError *error)
{
    pack_map(request_begin(&client->requests, &ticket_method, TO_CALLER), 0);
    return client_call(client, error);
}
