#include "client/chunk.h"

#include <string.h>

#include "client/connection.h"
#include "client/mesh.h"
#include "client/replies.gen.h"
#include "client/vector.h"
#include "core/mesh.h"

static void write_packed(Buffer *out, const Request *request)
{
    wire_pack_chunk_args(out, &request->chunk);
}

static const Method chunk_method = {"chunk", TERRAIN_EVENT_CHUNK, sizeof(TerrainChunk),
                                    decode_chunk, EFFECT_READ};

static void write_query(TerrainClient *client, const TerrainChunkQuery *query, Recipient recipient)
{
    Buffer *out = request_begin(&client->requests, &chunk_method, recipient);
    Request *draft = &client->requests.draft;
    draft->is_lattice = lattice_is_wanted(&client->lattice, query->format);
    draft->write_packed = write_packed;
    draft->chunk = (WireChunkArgs){
        .key = {query->key.lod, query->key.x, query->key.y, query->key.z},
        .mask = query->mask,
        .format = (Format)query->format,
        .moment = request_moment(&client->requests, query->moment),
    };
    WireChunkArgs args = draft->chunk;
    args.format = draft->is_lattice ? FORMAT_LATTICE : args.format;
    args.etag = text_or_none(query->etag);
    args.has_etag = query->etag != NULL;
    wire_pack_chunk_args(out, &args);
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

/* Returns NULL unless there are exactly `size` bytes. */
static const uint8_t *expect_size(Reply *reply, Bytes bytes, size_t size)
{
    reply->malformed |= bytes.size != size;
    return reply->malformed ? NULL : bytes.data;
}

static void *copy_array(Reply *reply, Bytes array, size_t size)
{
    const uint8_t *bytes = expect_size(reply, array, size);
    void *copy = bytes ? reply_allocate(reply, size, 1) : NULL;
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static const uint32_t *copy_indices(Reply *reply, Bytes array, const TerrainChunk *chunk)
{
    size_t count = (size_t)chunk->triangle_count * 3;
    size_t width = index_width(chunk->vertex_count);
    const uint8_t *bytes = expect_size(reply, array, count * width);
    uint32_t *indices = bytes ? reply_allocate(reply, count, sizeof *indices) : NULL;
    bool are_valid = true;
    for (size_t i = 0; indices && i < count; i++, bytes += width) {
        indices[i] = bytes[0] | (uint32_t)bytes[1] << 8;
        if (width == 4)
            indices[i] |= (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
        are_valid &= indices[i] < chunk->vertex_count;
    }
    reply->malformed |= !are_valid;
    return indices;
}

static void copy_mesh(Reply *reply, const WireMeshes *mesh, TerrainChunk *chunk)
{
    const size_t vertices = chunk->vertex_count;
    if (mesh->format == FORMAT_PACKED) {
        chunk->positions =
            copy_array(reply, mesh->packed.positions, vertices * 3 * sizeof(uint16_t));
        chunk->normals = copy_array(reply, mesh->packed.normals, vertices * 2);
        chunk->materials = copy_array(reply, mesh->packed.materials, vertices);
        chunk->indices = copy_indices(reply, mesh->packed.indices, chunk);
    } else if (mesh->format == FORMAT_MESHOPT) {
        chunk->data = copy_bytes(reply, mesh->meshopt.vertex_data);
        chunk->index_data = copy_bytes(reply, mesh->meshopt.index_data);
    } else {
        /* Every other format is a WireMeshFile, which is read as the first of them. */
        chunk->data = copy_bytes(reply, mesh->glb.data);
    }
}

TerrainChunkKey key_to_public(Reply *reply, WireChunkKey key)
{
    return (TerrainChunkKey){(int32_t)in_range(reply, key.lod, 0, reply->info->max_lod),
                             (int32_t)in_range(reply, key.x, INT32_MIN, INT32_MAX),
                             (int32_t)in_range(reply, key.y, INT32_MIN, INT32_MAX),
                             (int32_t)in_range(reply, key.z, INT32_MIN, INT32_MAX)};
}

void decode_chunk(Reply *reply, const Value *value, void *result)
{
    TerrainChunk *chunk = result;
    WireChunk wire;
    wire_decode_chunk(reply, value, &wire);
    chunk->key = key_to_public(reply, wire.head.key);
    chunk->mask = (unsigned)in_range(reply, wire.head.mask, 0, ALL_FACES);
    chunk->revision = wire.head.revision;
    chunk->etag = copy_text(reply, wire.head.etag);
    chunk->unchanged = wire.body.unchanged;
    chunk->vertex_count = (uint32_t)in_range(reply, (int64_t)wire.head.vertices, 0, INT32_MAX);
    chunk->triangle_count = (uint32_t)in_range(reply, (int64_t)wire.head.triangles, 0, INT32_MAX);
    chunk_place(chunk, reply->info);
    if (chunk->unchanged)
        return;
    reply->malformed |= !wire.body.has_mesh;
    copy_mesh(reply, &wire.body.mesh, chunk);
    if (reply->lattice)
        lattice_read_chunk(reply->lattice, reply, chunk);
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
