/* Reads decoded MessagePack values, as loosely as the protocol allows: text may be str or bin, and
 * a number may be of any type. Each reader returns false for NULL or a value of another kind. */
#pragma once

#include <msgpack.h>
#include <stdbool.h>

typedef msgpack_object Value;

/* Points into the message; not NUL-terminated. */
typedef struct Text {
    const char *bytes;
    size_t size;
} Text;

typedef struct List {
    const Value *items;
    size_t count;
} List;

bool value_text(const Value *value, Text *text);
bool value_list(const Value *value, List *list);
bool value_bool(const Value *value, bool *flag);

/* Finite only. */
bool value_number(const Value *value, double *number);
bool value_integer(const Value *value, int64_t *integer);

/* A list of exactly `count` finite numbers. */
bool value_numbers(const Value *value, double *numbers, size_t count);

/* NULL if `map` is no map, or the key is missing or nil. */
const Value *value_get(const Value *map, const char *key);

/* Names are short and mostly differ at once, so a loop is quicker than strlen and memcmp. */
static inline bool text_is(Text text, const char *string)
{
    size_t same = 0;
    while (same < text.size && string[same] == text.bytes[same] && string[same])
        same++;
    return same == text.size && !string[same];
}
