#include "client/lattice.h"

#include <stdlib.h>

#include "base/util.h"
#include "client/mesh.h"
#include "client/vector.h"
#include "wire/chunk.h"
#include "wire/digest.h"

#define FAILURES_FORGOTTEN_AFTER (60 * SECOND)

enum {
    MOST_FAILURES = 3
};

void lattice_reader_free(LatticeReader *reader)
{
    joiner_destroy(reader->joiner);
}

void lattice_note_connection(LatticeReader *reader, const TerrainInfo *info)
{
    reader->is_offered = info->lattice == LATTICE_VERSION;
    reader->failures = 0;
}

void lattice_note_damage(LatticeReader *reader)
{
    const int64_t now = clock_now();
    if (reader->failures < MOST_FAILURES && now - reader->failed_at > FAILURES_FORGOTTEN_AFTER)
        reader->failures = 0;
    reader->failures = MIN(reader->failures + 1, MOST_FAILURES);
    reader->failed_at = now;
}

bool lattice_is_wanted(const LatticeReader *reader, TerrainFormat format)
{
    return format == TERRAIN_PACKED && reader->is_offered && !reader->is_off &&
           reader->failures < MOST_FAILURES;
}

/* Returns NULL when out of memory. */
static Joiner *joiner_of(LatticeReader *reader)
{
    if (!reader->joiner)
        reader->joiner = joiner_create(simd_detect());
    return reader->joiner;
}

static LatticeResult decode_mesh(LatticeReader *reader, TerrainBytes data, Mesh **mesh)
{
    if (data.size == 0) {
        *mesh = mesh_create_empty(false);
        return *mesh ? LATTICE_OK : LATTICE_NO_MEMORY;
    }
    Joiner *joiner = joiner_of(reader);
    if (!joiner)
        return LATTICE_NO_MEMORY;
    return lattice_decode_chunk(joiner->coder, joiner->mesher, joiner->stitcher, data.data,
                                data.size, mesh);
}

static bool matches_etag(const TerrainChunk *chunk, const Mesh *mesh)
{
    const ChunkKey key = {chunk->key.lod, {chunk->key.x, chunk->key.y, chunk->key.z}};
    uint64_t etag;
    return etag_parse(text_or_none(chunk->etag), &etag) &&
           etag == mesh_digest(key, chunk->mask, mesh);
}

void lattice_read_chunk(LatticeReader *reader, Reply *reply, TerrainChunk *chunk)
{
    if (reader->skips_meshes || reply->malformed)
        return;
    Mesh *mesh = NULL;
    const LatticeResult result = decode_mesh(reader, chunk->data, &mesh);
    chunk->data = (TerrainBytes){0};
    if (result == LATTICE_NO_MEMORY)
        reply->malformed = true;
    else if (result == LATTICE_OK && matches_etag(chunk, mesh))
        chunk_copy_mesh(reply, chunk, mesh);
    else
        reply->is_damaged = true;
    free(mesh);
}

bool lattice_begin_view(LatticeReader *reader, const TerrainInfo *info, Assembler **assembler)
{
    const int width = (int)lround(fmin(fmax(info->transition_width, 0), 0.5) * CELL_UNITS);
    if (*assembler)
        assembler_restart(*assembler, width);
    else if (!reader->skips_meshes && joiner_of(reader))
        *assembler = assembler_create(reader->joiner, mesh_digest, width);
    return *assembler || reader->skips_meshes;
}

bool lattice_find_commit(Bytes data, ViewCommit *commit)
{
    const uint8_t *const end = (const uint8_t *)data.data + data.size;
    ViewOp op;
    for (const uint8_t *at = data.data; view_op_read(&at, end, &op);) {
        if (op.kind == VIEW_OP_COMMIT && at == end) {
            *commit = op.commit;
            return true;
        }
    }
    return false;
}

static TerrainChunkKey public_key(ChunkKey key)
{
    return (TerrainChunkKey){key.lod, key.at[0], key.at[1], key.at[2]};
}

static TerrainChunk copy_chunk(Reply *reply, const AssembledChunk *made, uint64_t revision)
{
    char etag[ETAG_SIZE];
    TerrainChunk chunk = {
        .key = public_key(made->key),
        .mask = made->mask,
        .revision = revision,
        .etag = copy_text(reply, etag_format(made->etag, etag)),
        .is_returning = made->is_returning,
    };
    chunk_place(&chunk, reply->info);
    chunk_copy_mesh(reply, &chunk, made->mesh);
    return chunk;
}

void lattice_copy_commit(Reply *reply, const Assembly *assembly, TerrainCommit *commit)
{
    TerrainChunkKey *removed = reply_allocate(reply, assembly->count, sizeof *removed);
    TerrainChunk *added = reply_allocate(reply, assembly->count, sizeof *added);
    for (size_t i = 0; removed && added && i < assembly->count; i++) {
        const AssembledChunk *made = &assembly->chunks[i];
        if (made->mesh)
            added[commit->added_count++] = copy_chunk(reply, made, assembly->commit.revision);
        else
            removed[commit->removed_count++] = public_key(made->key);
    }
    commit->removed = removed;
    commit->added = added;
    commit->position = to_public(assembly->commit.position);
    commit->revision = assembly->commit.revision;
    commit->fine_radius = assembly->commit.fine_radius;
    commit->settled = assembly->commit.settled;
}
