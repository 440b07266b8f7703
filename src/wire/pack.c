#include "wire/pack.h"

#include <assert.h>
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

void pack_uint64(Buffer *out, uint64_t value)
{
    msgpack_pack_fix_uint64(PACKER(out), value);
}

void pack_double(Buffer *out, double value)
{
    msgpack_pack_double(PACKER(out), value + 0.0); /* adding zero turns -0 into 0 */
}

void pack_value(Buffer *out, const Value *value)
{
    msgpack_pack_object(PACKER(out), *value);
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

void pack_ints(Buffer *out, const int64_t *values, size_t count)
{
    pack_array(out, count);
    for (size_t i = 0; i < count; i++)
        pack_int(out, values[i]);
}

void pack_choice(Buffer *out, const char *const *names, unsigned count, unsigned choice)
{
    pack_string(out, choice < count ? names[choice] : "");
}

void pack_array(Buffer *out, size_t count)
{
    msgpack_pack_array(PACKER(out), count);
}

void pack_map(Buffer *out, size_t pairs)
{
    msgpack_pack_map(PACKER(out), pairs);
}

void map_end(const MapWriter *map)
{
    const uint8_t fixmap = 0x80;
    const uint8_t map16[] = {0xde, (uint8_t)(map->count >> 8), (uint8_t)map->count};
    Buffer *out = map->out;
    assert(map->count <= UINT16_MAX);
    if (out->failed)
        return;
    if (map->count < 16) {
        out->data[map->start] = (uint8_t)(fixmap | map->count);
    } else if (buffer_reserve(out, sizeof map16 - 1)) {
        uint8_t *header = out->data + map->start;
        memmove(header + sizeof map16, header + 1, out->size - map->start - 1);
        memcpy(header, map16, sizeof map16);
        out->size += sizeof map16 - 1;
    }
}

void pack_counts(Buffer *out, const Count *counts, size_t size)
{
    pack_map(out, size);
    for (size_t i = 0; i < size; i++) {
        pack_string(out, counts[i].name);
        pack_uint(out, counts[i].value);
    }
}

static void pack_count_list(Buffer *out, const Collection *list)
{
    pack_array(out, list->count);
    for (size_t i = 0; i < list->count; i++)
        pack_uint(out, ((const uint64_t *)list->source)[i]);
}

Collection collection_of_counts(const uint64_t *counts, size_t size)
{
    return (Collection){size, .source = counts, pack_count_list};
}
