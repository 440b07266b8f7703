/* What src/codec.ts calls in the WebAssembly module. That file reads the structs below from the
 * module's memory, so the two must change together. Each client has an instance of its own, and so
 * its own copy of the variables. */
#include <stdlib.h>

#include "core/assembler.h"
#include "wire/digest.h"

/* Its arrays belong to the module, and last until the next call of release(). */
typedef struct ChunkRecord {
    uint64_t etag;
    ChunkKey key;
    uint32_t mask;
    uint32_t is_returning;
    uint32_t vertex_count;
    uint32_t triangle_count; /* in a commit, 0 if the viewer must drop the chunk */
    const void *arrays;      /* indices, positions, normals and materials, end to end */
    uint32_t array_bytes;
} ChunkRecord;

typedef struct CommitRecord {
    double position[3];
    double revision;
    double fine_radius;
    uint32_t settled;
    uint32_t chunk_count;
} CommitRecord;

#pragma GCC visibility push(default)
int version(void);
void *allocate(size_t size);
void deallocate(void *memory);

/* Returns NULL if the data is damaged, or there is no memory. */
const ChunkRecord *decode_chunk(const uint8_t *data, size_t size, int lod, int x, int y, int z,
                                unsigned mask);

/* Returns NULL when out of memory. */
Assembler *view_create(int width);
void view_destroy(Assembler *view);
void view_restart(Assembler *view, int width);
size_t view_list_etags(const Assembler *view, uint64_t *etags, size_t room);
LatticeResult view_take(Assembler *view, const uint8_t *data, size_t size);

/* These describe the commit that the last view_take() ended in. The first returns NULL if none. */
const CommitRecord *last_commit(void);
const ChunkRecord *last_commit_chunk(size_t index);

/* Frees the meshes of the last call. `view` is NULL after decode_chunk(). */
void release(Assembler *view);
#pragma GCC visibility pop

static Joiner *joiner;
static Mesh *decoded;
static const Assembly *assembly;

/* A client that asks for no mesh never pays for the joiner. */
static bool prepare_joiner(void)
{
    joiner = joiner ? joiner : joiner_create(SIMD_OFF);
    return joiner != NULL;
}

static const ChunkRecord *describe(const AssembledChunk *chunk)
{
    static ChunkRecord record;
    record = (ChunkRecord){.etag = chunk->etag,
                           .key = chunk->key,
                           .mask = chunk->mask,
                           .is_returning = chunk->is_returning};
    if (chunk->mesh) {
        record.vertex_count = chunk->mesh->vertex_count;
        record.triangle_count = chunk->mesh->triangle_count;
        record.arrays = chunk->mesh->indices;
        record.array_bytes = (uint32_t)mesh_array_bytes(chunk->mesh);
    }
    return &record;
}

int version(void)
{
    return LATTICE_VERSION;
}

void *allocate(size_t size)
{
    return malloc(size);
}

void deallocate(void *memory)
{
    free(memory);
}

const ChunkRecord *decode_chunk(const uint8_t *data, size_t size, int lod, int x, int y, int z,
                                unsigned mask)
{
    if (!prepare_joiner() || lattice_decode_chunk(joiner->coder, joiner->mesher, joiner->stitcher,
                                                  data, size, &decoded) != LATTICE_OK)
        return NULL;
    const ChunkKey key = {lod, {x, y, z}};
    return describe(&(AssembledChunk){
        .key = key, .mesh = decoded, .mask = mask, .etag = mesh_digest(key, mask, decoded)});
}

Assembler *view_create(int width)
{
    return prepare_joiner() ? assembler_create(joiner, mesh_digest, width) : NULL;
}

void view_destroy(Assembler *view)
{
    assembler_destroy(view);
}

void view_restart(Assembler *view, int width)
{
    assembler_restart(view, width);
}

size_t view_list_etags(const Assembler *view, uint64_t *etags, size_t room)
{
    return assembler_list_etags(view, etags, room);
}

LatticeResult view_take(Assembler *view, const uint8_t *data, size_t size)
{
    return assembler_take(view, data, size, &assembly);
}

const CommitRecord *last_commit(void)
{
    static CommitRecord record;
    if (!assembly)
        return NULL;
    const ViewCommit *commit = &assembly->commit;
    record = (CommitRecord){
        .position = {commit->position.at[0], commit->position.at[1], commit->position.at[2]},
        .revision = (double)commit->revision,
        .fine_radius = commit->fine_radius,
        .settled = commit->settled,
        .chunk_count = (uint32_t)assembly->count,
    };
    return &record;
}

const ChunkRecord *last_commit_chunk(size_t index)
{
    return describe(&assembly->chunks[index]);
}

void release(Assembler *view)
{
    if (view)
        assembler_release(view);
    free(decoded);
    decoded = NULL;
    assembly = NULL;
}
