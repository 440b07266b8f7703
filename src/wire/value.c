#include "wire/value.h"

#include <math.h>
#include <string.h>

bool value_text(const Value *value, Text *text)
{
    if (value && value->type == MSGPACK_OBJECT_STR)
        *text = (Text){value->via.str.ptr, value->via.str.size};
    else if (value && value->type == MSGPACK_OBJECT_BIN)
        *text = (Text){value->via.bin.ptr, value->via.bin.size};
    else
        return false;
    return true;
}

bool value_list(const Value *value, List *list)
{
    /* In Lua an empty list and an empty map are the same, so its encoders may send either. */
    if (value && value->type == MSGPACK_OBJECT_MAP && value->via.map.size == 0)
        *list = (List){0};
    else if (value && value->type == MSGPACK_OBJECT_ARRAY)
        *list = (List){value->via.array.ptr, value->via.array.size};
    else
        return false;
    return true;
}

bool value_bool(const Value *value, bool *flag)
{
    if (!value || value->type != MSGPACK_OBJECT_BOOLEAN)
        return false;
    *flag = value->via.boolean;
    return true;
}

bool value_number(const Value *value, double *number)
{
    switch (value ? value->type : MSGPACK_OBJECT_NIL) {
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        *number = (double)value->via.u64;
        return true;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        *number = (double)value->via.i64;
        return true;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        *number = value->via.f64;
        return isfinite(*number);
    default:
        return false;
    }
}

bool value_integer(const Value *value, int64_t *integer)
{
    double number;
    if (!value_number(value, &number) || fabs(number) >= 0x1p63)
        return false;
    bool is_float = value->type == MSGPACK_OBJECT_FLOAT32 || value->type == MSGPACK_OBJECT_FLOAT64;
    *integer = is_float ? (int64_t)number : value->via.i64;
    return !is_float || (double)*integer == number;
}

bool value_numbers(const Value *value, double *numbers, size_t count)
{
    List list;
    if (!value_list(value, &list) || list.count != count)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!value_number(&list.items[i], &numbers[i]))
            return false;
    }
    return true;
}

const Value *value_get(const Value *map, const char *key)
{
    if (!map || map->type != MSGPACK_OBJECT_MAP)
        return NULL;
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        Text name;
        if (value_text(&pair->key, &name) && text_is(name, key))
            return pair->val.type == MSGPACK_OBJECT_NIL ? NULL : &pair->val;
    }
    return NULL;
}
