/* Reads decoded MessagePack values, as loosely as the protocol allows: text may be str or bin, and
 * a number may be of any type. Each reader returns false for NULL or a value of another kind. */
#pragma once

#include <msgpack.h>
#include <stdbool.h>

#include "base/buffer.h"

typedef msgpack_object Value;

/* Text that something else owns, such as a message. It has no NUL at its end. */
typedef struct Text {
    const char *bytes;
    size_t size;
} Text;

typedef struct List {
    const Value *items;
    size_t count;
} List;

/* A list or a map in one of the structs of messages.gen.h. It owns nothing. */
typedef struct Collection {
    size_t count;
    union {
        const Value *values;            /* of a list that was read */
        const msgpack_object_kv *pairs; /* of a map that was read */
        const void *source;             /* what `pack` writes from */
    };

    /* The writer of a message sets this function, which writes the whole list or map. */
    void (*pack)(Buffer *out, const struct Collection *collection);

    const char *key; /* the argument that held it, for errors */
} Collection;

static inline void pack_coded_collection(Buffer *out, const Collection *collection)
{
    const Bytes *coded = collection->source;
    buffer_append(out, coded->data, coded->size);
}

/* Returns a list or map to be sent that is already coded, with its header. It borrows `coded`. */
static inline Collection collection_of_coded(const Bytes *coded)
{
    return (Collection){.source = coded, .pack = pack_coded_collection};
}

static inline Text text_of(const char *string)
{
    return (Text){string, strlen(string)};
}

/* Returns empty text for NULL. */
static inline Text text_or_none(const char *string)
{
    return string ? text_of(string) : (Text){0};
}

bool value_text(const Value *value, Text *text);
bool value_list(const Value *value, List *list);
bool value_bool(const Value *value, bool *flag);

/* These two accept only finite numbers. */
bool value_number(const Value *value, double *number);
bool value_integer(const Value *value, int64_t *integer);

/* Reads a list of exactly `count` finite numbers. */
bool value_numbers(const Value *value, double *numbers, size_t count);

/* Returns NULL if `map` is not a map, or the key is missing or nil. */
const Value *value_get(const Value *map, const char *key);

/* Names are short and mostly differ at once, so a loop is quicker than strlen and memcmp. */
static inline bool text_is(Text text, const char *string)
{
    size_t same = 0;
    while (same < text.size && string[same] == text.bytes[same] && string[same])
        same++;
    return same == text.size && !string[same];
}

/* Returns the text's place among `names`, which end with NULL, or -1. */
static inline int text_index(Text text, const char *const *names)
{
    for (int i = 0; names[i]; i++) {
        if (text_is(text, names[i]))
            return i;
    }
    return -1;
}
