#include "wire/args.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

void args_fail(Error *error, const char *format, ...)
{
    if (!args_ok(error))
        return;
    va_list list;
    va_start(list, format);
    vsnprintf(error->message, sizeof error->message, format, list);
    va_end(list);
    error->code = ERROR_BAD_REQUEST;
}

/* Fails as args_fail() does, and is false. */
#define REFUSE(error, ...) (args_fail(error, __VA_ARGS__), false)

static bool refuse_integer(const char *key, int64_t min, int64_t max, Error *error)
{
    if (min == INT64_MIN && max == INT64_MAX)
        return REFUSE(error, "%s must be a whole number", key);
    return REFUSE(error, "%s must be a whole number from %" PRId64 " to %" PRId64, key, min, max);
}

static bool refuse_number(const char *key, double min, double max, Error *error)
{
    if (isinf(min) && isinf(max))
        return REFUSE(error, "%s must be a finite number", key);
    if (isinf(max))
        return REFUSE(error, "%s must be a finite number, %g or more", key, min);
    return REFUSE(error, "%s must be a number from %g to %g", key, min, max);
}

bool args_check_integer(const char *key, int64_t integer, int64_t min, int64_t max, Error *error)
{
    return (integer >= min && integer <= max) || refuse_integer(key, min, max, error);
}

bool args_check_number(const char *key, double number, double min, double max, Error *error)
{
    return (number >= min && number <= max) || refuse_number(key, min, max, error);
}

static void refuse_key(const Args *args, Text name)
{
    Quoted quoted = text_quote(name.bytes, name.size);
    if (args->keys[0]) {
        args_fail(args->error, "unknown key %s; the nearest is %s", quoted.text,
                  text_nearest(args->keys, name.bytes, name.size));
    } else {
        args_fail(args->error, "unknown key %s; this method takes none", quoted.text);
    }
}

static void sort_values(const Args *args, msgpack_object_map map)
{
    uint64_t seen = 0;
    for (uint32_t i = 0; i < map.size && args_ok(args->error); i++) {
        const msgpack_object_kv *pair = &map.ptr[i];
        Text name;
        if (!value_text(&pair->key, &name)) {
            args_fail(args->error, "a key is not a string");
            break;
        }
        int key = text_index(name, args->keys);
        if (key < 0) {
            refuse_key(args, name);
            break;
        }
        if (seen >> key & 1)
            args_fail(args->error, "%s is given twice", args->keys[key]);
        seen |= (uint64_t)1 << key;
        args->values[key] = pair->val.type == MSGPACK_OBJECT_NIL ? NULL : &pair->val;
    }
}

Args args_open(const Value *map, const char *const *keys, const Value **values, Error *error)
{
    Args args = {keys, values, error};
    error->code = ERROR_NONE;
    List list;
    if (map && map->type == MSGPACK_OBJECT_MAP)
        sort_values(&args, map->via.map);
    else if (map && map->type != MSGPACK_OBJECT_NIL && !(value_list(map, &list) && list.count == 0))
        args_fail(error, "expected a map of keys and values");
    return args;
}

void args_require(const Args *args, uint64_t keys)
{
    for (int key = 0; keys; key++, keys >>= 1) {
        if (keys & 1 && !args->values[key])
            args_fail(args->error, "%s is missing", args->keys[key]);
    }
}

bool args_none(const Value *map, Error *error)
{
    const Value *unused = NULL;
    args_open(map, (const char *const[]){NULL}, &unused, error);
    return args_ok(error);
}

bool args_bool(const Args *args, int key, bool *flag)
{
    return args_has(args, key) &&
           (value_bool(args->values[key], flag) ||
            REFUSE(args->error, "%s must be true or false", args->keys[key]));
}

bool args_integer(const Args *args, int key, int64_t min, int64_t max, int64_t *integer)
{
    if (!args_has(args, key))
        return false;
    return (value_integer(args->values[key], integer) && *integer >= min && *integer <= max) ||
           refuse_integer(args->keys[key], min, max, args->error);
}

