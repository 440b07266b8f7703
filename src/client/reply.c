#include "client/reply.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "client/error.h"
#include "client/vector.h"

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

int64_t read_integer(Reply *reply, const Value *value, int64_t min, int64_t max)
{
    int64_t integer;
    if (value_integer(value, &integer) && integer >= min && integer <= max)
        return integer;
    reply->malformed = true;
    return 0;
}

uint64_t read_count(Reply *reply, const Value *value)
{
    return (uint64_t)read_integer(reply, value, 0, INT64_MAX);
}

double read_number(Reply *reply, const Value *value)
{
    double number = 0;
    reply->malformed |= !value_number(value, &number);
    return number;
}

bool read_flag(Reply *reply, const Value *value)
{
    bool flag = false;
    reply->malformed |= value && !value_bool(value, &flag);
    return flag;
}

TerrainVec3 read_vector(Reply *reply, const Value *value)
{
    Vec3 vector = {0};
    reply->malformed |= !value_numbers(value, vector.at, 3);
    return to_public(vector);
}

TerrainBytes read_copy(Reply *reply, const Value *value)
{
    Text text = {"", 0};
    reply->malformed |= !value_text(value, &text);
    uint8_t *copy = reply_allocate(reply, text.size + 1, 1);
    if (!copy || text.size == 0)
        return (TerrainBytes){(const uint8_t *)"", 0};
    return (TerrainBytes){memcpy(copy, text.bytes, text.size), text.size};
}

const char *read_string(Reply *reply, const Value *value)
{
    return (const char *)read_copy(reply, value).data;
}

List read_list(Reply *reply, const Value *value)
{
    List list = {0};
    reply->malformed |= !value_list(value, &list);
    return list;
}

msgpack_object_map read_map(Reply *reply, const Value *value)
{
    if (value && value->type == MSGPACK_OBJECT_MAP)
        return value->via.map;
    reply->malformed = true;
    return (msgpack_object_map){0};
}

int read_choice(Reply *reply, const Value *value, const char *const *names)
{
    Text text = {"", 0};
    reply->malformed |= !value_text(value, &text);
    return text_find(names, text.bytes, text.size);
}

TerrainCounts read_counts(Reply *reply, const Value *map)
{
    msgpack_object_map pairs = read_map(reply, map);
    TerrainCount *items = reply_allocate(reply, pairs.size, sizeof *items);
    size_t count = 0;
    for (size_t i = 0; items && i < pairs.size; i++) {
        const msgpack_object_kv *pair = &pairs.ptr[i];
        if (pair->val.type == MSGPACK_OBJECT_POSITIVE_INTEGER)
            items[count++] = (TerrainCount){read_string(reply, &pair->key), pair->val.via.u64};
    }
    return (TerrainCounts){count, items};
}

const TerrainError *read_error(Reply *reply, const Value *value)
{
    List parts = read_list(reply, value);
    TerrainError *error = reply_allocate(reply, 1, sizeof *error);
    reply->malformed |= parts.count < 2;
    if (reply->malformed || !parts.items)
        return NULL;
    const char *name = read_string(reply, &parts.items[0]);
    const char *message = read_string(reply, &parts.items[1]);
    set_error(error, TERRAIN_OTHER, "%s: %s", name, message);
    for (TerrainCode code = TERRAIN_BAD_REQUEST; code <= TERRAIN_INTERNAL; code++) {
        if (strcmp(name, terrain_code_name(code)) == 0)
            set_error(error, code, "%s", message);
    }
    return error;
}
