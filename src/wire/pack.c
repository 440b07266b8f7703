#include "wire/pack.h"

#include <msgpack.h>
#include <string.h>

static int append(void *out, const char *bytes, size_t size)
{
    return buffer_append(out, bytes, size) ? 0 : -1;
}

#define PACKER(out) (&(msgpack_packer){out, append})

void pack_nil(Buffer *out)
{
    msgpack_pack_nil(PACKER(out));
}

void pack_bool(Buffer *out, bool value)
{
    (value ? msgpack_pack_true : msgpack_pack_false)(PACKER(out));
}

void pack_int(Buffer *out, int64_t value)
{
    msgpack_pack_int64(PACKER(out), value);
}

void pack_uint(Buffer *out, uint64_t value)
{
    msgpack_pack_uint64(PACKER(out), value);
}

void pack_double(Buffer *out, double value)
{
    msgpack_pack_double(PACKER(out), value + 0.0); /* adding zero turns -0 into 0 */
}

void pack_string(Buffer *out, const char *string)
{
    pack_text(out, string, strlen(string));
}

void pack_text(Buffer *out, const char *text, size_t size)
{
    msgpack_pack_str_with_body(PACKER(out), text, size);
}

void pack_bytes(Buffer *out, const void *bytes, size_t size)
{
    msgpack_pack_bin_with_body(PACKER(out), bytes, size);
}

void pack_doubles(Buffer *out, const double *values, size_t count)
{
    pack_array(out, count);
    for (size_t i = 0; i < count; i++)
        pack_double(out, values[i]);
}

void pack_array(Buffer *out, size_t count)
{
    msgpack_pack_array(PACKER(out), count);
}

void pack_map(Buffer *out, size_t pairs)
{
    msgpack_pack_map(PACKER(out), pairs);
}

void put_bool(Buffer *out, const char *key, bool value)
{
    pack_string(out, key);
    pack_bool(out, value);
}

void put_int(Buffer *out, const char *key, int64_t value)
{
    pack_string(out, key);
    pack_int(out, value);
}

void put_uint(Buffer *out, const char *key, uint64_t value)
{
    pack_string(out, key);
    pack_uint(out, value);
}

void put_double(Buffer *out, const char *key, double value)
{
    pack_string(out, key);
    pack_double(out, value);
}

void put_string(Buffer *out, const char *key, const char *string)
{
    pack_string(out, key);
    pack_string(out, string);
}

void put_bytes(Buffer *out, const char *key, const void *bytes, size_t size)
{
    pack_string(out, key);
    pack_bytes(out, bytes, size);
}

void put_vec3(Buffer *out, const char *key, Vec3 vector)
{
    pack_string(out, key);
    pack_doubles(out, vector.at, 3);
}

void put_array(Buffer *out, const char *key, size_t count)
{
    pack_string(out, key);
    pack_array(out, count);
}

void put_map(Buffer *out, const char *key, size_t pairs)
{
    pack_string(out, key);
    pack_map(out, pairs);
}

void pack_counts(Buffer *out, const Count *counts, size_t size)
{
    pack_map(out, size);
    for (size_t i = 0; i < size; i++)
        put_uint(out, counts[i].name, counts[i].value);
}
