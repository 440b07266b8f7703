#include "client/chunk.h"

#include <string.h>

#include "client/connection.h"
#include "client/vector.h"
#include "wire/chunk.h"
#include "wire/pack.h"

static const Method chunk_method = {"chunk", TERRAIN_EVENT_CHUNK, sizeof(TerrainChunk),
                                    decode_chunk, EFFECT_READ};

void put_format(Buffer *out, TerrainFormat format)
{
    put_string(out, "format", (unsigned)format < FORMAT_COUNT ? format_names[format] : "");
}

static void write_query(TerrainClient *client, const TerrainChunkQuery *query, Recipient recipient)
{
    Buffer *out = request_begin(&client->requests, &chunk_method, recipient);
    pack_map(out, 7 + (query->etag != NULL));
    put_int(out, "lod", query->key.lod);
    put_int(out, "x", query->key.x);
    put_int(out, "y", query->key.y);
    put_int(out, "z", query->key.z);
    put_uint(out, "mask", query->mask);
    put_format(out, query->format);
    put_moment(&client->requests, query->moment);
    if (query->etag)
        put_string(out, "etag", query->etag);
}

TerrainChunk *terrain_chunk(TerrainClient *client, const TerrainChunkQuery *query,
                            TerrainError *error)
{
    write_query(client, query, TO_CALLER);
    return client_call(client, error);
}

TerrainRequest terrain_send_chunk(TerrainClient *client, const TerrainChunkQuery *query)
{
    write_query(client, query, TO_POLL);
    return request_send(&client->requests);
}

/* NULL unless the value has exactly that size. */
static const uint8_t *read_bytes(Reply *reply, const Value *value, size_t size)
{
    Text bytes;
    reply->malformed |= !value_text(value, &bytes) || bytes.size != size;
    return reply->malformed ? NULL : (const uint8_t *)bytes.bytes;
}

static void *copy_bytes(Reply *reply, const Value *value, size_t size)
{
    const uint8_t *bytes = read_bytes(reply, value, size);
    void *copy = bytes ? reply_allocate(reply, size, 1) : NULL;
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static const uint32_t *read_indices(Reply *reply, const Value *value, const TerrainChunk *chunk)
{
    size_t count = (size_t)chunk->triangle_count * 3;
    size_t width = index_width(chunk->vertex_count);
    const uint8_t *bytes = read_bytes(reply, value, count * width);
    uint32_t *indices = bytes ? reply_allocate(reply, count, sizeof *indices) : NULL;
    bool in_range = true;
    for (size_t i = 0; indices && i < count; i++, bytes += width) {
        indices[i] = bytes[0] | (uint32_t)bytes[1] << 8;
        if (width == 4)
            indices[i] |= (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
        in_range &= indices[i] < chunk->vertex_count;
    }
    reply->malformed |= !in_range;
    return indices;
}

static int32_t read_coordinate(Reply *reply, const Value *chunk, const char *key)
{
    return (int32_t)read_integer(reply, value_get(chunk, key), INT32_MIN, INT32_MAX);
}

void decode_chunk(Reply *reply, const Value *value, void *result)
{
    TerrainChunk *chunk = result;
    TerrainChunkKey *key = &chunk->key;
    key->lod = (int32_t)read_integer(reply, value_get(value, "lod"), 0, reply->info->max_lod);
    key->x = read_coordinate(reply, value, "x");
    key->y = read_coordinate(reply, value, "y");
    key->z = read_coordinate(reply, value, "z");
    chunk->mask = (unsigned)read_integer(reply, value_get(value, "mask"), 0, ALL_FACES);
    chunk->revision = read_count(reply, value_get(value, "revision"));
    chunk->etag = read_string(reply, value_get(value, "etag"));
    chunk->unchanged = read_flag(reply, value_get(value, "unchanged"));
    chunk->vertex_count = (uint32_t)read_integer(reply, value_get(value, "vertices"), 0, INT32_MAX);
    chunk->triangle_count =
        (uint32_t)read_integer(reply, value_get(value, "triangles"), 0, INT32_MAX);
    chunk->unit = ldexp(reply->info->cell_size, key->lod) / CELL_UNITS;
    chunk->corner = to_public(vec3_scale(vec3(key->x, key->y, key->z), chunk->unit * CHUNK_UNITS));
    const Value *index_data = value_get(value, "index_data");
    const Value *data = value_get(value, index_data ? "vertex_data" : "data");
    if (data)
        chunk->data = read_copy(reply, data);
    if (index_data)
        chunk->index_data = read_copy(reply, index_data);
    if (chunk->unchanged || data)
        return;

    size_t vertices = chunk->vertex_count;
    chunk->positions =
        copy_bytes(reply, value_get(value, "positions"), vertices * 3 * sizeof(uint16_t));
    chunk->normals = copy_bytes(reply, value_get(value, "normals"), vertices * 2);
    chunk->materials = copy_bytes(reply, value_get(value, "materials"), vertices);
    chunk->indices = read_indices(reply, value_get(value, "indices"), chunk);
}

TerrainVec3 terrain_chunk_position(const TerrainChunk *chunk, uint32_t vertex)
{
    const uint16_t *at = &chunk->positions[(size_t)vertex * 3];
    return to_public(vec3_step(from_public(chunk->corner), vec3(at[0], at[1], at[2]), chunk->unit));
}

TerrainVec3 terrain_chunk_normal(const TerrainChunk *chunk, uint32_t vertex)
{
    return to_public(normal_decode(&chunk->normals[(size_t)vertex * 2]));
}
