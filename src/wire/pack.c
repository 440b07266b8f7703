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

void pack_counts(Buffer *out, const Count *counts, size_t size)
{
    pack_map(out, size);
    for (size_t i = 0; i < size; i++)
        put_uint(out, counts[i].name, counts[i].value);
}
