#include "client/reply.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "client/error.h"

Reply *reply_create(size_t result_size)
{
    Reply *reply = calloc(1, sizeof *reply + result_size);
    if (reply && msgpack_zone_init(&reply->zone, 256))
        return reply;
    free(reply);
    return NULL;
}

void reply_destroy(Reply *reply)
{
    while (reply) {
        Reply *earlier = reply->earlier;
        msgpack_zone_destroy(&reply->zone);
        free(reply);
        reply = earlier;
    }
}

void reply_destroy_list(Reply *first)
{
    while (first) {
        Reply *next = first->next;
        reply_destroy(first);
        first = next;
    }
}

void terrain_free(void *result)
{
    if (result)
        reply_destroy(CONTAINER_OF(result, Reply, result));
}

void *reply_allocate(Reply *reply, size_t count, size_t size)
{
    /* Whole words keep every piece aligned. */
    size_t bytes = round_up(count * size + 1, sizeof(double));
    void *memory = msgpack_zone_malloc_no_align(&reply->zone, bytes);
    reply->malformed |= !memory;
    return memory ? memset(memory, 0, bytes) : NULL;
}

void find_values(const Value *map, const char *const *keys, const Value **values)
{
    int key = -1;
    for (uint32_t i = 0; map && map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        Text name;
        if (!value_text(&pair->key, &name))
            continue;
        /* The daemon sends the keys in the order of the list, so the next one is tried first. */
        key = keys[key + 1] && text_is(name, keys[key + 1]) ? key + 1 : text_index(name, keys);
        if (key >= 0 && pair->val.type != MSGPACK_OBJECT_NIL)
            values[key] = &pair->val;
    }
}

int64_t in_range(Reply *reply, int64_t integer, int64_t min, int64_t max)
{
    if (integer >= min && integer <= max)
        return integer;
    reply->malformed = true;
    return 0;
}

int64_t read_integer(Reply *reply, const Value *value)
{
    int64_t integer = 0;
    reply->malformed |= !value_integer(value, &integer);
    return integer;
}

uint64_t read_count(Reply *reply, const Value *value)
{
    return (uint64_t)in_range(reply, read_integer(reply, value), 0, INT64_MAX);
}

double read_number(Reply *reply, const Value *value)
{
    double number = 0;
    reply->malformed |= !value_number(value, &number);
    return number;
}

void read_integers(Reply *reply, const Value *value, int64_t *integers, size_t count)
{
    const Collection list = read_list(reply, value);
    reply->malformed |= list.count != count;
    for (size_t i = 0; i < count; i++)
        integers[i] = i < list.count ? read_integer(reply, &list.values[i]) : 0;
}

void read_numbers(Reply *reply, const Value *value, double *numbers, size_t count)
{
    if (value_numbers(value, numbers, count))
        return;
    reply->malformed = true;
    memset(numbers, 0, count * sizeof *numbers);
}

bool read_flag(Reply *reply, const Value *value)
{
    bool flag = false;
    reply->malformed |= value && !value_bool(value, &flag);
    return flag;
}

Text read_text(Reply *reply, const Value *value)
{
    Text text = {"", 0};
    reply->malformed |= !value_text(value, &text);
    return text;
}

Bytes read_bytes(Reply *reply, const Value *value)
{
    const Text text = read_text(reply, value);
    return (Bytes){text.bytes, text.size};
}

Collection read_list(Reply *reply, const Value *value)
{
    List list = {0};
    reply->malformed |= !value_list(value, &list);
    return (Collection){list.count, .values = list.items};
}

Collection read_map(Reply *reply, const Value *value)
{
    if (value && value->type == MSGPACK_OBJECT_MAP)
        return (Collection){value->via.map.size, .pairs = value->via.map.ptr};
    reply->malformed = true;
    return (Collection){0};
}

int read_choice(Reply *reply, const Value *value, const char *const *names)
{
    const Text text = read_text(reply, value);
    return text_find(names, text.bytes, text.size);
}

const Error *read_wire_error(Reply *reply, const Value *value)
{
    const Collection parts = read_list(reply, value);
    Error *error = reply_allocate(reply, 1, sizeof *error);
    reply->malformed |= parts.count < 2;
    if (reply->malformed || !parts.values)
        return NULL;
    const char *name = copy_text(reply, read_text(reply, &parts.values[0]));
    const char *message = copy_text(reply, read_text(reply, &parts.values[1]));
    error_set(error, ERROR_CODE_COUNT, "%s: %s", name, message);
    for (ErrorCode code = ERROR_BAD_REQUEST; code <= ERROR_INTERNAL; code++) {
        if (strcmp(name, error_code_name(code)) == 0)
            error_set(error, code, "%s", message);
    }
    return error;
}

TerrainBytes copy_bytes(Reply *reply, Bytes bytes)
{
    uint8_t *copy = reply_allocate(reply, bytes.size + 1, 1);
    if (!copy || bytes.size == 0)
        return (TerrainBytes){(const uint8_t *)"", 0};
    return (TerrainBytes){memcpy(copy, bytes.data, bytes.size), bytes.size};
}

const char *copy_text(Reply *reply, Text text)
{
    return (const char *)copy_bytes(reply, (Bytes){text.bytes, text.size}).data;
}

TerrainCounts copy_counts(Reply *reply, Collection map)
{
    TerrainCount *items = reply_allocate(reply, map.count, sizeof *items);
    size_t count = 0;
    for (size_t i = 0; items && i < map.count; i++) {
        const msgpack_object_kv *pair = &map.pairs[i];
        if (pair->val.type == MSGPACK_OBJECT_POSITIVE_INTEGER)
            items[count++] =
                (TerrainCount){copy_text(reply, read_text(reply, &pair->key)), pair->val.via.u64};
    }
    return (TerrainCounts){count, items};
}

const TerrainError *copy_error(Reply *reply, const Error *error)
{
    TerrainError *copy = error ? reply_allocate(reply, 1, sizeof *copy) : NULL;
    if (copy) {
        const bool is_known = error->code != ERROR_CODE_COUNT;
        set_error(copy, is_known ? (TerrainCode)error->code : TERRAIN_OTHER, "%s", error->message);
    }
    return copy;
}
