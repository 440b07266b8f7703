/* Calls by name. */
#include "base/util.h"
#include "client/connection.h"
#include "client/edit.h"
#include "client/error.h"
#include "client/reads.gen.h"
#include "wire/rpc.h"

static void decode_result(Reply *reply, const Value *value, void *result)
{
    Buffer bytes = {0};
    pack_value(&bytes, value);
    reply->malformed |= bytes.failed;
    *(TerrainBytes *)result = copy_bytes(reply, bytes_of(&bytes));
    buffer_free(&bytes);
}

static const Method read_method = {NULL, TERRAIN_EVENT_RESULT, sizeof(TerrainBytes), decode_result,
                                   EFFECT_READ};
static const Method edit_method = {NULL, TERRAIN_EVENT_RESULT, sizeof(TerrainBytes), decode_result,
                                   EFFECT_EDIT};

/* Reads the arguments as the daemon will, since it would close the connection on broken ones.
 * Returns NULL unless they are one map. The map points into `message` and `zone`. */
static const Value *read_arguments(TerrainBytes arguments, Buffer *message, msgpack_zone *zone)
{
    rpc_begin_request(message, 0, "");
    if (arguments.size == 0)
        pack_map(message, 0);
    buffer_append(message, arguments.data, arguments.size);
    size_t length = 0;
    Message parts;
    if (message->failed ||
        frame_scan(&(FrameScanner){0}, message->data, message->size,
                   (FrameLimits){message->size, message->size}, &length) != FRAME_WHOLE ||
        length != message->size || !rpc_read(message->data, length, zone, &parts))
        return NULL;
    const Value *map = parts.body->via.array.ptr;
    return map->type == MSGPACK_OBJECT_MAP ? map : NULL;
}

/* Whether the library may raise the call's `min_revision`. A wrong one is left for the daemon. */
static bool takes_floor(const char *method, const Value *map, int64_t *asked)
{
    static const char *const reads[] = {READ_METHODS, NULL};
    const Value *given = value_get(map, "min_revision");
    return text_index(text_of(method), reads) >= 0 && !value_get(map, "at_revision") &&
           (!given || (value_integer(given, asked) && *asked >= 0));
}

static bool is_edit(const char *method, const Value *map)
{
    static const char *const edits[] = {"edit", "revert", NULL};
    bool is_dry = false;
    value_bool(value_get(map, "dry_run"), &is_dry);
    return text_index(text_of(method), edits) >= 0 && !is_dry;
}

static bool has_key(const msgpack_object_kv *pair, const char *name)
{
    Text key;
    return value_text(&pair->key, &key) && text_is(key, name);
}

static void write_arguments(TerrainClient *client, const char *method, const Value *map,
                            Recipient recipient)
{
    Requests *requests = &client->requests;
    const bool edits = is_edit(method, map);
    const bool adds_id = edits && !value_get(map, "id");
    int64_t asked = 0;
    const bool adds_floor = takes_floor(method, map, &asked);
    MapWriter writer = map_begin(
        request_begin_named(requests, edits ? &edit_method : &read_method, method, recipient));
    for (size_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        if ((adds_id && has_key(pair, "id")) || (adds_floor && has_key(pair, "min_revision")))
            continue;
        writer.count++;
        pack_value(writer.out, &pair->key);
        pack_value(writer.out, &pair->val);
    }
    if (adds_id) {
        map_key(&writer, "id");
        pack_string(writer.out, edit_random_id(client).text);
    }
    if (adds_floor) {
        request_moment(requests, (TerrainMoment){TERRAIN_AT_LEAST, (uint64_t)asked});
        map_key(&writer, "min_revision");
        pack_uint64(writer.out, 0);
    }
    map_end(&writer);
}

static const char *find_fault(const char *method, const Value *map)
{
    static const char *const typed[] = {"hello", "heartbeat", "cancel", "view",
                                        "watch", "unwatch",   NULL};
    enum {
        MOST_KEYS = 1024
    };
    if (text_index(text_of(method), typed) >= 0)
        return "libterrain keeps state for this method, so it needs its typed call";
    if (!map || map->via.map.size > MOST_KEYS)
        return "the arguments must be one MessagePack map, of at most 1,024 keys";
    return NULL;
}

static void write_call(TerrainClient *client, const char *method, TerrainBytes arguments,
                       Recipient recipient)
{
    Buffer message = {0};
    method = method ? method : "";
    const Value *map = read_arguments(arguments, &message, &client->zone);
    const char *fault = find_fault(method, map);
    if (fault) {
        request_begin_named(&client->requests, &read_method, method, recipient);
        set_error(&client->requests.draft_fault, TERRAIN_BAD_REQUEST, "%s: %s",
                  text_quote_string(method).text, fault);
    } else {
        write_arguments(client, method, map, recipient);
    }
    msgpack_zone_clear(&client->zone);
    buffer_free(&message);
}

TerrainBytes *terrain_call(TerrainClient *client, const char *method, TerrainBytes arguments,
                           TerrainError *error)
{
    write_call(client, method, arguments, TO_CALLER);
    return client_call(client, error);
}

TerrainRequest terrain_send_call(TerrainClient *client, const char *method, TerrainBytes arguments)
{
    write_call(client, method, arguments, TO_POLL);
    return request_send(&client->requests);
}

TerrainBytes terrain_hello(const TerrainClient *client)
{
    return (TerrainBytes){client->greeting.data, client->greeting.size};
}
