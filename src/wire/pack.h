/* Appends MessagePack values to a Buffer. A `put` is a map's key and its value. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "core/vec3.h"

void pack_nil(Buffer *out);
void pack_bool(Buffer *out, bool value);
void pack_int(Buffer *out, int64_t value);
void pack_uint(Buffer *out, uint64_t value);
void pack_double(Buffer *out, double value);
void pack_text(Buffer *out, const char *text, size_t size);
void pack_bytes(Buffer *out, const void *bytes, size_t size);
void pack_doubles(Buffer *out, const double *values, size_t count);
void pack_array(Buffer *out, size_t count);
void pack_map(Buffer *out, size_t pairs);

/* Inline, so that the compiler counts a key's length. */

static inline void pack_string(Buffer *out, const char *string)
{
    pack_text(out, string, strlen(string));
}

static inline void put_bool(Buffer *out, const char *key, bool value)
{
    pack_string(out, key);
    pack_bool(out, value);
}

static inline void put_int(Buffer *out, const char *key, int64_t value)
{
    pack_string(out, key);
    pack_int(out, value);
}

static inline void put_uint(Buffer *out, const char *key, uint64_t value)
{
    pack_string(out, key);
    pack_uint(out, value);
}

static inline void put_double(Buffer *out, const char *key, double value)
{
    pack_string(out, key);
    pack_double(out, value);
}

static inline void put_string(Buffer *out, const char *key, const char *string)
{
    pack_string(out, key);
    pack_string(out, string);
}

static inline void put_bytes(Buffer *out, const char *key, const void *bytes, size_t size)
{
    pack_string(out, key);
    pack_bytes(out, bytes, size);
}

static inline void put_vec3(Buffer *out, const char *key, Vec3 vector)
{
    pack_string(out, key);
    pack_doubles(out, vector.at, 3);
}

static inline void put_array(Buffer *out, const char *key, size_t count)
{
    pack_string(out, key);
    pack_array(out, count);
}

static inline void put_map(Buffer *out, const char *key, size_t pairs)
{
    pack_string(out, key);
    pack_map(out, pairs);
}

typedef struct Count {
    const char *name;
    uint64_t value;
} Count;

/* A map of whole numbers. */
void pack_counts(Buffer *out, const Count *counts, size_t size);
