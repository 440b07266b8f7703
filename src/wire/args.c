#include "wire/args.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

void args_fail(Args args, const char *format, ...)
{
    if (!args_ok(args))
        return;
    va_list list;
    va_start(list, format);
    vsnprintf(args.error->message, sizeof args.error->message, format, list);
    va_end(list);
    args.error->code = ERROR_BAD_REQUEST;
}

static int find_name(const char *const *names, Text text)
{
    for (int i = 0; names[i]; i++) {
        if (text_is(text, names[i]))
            return i;
    }
    return -1;
}

static void refuse_key(Args args, const char *const *keys, Text name)
{
    Quoted quoted = text_quote(name.bytes, name.size);
    if (keys[0]) {
        args_fail(args, "unknown key %s; the nearest is %s", quoted.text,
                  text_nearest(keys, name.bytes, name.size));
    } else {
        args_fail(args, "unknown key %s; this method takes none", quoted.text);
    }
}

/* Returns a bit for each key that has a value. */
static uint64_t check_keys(Args args, const char *const *keys)
{
    uint64_t seen = 0;
    uint64_t given = 0;
    for (uint32_t i = 0; i < args.map->via.map.size && args_ok(args); i++) {
        const msgpack_object_kv *pair = &args.map->via.map.ptr[i];
        Text name;
        if (!value_text(&pair->key, &name)) {
            args_fail(args, "a key is not a string");
            break;
        }
        int key = find_name(keys, name);
        if (key < 0) {
            refuse_key(args, keys, name);
            break;
        }
        if (seen >> key & 1)
            args_fail(args, "%s is given twice", keys[key]);
        seen |= (uint64_t)1 << key;
        given |= (uint64_t)(pair->val.type != MSGPACK_OBJECT_NIL) << key;
    }
    return given;
}

Args args_open(const Value *map, const char *const *keys, int required, Error *error)
{
    Args args = {map, error};
    error->code = ERROR_NONE;
    uint64_t given = 0;
    List list;
    if (map && map->type == MSGPACK_OBJECT_MAP)
        given = check_keys(args, keys);
    else if (map && map->type != MSGPACK_OBJECT_NIL && !(value_list(map, &list) && list.count == 0))
        args_fail(args, "expected a map of keys and values");
    for (int key = 0; key < required; key++) {
        if (!(given >> key & 1))
            args_fail(args, "%s is missing", keys[key]);
    }
    return args;
}

static const Value *find(Args args, const char *key)
{
    return args_ok(args) ? value_get(args.map, key) : NULL;
}

bool args_integer(Args args, const char *key, int64_t min, int64_t max, int64_t *integer)
{
    const Value *value = find(args, key);
    int64_t read;
    if (value_integer(value, &read) && read >= min && read <= max) {
        *integer = read;
        return true;
    }
    if (value)
        args_fail(args, "%s must be a whole number from %" PRId64 " to %" PRId64, key, min, max);
    return false;
}

bool args_number(Args args, const char *key, double min, double max, double *number)
{
    const Value *value = find(args, key);
    double read;
    if (value_number(value, &read) && read >= min && read <= max) {
        *number = read;
        return true;
    }
    if (value && isinf(max))
        args_fail(args, "%s must be a finite number, %g or more", key, min);
    else if (value)
        args_fail(args, "%s must be a number from %g to %g", key, min, max);
    return false;
}

bool args_numbers(Args args, const char *key, double *numbers, size_t count)
{
    const Value *value = find(args, key);
    if (count == 1 ? value_number(value, numbers) : value_numbers(value, numbers, count))
        return true;
    if (value && count == 1)
        args_fail(args, "%s must be a finite number", key);
    else if (value)
        args_fail(args, "%s must be a list of %zu finite numbers", key, count);
    return false;
}

bool args_text(Args args, const char *key, size_t max_size, Text *text)
{
    const Value *value = find(args, key);
    if (value_text(value, text) && text->size <= max_size)
        return true;
    if (value)
        args_fail(args, "%s must be a string of at most %zu bytes", key, max_size);
    return false;
}

bool args_choice(Args args, const char *key, const char *const *names, int *choice)
{
    const Value *value = find(args, key);
    Text text;
    int found = value_text(value, &text) ? find_name(names, text) : -1;
    if (found >= 0)
        *choice = found;
    else if (value)
        args_fail(args, "%s must be %s", key, text_choices(names).text);
    return found >= 0;
}

bool args_list(Args args, const char *key, size_t max_count, List *list)
{
    const Value *value = find(args, key);
    if (!value_list(value, list)) {
        if (value)
            args_fail(args, "%s must be a list", key);
        return false;
    }
    return list->count <= max_count ||
           FAIL(args.error, ERROR_TOO_LARGE, "%s holds %zu items, and the limit is %zu", key,
                list->count, max_count);
}
