#include "native.h"

#include <string.h>

#include "codec.h"
#include "events.h"

static int64_t int_of(const Variant *variant)
{
    return *(int64_t *)variant_value(variant);
}

static double float_of(const Variant *variant)
{
    return *(double *)variant_value(variant);
}

/* Zeros unless the PackedFloat64Array has three items. */
static TerrainVec3 point_of(const Variant *array)
{
    if (variant_size(array) != 3)
        return (TerrainVec3){0};
    const double *items = godot.packed_float64_array_operator_index(variant_value(array), 0);
    return (TerrainVec3){items[0], items[1], items[2]};
}

static const char *unless_empty(const char *text)
{
    return *text ? text : NULL;
}

static void note_token_wanted(TerrainClient *client, void *context)
{
    (void)client;
    ((Native *)context)->wants_token = true;
}

/* Returns why it failed, or an empty String. The client tries to connect for as long as it lives.
 */
static Variant open_client(Native *native, const Variant *const *arguments)
{
    if (native->client)
        return variant_string("the client is open already");
    char *address = variant_utf8(arguments[0], NULL), *token = variant_utf8(arguments[1], NULL);
    char *authorities = variant_utf8(arguments[2], NULL);
    const TerrainOptions options = {
        .address = address, .token = unless_empty(token), .timeout_ms = -1};
    TerrainError error;
    native->client =
        terrain_open(&options, &(TerrainNetwork){.ca_text = unless_empty(authorities)}, &error);
    if (native->client)
        terrain_on_token_wanted(native->client, note_token_wanted, native);
    godot.mem_free(address);
    godot.mem_free(token);
    godot.mem_free(authorities);
    return variant_string(native->client ? "" : error.message);
}

static bool has_bytes(const Variant *variant, TerrainBytes bytes)
{
    return variant_type(variant) != TYPE(NIL) && variant_size(variant) == bytes.size &&
           memcmp(bytes_data(variant), bytes.data, bytes.size) == 0;
}

/* Returns an Array of events. libterrain has none for a new hello, or for wanting a token. */
static Variant poll_client(Native *native, const Variant *const *arguments)
{
    Variant found[3];
    size_t count = 0;
    TerrainEvent event;
    const bool has_event = terrain_poll(native->client, (int)int_of(arguments[0]), &event);

    const TerrainBytes hello = terrain_hello(native->client);
    if (hello.size > 0 && !has_bytes(&native->hello, hello)) {
        variant_drop(&native->hello);
        native->hello = variant_bytes(hello.data, hello.size);
        found[count] = event_new("hello");
        dictionary_put(&found[count++], "result", codec_unpack(hello));
    }
    if (has_event) {
        found[count] = event_convert(&event, int_of(arguments[1]));
        count += variant_type(&found[count]) != TYPE(NIL);
        terrain_free(event.result);
    }
    if (native->wants_token)
        found[count++] = event_new("token_wanted");
    native->wants_token = false;

    const Variant events = variant_array(TYPE(ARRAY), count);
    for (size_t i = 0; i < count; i++)
        *array_at(&events, i) = found[i];
    return events;
}

static Variant wake(Native *native, const Variant *const *arguments)
{
    (void)arguments;
    terrain_wake(native->client);
    return (Variant){0};
}

static Variant set_token(Native *native, const Variant *const *arguments)
{
    char *token = variant_utf8(arguments[0], NULL);
    terrain_set_token(native->client, token);
    godot.mem_free(token);
    return (Variant){0};
}

static Variant pack(Native *native, const Variant *const *arguments)
{
    (void)native;
    return codec_pack(arguments[0]);
}

static Variant send_call(Native *native, const Variant *const *arguments)
{
    char *method = variant_utf8(arguments[0], NULL);
    const TerrainBytes packed = {bytes_data(arguments[1]), variant_size(arguments[1])};
    const TerrainRequest request = terrain_send_call(native->client, method, packed);
    godot.mem_free(method);
    return variant_int(request);
}

static Variant send_view(Native *native, const Variant *const *arguments)
{
    const TerrainView view = {.id = (uint32_t)int_of(arguments[0]),
                              .position = point_of(arguments[1]),
                              .radius = float_of(arguments[2]),
                              .near = float_of(arguments[3]),
                              .max_rate = float_of(arguments[4])};
    return variant_int(terrain_send_view(native->client, &view));
}

/* A negative `since` starts the watch now. */
static Variant send_watch(Native *native, const Variant *const *arguments)
{
    const TerrainWatch watch = {.id = (uint32_t)int_of(arguments[0]),
                                .box = {point_of(arguments[1]), point_of(arguments[2])},
                                .has_since = int_of(arguments[3]) >= 0,
                                .since = (uint64_t)int_of(arguments[3])};
    return variant_int(terrain_send_watch(native->client, &watch));
}

static Variant send_unwatch(Native *native, const Variant *const *arguments)
{
    return variant_int(terrain_send_unwatch(native->client, (uint32_t)int_of(arguments[0])));
}

static Variant cancel(Native *native, const Variant *const *arguments)
{
    terrain_cancel(native->client, (TerrainRequest)int_of(arguments[0]));
    return (Variant){0};
}

const NativeMethod native_methods[] = {
    {"open", open_client,
     .parameters = {{"address", TYPE(STRING)}, {"token", TYPE(STRING)}, {"ca_text", TYPE(STRING)}},
     .needs_no_client = true},
    {"pack", pack, .parameters = {{"arguments", TYPE(DICTIONARY)}}, .needs_no_client = true},
    {"poll", poll_client, .parameters = {{"timeout_ms", TYPE(INT)}, {"drawn_view", TYPE(INT)}}},
    {"wake", .run = wake},
    {"set_token", set_token, .parameters = {{"token", TYPE(STRING)}}},
    {"send_call", send_call,
     .parameters = {{"method", TYPE(STRING)}, {"arguments", TYPE(PACKED_BYTE_ARRAY)}}},
    {"send_view", send_view,
     .parameters = {{"id", TYPE(INT)},
                    {"position", TYPE(PACKED_FLOAT64_ARRAY)},
                    {"radius", TYPE(FLOAT)},
                    {"near", TYPE(FLOAT)},
                    {"max_rate", TYPE(FLOAT)}}},
    {"send_watch", send_watch,
     .parameters = {{"id", TYPE(INT)},
                    {"min", TYPE(PACKED_FLOAT64_ARRAY)},
                    {"max", TYPE(PACKED_FLOAT64_ARRAY)},
                    {"since", TYPE(INT)}}},
    {"send_unwatch", send_unwatch, .parameters = {{"id", TYPE(INT)}}},
    {"cancel", cancel, .parameters = {{"request", TYPE(INT)}}},
    {0},
};
