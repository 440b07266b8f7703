#include "client/edit.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

#include "client/connection.h"
#include "client/shape.h"
#include "wire/pack.h"

static Decoder decode_change;

static const Method edit_method = {"edit", TERRAIN_EVENT_EDIT, sizeof(TerrainEditResult),
                                   decode_edit, EFFECT_EDIT};
static const Method watch_method = {"watch", TERRAIN_EVENT_DONE, 0, NULL, EFFECT_WATCH};
static const Method unwatch_method = {"unwatch", TERRAIN_EVENT_DONE, 0, NULL, EFFECT_UNWATCH};
const Method changed_notification = {"changed", TERRAIN_EVENT_CHANGED, sizeof(TerrainChange),
                                     decode_change, EFFECT_READ};

static const char *const ops[] = {"add", "subtract", "paint", "smooth", "flatten", NULL};

const char *terrain_op_name(TerrainBrushOp op)
{
    return (unsigned)op <= TERRAIN_FLATTEN ? ops[op] : "";
}

static void write_brush(Buffer *out, const TerrainBrush *brush)
{
    write_shape(out, &brush->shape, 1 + brush->has_strength + brush->has_height);
    put_string(out, "op", terrain_op_name(brush->op));
    if (brush->has_strength)
        put_double(out, "strength", brush->strength);
    if (brush->has_height)
        put_double(out, "height", brush->height);
}

TerrainBrush read_brush(Reply *reply, const Value *map)
{
    TerrainBrush brush = {.op = (TerrainBrushOp)read_choice(reply, value_get(map, "op"), ops),
                          .shape = read_shape(reply, map)};
    brush.has_strength = value_number(value_get(map, "strength"), &brush.strength);
    brush.has_height = value_number(value_get(map, "height"), &brush.height);
    return brush;
}

static void put_random_id(TerrainClient *client, Buffer *out)
{
    uint64_t random[2] = {0};
    char id[2 * sizeof random + 1];
    if (getentropy(random, sizeof random) != 0)
        link_fail(&client->link, "the system gives no random numbers");
    snprintf(id, sizeof id, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    put_string(out, "id", id);
}

static void write_edit(TerrainClient *client, const TerrainEdit *edit, Recipient recipient)
{
    Buffer *out = request_begin(&client->requests, &edit_method, recipient);
    pack_map(out, 2 + (edit->tag != NULL));
    put_array(out, "brushes", edit->brush_count);
    for (size_t i = 0; i < edit->brush_count; i++)
        write_brush(out, &edit->brushes[i]);
    if (edit->id)
        put_string(out, "id", edit->id);
    else
        put_random_id(client, out);
    if (edit->tag)
        put_string(out, "tag", edit->tag);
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

static TerrainVolumes read_volumes(Reply *reply, const Value *value)
{
    msgpack_object_map map = read_map(reply, value);
    TerrainVolume *items = reply_allocate(reply, map.size, sizeof *items);
    for (size_t i = 0; items && i < map.size; i++)
        items[i] = (TerrainVolume){read_string(reply, &map.ptr[i].key),
                                   read_number(reply, &map.ptr[i].val)};
    return (TerrainVolumes){map.size, items};
}

void decode_edit(Reply *reply, const Value *value, void *result)
{
    *(TerrainEditResult *)result = (TerrainEditResult){
        read_count(reply, value_get(value, "revision")),
        read_volumes(reply, value_get(value, "removed")),
        read_volumes(reply, value_get(value, "added")),
    };
}

void write_watch(Requests *requests, const TerrainWatch *watch, Recipient recipient)
{
    Buffer *out = request_begin(requests, &watch_method, recipient);
    requests->draft.watch = *watch;
    pack_map(out, 3 + watch->has_since);
    put_box(out, watch->box);
    put_uint(out, "id", watch->id);
    if (watch->has_since)
        put_uint(out, "since", watch->since);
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
    pack_counts(request_begin(&client->requests, &unwatch_method, recipient), &(Count){"id", id},
                1);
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
    *(TerrainChange *)result = (TerrainChange){
        (uint32_t)read_integer(reply, value_get(value, "id"), 0, UINT32_MAX),
        read_count(reply, value_get(value, "revision")),
        read_box(reply, value),
    };
}
