#include "codec.h"

#include <msgpack.h>

/* An Array may hold itself. */
enum {
    DEEPEST = 32
};

static bool pack(msgpack_packer *out, const Variant *value, int depth);

static bool pack_string(msgpack_packer *out, const Variant *string)
{
    size_t size;
    char *text = variant_utf8(string, &size);
    const bool is_packed = msgpack_pack_str_with_body(out, text, size) == 0;
    godot.mem_free(text);
    return is_packed;
}

static bool pack_bytes(msgpack_packer *out, const Variant *bytes)
{
    const size_t size = variant_size(bytes);
    return msgpack_pack_bin(out, size) == 0 &&
           (size == 0 || msgpack_pack_bin_body(out, bytes_data(bytes), size) == 0);
}

static bool pack_array(msgpack_packer *out, const Variant *array, int depth)
{
    const size_t count = variant_size(array);
    bool is_packed = msgpack_pack_array(out, count) == 0;
    for (size_t i = 0; is_packed && i < count; i++)
        is_packed = pack(out, array_at(array, i), depth);
    return is_packed;
}

static bool pack_dictionary(msgpack_packer *out, const Variant *dictionary, int depth)
{
    Variant keys = dictionary_keys(dictionary);
    const size_t count = variant_size(&keys);
    bool is_packed = msgpack_pack_map(out, count) == 0;
    for (size_t i = 0; is_packed && i < count; i++) {
        const Variant *key = array_at(&keys, i);
        is_packed = pack(out, key, depth) && pack(out, dictionary_at(dictionary, key), depth);
    }
    variant_drop(&keys);
    return is_packed;
}

static bool pack(msgpack_packer *out, const Variant *value, int depth)
{
    switch (variant_type(value)) {
    case TYPE(NIL):
        return msgpack_pack_nil(out) == 0;
    case TYPE(BOOL):
        if (*(GDExtensionBool *)variant_value(value))
            return msgpack_pack_true(out) == 0;
        return msgpack_pack_false(out) == 0;
    case TYPE(INT):
        return msgpack_pack_int64(out, *(int64_t *)variant_value(value)) == 0;
    case TYPE(FLOAT):
        return msgpack_pack_double(out, *(double *)variant_value(value)) == 0;
    case TYPE(STRING):
        return pack_string(out, value);
    case TYPE(PACKED_BYTE_ARRAY):
        return pack_bytes(out, value);
    case TYPE(ARRAY):
        return depth < DEEPEST && pack_array(out, value, depth + 1);
    case TYPE(DICTIONARY):
        return depth < DEEPEST && pack_dictionary(out, value, depth + 1);
    default:
        return false;
    }
}

Variant codec_pack(const Variant *value)
{
    msgpack_sbuffer buffer;
    msgpack_packer packer;
    msgpack_sbuffer_init(&buffer);
    msgpack_packer_init(&packer, &buffer, msgpack_sbuffer_write);
    Variant bytes = {0};
    if (pack(&packer, value, 0))
        bytes = variant_bytes(buffer.data, buffer.size);
    msgpack_sbuffer_destroy(&buffer);
    return bytes;
}

static Variant unpack(const msgpack_object *object);

static Variant unpack_array(const msgpack_object_array *items)
{
    const Variant array = variant_array(TYPE(ARRAY), items->size);
    for (size_t i = 0; i < items->size; i++)
        *array_at(&array, i) = unpack(&items->ptr[i]);
    return array;
}

static Variant unpack_map(const msgpack_object_map *pairs)
{
    const Variant dictionary = variant_dictionary();
    for (size_t i = 0; i < pairs->size; i++) {
        Variant key = unpack(&pairs->ptr[i].key);
        Variant *place = dictionary_at(&dictionary, &key);
        variant_drop(place);
        *place = unpack(&pairs->ptr[i].val);
        variant_drop(&key);
    }
    return dictionary;
}

static Variant unpack(const msgpack_object *object)
{
    switch (object->type) {
    case MSGPACK_OBJECT_BOOLEAN:
        return variant_bool(object->via.boolean);
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        return variant_int(object->via.u64 > INT64_MAX ? INT64_MAX : (int64_t)object->via.u64);
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return variant_int(object->via.i64);
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        return variant_float(object->via.f64);
    case MSGPACK_OBJECT_STR:
        return variant_text(object->via.str.ptr, object->via.str.size);
    case MSGPACK_OBJECT_BIN:
        return variant_bytes(object->via.bin.ptr, object->via.bin.size);
    case MSGPACK_OBJECT_ARRAY:
        return unpack_array(&object->via.array);
    case MSGPACK_OBJECT_MAP:
        return unpack_map(&object->via.map);
    default:
        return (Variant){0};
    }
}

Variant codec_unpack(TerrainBytes bytes)
{
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    Variant value = {0};
    if (msgpack_unpack_next(&unpacked, (const char *)bytes.data, bytes.size, NULL) ==
        MSGPACK_UNPACK_SUCCESS)
        value = unpack(&unpacked.data);
    msgpack_unpacked_destroy(&unpacked);
    return value;
}
