/* Appends MessagePack values to a Buffer. Any thread. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "core/vec3.h"
#include "wire/value.h"

void pack_nil(Buffer *out);
void pack_bool(Buffer *out, bool value);
void pack_int(Buffer *out, int64_t value);
void pack_uint(Buffer *out, uint64_t value);
void pack_uint64(Buffer *out, uint64_t value); /* always in 8 bytes, after the type's byte */
void pack_double(Buffer *out, double value);
void pack_text(Buffer *out, const char *text, size_t size);
void pack_bytes(Buffer *out, const void *bytes, size_t size);
void pack_doubles(Buffer *out, const double *values, size_t count);
void pack_ints(Buffer *out, const int64_t *values, size_t count);
void pack_array(Buffer *out, size_t count);
void pack_map(Buffer *out, size_t pairs);
void pack_value(Buffer *out, const Value *value);

/* Writes one of `count` names, or an empty string if `choice` is out of range. */
void pack_choice(Buffer *out, const char *const *names, unsigned count, unsigned choice);

/* Most of a message is short keys. This is inline so that each becomes a few stores. */
static inline void pack_string(Buffer *out, const char *string)
{
    const uint8_t fixstr = 0xa0;
    const size_t size = strlen(string);
    if (size >= 32 || out->failed || size >= out->capacity - out->size) {
        pack_text(out, string, size);
        return;
    }
    uint8_t *at = out->data + out->size;
    out->size += 1 + size;
    at[0] = (uint8_t)(fixstr | size);
    memcpy(at + 1, string, size); // NOLINT(bugprone-not-null-terminated-result)
}

/* Writes a map and counts its pairs, of which there may be 65,535. Nothing may be taken from the
 * buffer between map_begin() and map_end(). */
typedef struct MapWriter {
    Buffer *out;
    size_t start;
    size_t count;
} MapWriter;

static inline MapWriter map_begin(Buffer *out)
{
    const MapWriter map = {out, out->size, 0};
    buffer_append(out, "", 1); /* map_end() writes the header here */
    return map;
}

/* The caller then writes the key's value. */
static inline void map_key(MapWriter *map, const char *key)
{
    map->count++;
    pack_string(map->out, key);
}

/* Adds `count` pairs that are already coded. */
static inline void map_append_pairs(MapWriter *map, Bytes pairs, size_t count)
{
    map->count += count;
    buffer_append(map->out, pairs.data, pairs.size);
}

/* Adds the pairs of a coded map of at most 15, or none if it has no bytes. */
static inline void map_append_map(MapWriter *map, Bytes coded)
{
    const uint8_t *head = coded.data;
    if (coded.size > 0)
        map_append_pairs(map, (Bytes){head + 1, coded.size - 1}, *head & 0xf);
}

void map_end(const MapWriter *map);

/* Returns a list to be sent. It borrows the numbers. */
Collection collection_of_counts(const uint64_t *counts, size_t size);

typedef struct Count {
    const char *name;
    uint64_t value;
} Count;

/* Writes a map of whole numbers. */
void pack_counts(Buffer *out, const Count *counts, size_t size);