bool args_count(const Args *args, int key, int64_t min, int64_t max, uint64_t *count)
{
    int64_t integer;
    if (!args_integer(args, key, min, max, &integer))
        return false;
    *count = (uint64_t)integer;
    return true;
}

bool args_number(const Args *args, int key, double min, double max, double *number)
{
    if (!args_has(args, key))
        return false;
    return (value_number(args->values[key], number) && *number >= min && *number <= max) ||
           refuse_number(args->keys[key], min, max, args->error);
}

bool args_numbers(const Args *args, int key, double *numbers, size_t count)
{
    if (!args_has(args, key))
        return false;
    return value_numbers(args->values[key], numbers, count) ||
           REFUSE(args->error, "%s must be a list of %zu finite numbers", args->keys[key], count);
}

bool args_text(const Args *args, int key, size_t max_size, Text *text)
{
    if (!args_has(args, key))
        return false;
    return (value_text(args->values[key], text) && text->size <= max_size) ||
           REFUSE(args->error, "%s must be a string of at most %zu bytes", args->keys[key],
                  max_size);
}

bool args_bytes(const Args *args, int key, size_t max_size, Bytes *bytes)
{
    Text text;
    if (!args_text(args, key, max_size, &text))
        return false;
    *bytes = (Bytes){text.bytes, text.size};
    return true;
}

bool args_choice(const Args *args, int key, const char *const *names, int *choice)
{
    Text text;
    if (!args_has(args, key))
        return false;
    *choice = value_text(args->values[key], &text) ? text_index(text, names) : -1;
    return *choice >= 0 ||
           REFUSE(args->error, "%s must be %s", args->keys[key], text_choices(names).text);
}

bool args_choice_in_any_case(const Args *args, int key, const char *const *names, int *choice)
{
    Text text;
    if (!args_has(args, key) || !value_text(args->values[key], &text))
        return args_choice(args, key, names, choice);
    *choice = text_find(names, text.bytes, text.size);
    return *choice >= 0 || REFUSE(args->error, "%s must be %s, not %s", args->keys[key],
                                  text_choices(names).text, text_quote(text.bytes, text.size).text);
}

bool args_list(const Args *args, int key, size_t max_count, Collection *list)
{
    List read;
    if (!args_has(args, key))
        return false;
    if (!value_list(args->values[key], &read))
        return REFUSE(args->error, "%s must be a list", args->keys[key]);
    *list = (Collection){read.count, .values = read.items, .key = args->keys[key]};
    return read.count <= max_count ||
           FAIL(args->error, ERROR_TOO_LARGE, "%s holds %zu items, and the limit is %zu", list->key,
                read.count, max_count);
}

bool args_nested(const Args *args, int key, bool ok)
{
    if (!ok)
        error_prefix(args->error, "%s: ", args->keys[key]);
    return ok;
}

bool args_item_nested(const Collection *list, size_t i, bool ok, Error *error)
{
    if (!ok)
        error_prefix(error, "%s[%zu]: ", list->key, i);
    return ok;
}

bool args_item_numbers(const Collection *list, size_t i, const char *form, double *numbers,
                       size_t count, Error *error)
{
    return value_numbers(&list->values[i], numbers, count) ||
           REFUSE(error, "%s[%zu] must be %s: finite numbers", list->key, i, form);
}

bool args_item_text(const Collection *list, size_t i, Text *text, Error *error)
{
    return value_text(&list->values[i], text) ||
           REFUSE(error, "%s[%zu] must be a string", list->key, i);
}

bool args_item_count(const Collection *list, size_t i, uint64_t *count, Error *error)
{
    int64_t integer;
    if (!value_integer(&list->values[i], &integer) || integer < 0)
        return REFUSE(error, "%s[%zu] must be a whole number, 0 or more", list->key, i);
    *count = (uint64_t)integer;
    return true;
}
