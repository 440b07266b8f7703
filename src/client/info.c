#include "client/info.h"

#include "base/util.h"
#include "client/connection.h"
#include "client/replies.gen.h"
#include "client/shape.h"
#include "client/vector.h"

static Decoder decode_info, decode_stats, decode_ticket;

static const Method stats_method = {"stats", TERRAIN_EVENT_STATS, sizeof(TerrainCounts),
                                    decode_stats, EFFECT_READ};
static const Method ticket_method = {"ticket", TERRAIN_EVENT_DONE, sizeof(TerrainTicket),
                                     decode_ticket, EFFECT_READ};
const Method hello_method = {"hello", TERRAIN_EVENT_DONE, sizeof(TerrainInfo), decode_info,
                             EFFECT_CONNECTION};

static void copy_materials(Reply *reply, Collection map, TerrainMaterial *materials)
{
    for (size_t i = 0; i < map.count; i++) {
        WireMaterial wire;
        wire_decode_material(reply, &map.pairs[i].val, &wire);
        TerrainMaterial *material = &materials[in_range(reply, wire.id, 0, 255)];
        material->name = copy_text(reply, read_text(reply, &map.pairs[i].key));
        material->is_unbreakable = wire.unbreakable;
        for (size_t channel = 0; channel < COUNT_OF(wire.color.at); channel++)
            material->color[channel] = (uint8_t)in_range(reply, wire.color.at[channel], 0, 255);
    }
}

static void decode_info(Reply *reply, const Value *value, void *result)
{
    TerrainInfo *info = result;
    WireInfo wire;
    wire_decode_info(reply, value, &wire);
    info->protocol = (int)in_range(reply, wire.protocol, 1, INT32_MAX);
    info->version = copy_text(reply, wire.version);
    /* The role is taken as text, because a later daemon may have more roles. */
    info->role = copy_text(reply, read_text(reply, value_get(value, "role")));
    info->revision = wire.revision;
    info->epoch = copy_text(reply, wire.epoch);
    info->ground = wire.has_ground ? copy_text(reply, wire.ground) : "";
    info->cell_size = wire.cell_size;
    info->max_lod = (int)in_range(reply, wire.max_lod, 0, 30);
    info->transition_width = wire.transition_width;
    info->lattice = (int)in_range(reply, wire.lattice, 0, INT32_MAX);
    copy_materials(reply, wire.materials, info->materials);
    info->map_min = box_to_public(wire.map).min;
    info->map_max = box_to_public(wire.map).max;
    info->spawn =
        (TerrainSpawn){to_public(wire.spawn.position), to_public(wire.spawn.look),
                       wire.spawn.radius, wire.spawn.has_center, to_public(wire.spawn.center)};
    info->limits = copy_counts(reply, wire.limits);
}

const TerrainInfo *terrain_info(const TerrainClient *client)
{
    return client->info;
}

static void decode_stats(Reply *reply, const Value *value, void *result)
{
    *(TerrainCounts *)result = copy_counts(reply, read_map(reply, value));
}

TerrainCounts *terrain_stats(TerrainClient *client, TerrainError *error)
{
    wire_pack_empty(request_begin(&client->requests, &stats_method, TO_CALLER));
    return client_call(client, error);
}

TerrainRequest terrain_send_stats(TerrainClient *client)
{
    wire_pack_empty(request_begin(&client->requests, &stats_method, TO_POLL));
    return request_send(&client->requests);
}

static void decode_ticket(Reply *reply, const Value *value, void *result)
{
    WireTicketResult wire;
    wire_decode_ticket_result(reply, value, &wire);
    ((TerrainTicket *)result)->text = copy_text(reply, wire.ticket);
}

TerrainTicket *terrain_ticket(TerrainClient *client, TerrainError *error)
{
    wire_pack_empty(request_begin(&client->requests, &ticket_method, TO_CALLER));
    return client_call(client, error);
}
