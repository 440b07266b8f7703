#include "client/edit.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

#include "client/connection.h"
#include "client/replies.gen.h"
#include "client/shape.h"

static Decoder decode_edit, decode_change;

static const Method edit_method = {"edit", TERRAIN_EVENT_EDIT, sizeof(TerrainEditResult),
                                   decode_edit, EFFECT_EDIT};
static const Method watch_method = {"watch", TERRAIN_EVENT_DONE, 0, NULL, EFFECT_WATCH};
static const Method unwatch_method = {"unwatch", TERRAIN_EVENT_DONE, 0, NULL, EFFECT_UNWATCH};
const Method changed_notification = {"changed", TERRAIN_EVENT_CHANGED, sizeof(TerrainChange),
                                     decode_change, EFFECT_READ};

_Static_assert((int)TERRAIN_FLATTEN == (int)BRUSH_FLATTEN, "the ops keep their order");

enum {
    ID_SIZE = 33 /* 128 bits in hexadecimal, and a NUL */
};

const char *terrain_op_name(TerrainBrushOp op)
{
    return (unsigned)op < BRUSH_OP_COUNT ? brush_op_names[op] : "";
}

static void pack_brushes(Buffer *out, const Collection *list)
{
    pack_array(out, list->count);
    for (size_t i = 0; i < list->count; i++) {
        const TerrainBrush *brush = (const TerrainBrush *)list->source + i;
        const WireBrush wire = {
            .shape = shape_to_wire(&brush->shape),
            .has_shape = true,
            .op = (BrushOp)brush->op,
            .strength = brush->strength,
            .has_strength = brush->has_strength,
            .height = brush->height,
            .has_height = brush->has_height,
        };
        wire_pack_brush(out, &wire);
    }
}

TerrainBrush read_brush(Reply *reply, const Value *map)
{
    WireBrush wire;
    wire_decode_brush(reply, map, &wire);
    return (TerrainBrush){
        .op = (TerrainBrushOp)wire.op,
        .shape = shape_to_public(reply, &wire.shape),
        .strength = wire.strength,
        .has_strength = wire.has_strength,
        .height = wire.height,
        .has_height = wire.has_height,
    };
}

static const char *random_id(TerrainClient *client, char id[ID_SIZE])
{
    uint64_t random[2] = {0};
    if (getentropy(random, sizeof random) != 0)
        link_fail(&client->link, "the system gives no random numbers");
    snprintf(id, ID_SIZE, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    return id;
}

static void write_edit(TerrainClient *client, const TerrainEdit *edit, Recipient recipient)
{
    Buffer *out = request_begin(&client->requests, &edit_method, recipient);
    char id[ID_SIZE];
    const WireEditArgs args = {
        .brushes = {edit->brush_count, .source = edit->brushes, pack_brushes},
        .id = text_of(edit->id ? edit->id : random_id(client, id)),
        .has_id = true,
        .tag = text_or_none(edit->tag),
        .has_tag = edit->tag != NULL,
    };
    wire_pack_edit_args(out, &args);
}

TerrainEditResult *terrain_edit(TerrainClient *client, const TerrainEdit *edit, TerrainError *error)
{
    write_edit(client, edit, TO_CALLER);
    return client_call(client, error);
}

TerrainRequest terrain_send_edit(TerrainClient *client, const TerrainEdit *edit)
{
    write_edit(client, edit, TO_POLL);
    return request_send(&client->requests);
}

static TerrainVolumes copy_volumes(Reply *reply, Collection map)
{
    TerrainVolume *items = reply_allocate(reply, map.count, sizeof *items);
    for (size_t i = 0; items && i < map.count; i++)
        items[i] = (TerrainVolume){copy_text(reply, read_text(reply, &map.pairs[i].key)),
                                   read_number(reply, &map.pairs[i].val)};
    return (TerrainVolumes){map.count, items};
}

TerrainEditResult edit_result_of(Reply *reply, uint64_t revision, const WireVolumes *volumes)
{
    return (TerrainEditResult){revision, copy_volumes(reply, volumes->removed),
                               copy_volumes(reply, volumes->added)};
}

static void decode_edit(Reply *reply, const Value *value, void *result)
{
    WireEditResult wire;
    wire_decode_edit_result(reply, value, &wire);
    *(TerrainEditResult *)result = edit_result_of(reply, wire.revision, &wire.volumes);
}

void write_watch(Requests *requests, const TerrainWatch *watch, Recipient recipient)
{
    Buffer *out = request_begin(requests, &watch_method, recipient);
    requests->draft.watch = *watch;
    wire_pack_watch_args(
        out, &(WireWatchArgs){box_to_wire(watch->box), watch->id, watch->since, watch->has_since});
}

bool terrain_watch(TerrainClient *client, const TerrainWatch *watch, TerrainError *error)
{
    write_watch(&client->requests, watch, TO_CALLER);
    return client_call_succeeds(client, error);
}

TerrainRequest terrain_send_watch(TerrainClient *client, const TerrainWatch *watch)
{
    write_watch(&client->requests, watch, TO_POLL);
    return request_send(&client->requests);
}

static void write_unwatch(TerrainClient *client, uint32_t id, Recipient recipient)
{
    Buffer *out = request_begin(&client->requests, &unwatch_method, recipient);
    wire_pack_unwatch_args(out, &(WireUnwatchArgs){id});
    client->requests.draft.watch.id = id;
}

bool terrain_unwatch(TerrainClient *client, uint32_t id, TerrainError *error)
{
    write_unwatch(client, id, TO_CALLER);
    return client_call_succeeds(client, error);
}

TerrainRequest terrain_send_unwatch(TerrainClient *client, uint32_t id)
{
    write_unwatch(client, id, TO_POLL);
    return request_send(&client->requests);
}

static void decode_change(Reply *reply, const Value *value, void *result)
{
    WireChange wire;
    wire_decode_change(reply, value, &wire);
    const uint32_t id = (uint32_t)in_range(reply, (int64_t)wire.id, 0, UINT32_MAX);
    *(TerrainChange *)result = (TerrainChange){id, wire.revision, box_to_public(wire.box)};
}
