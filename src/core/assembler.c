/* Ops only change what is stored. Meshes are made at a commit, and none is handed over unless all
 * could be made. */
#include "core/assembler.h"

#include <stdlib.h>
#include <string.h>

#include "core/chunk_table.h"

/* A chunk that is stored, or that the viewer has. A stored one has its bytes, its contour or both:
 * it is decoded while it is shown, and a patch leaves it with no bytes. A uniform one needs
 * neither. */
typedef struct Chunk {
    ChunkKey key;
    uint64_t etag;
    uint8_t *bytes;
    size_t size;
    StoredContour *contour;
    bool is_uniform;
    bool is_shown;
    bool was_shown;  /* at the last commit */
    bool is_named;   /* by an op, since the daemon last began from nothing */
    bool is_changed; /* since the last commit, in a way that a mesh may show */
    bool needs_mesh;

    bool is_with_viewer;
    bool has_mesh_etag;
    uint64_t mesh_etag; /* of the last mesh that the viewer was given */
} Chunk;

struct Assembler {
    Joiner *joiner;
    MeshDigest *digest;
    int width;
    ChunkTable chunks;
    uint32_t checksum; /* of the ops since the last commit */
    Assembly assembly;
};

static Chunk *chunk_at(const Assembler *assembler, size_t index)
{
    return chunk_table_at(&assembler->chunks, index);
}

static bool is_stored(const Chunk *chunk)
{
    return chunk && (chunk->bytes || chunk->contour || chunk->is_uniform);
}

static void set_shown(Chunk *chunk, bool is_shown)
{
    chunk->is_changed |= chunk->is_shown != is_shown;
    chunk->is_shown = is_shown;
}

static void store(Chunk *chunk, uint8_t *bytes, size_t size, StoredContour *contour)
{
    free(chunk->bytes);
    free(chunk->contour);
    chunk->bytes = bytes;
    chunk->size = size;
    chunk->contour = contour;
    chunk->is_uniform = false;
    chunk->is_changed |= chunk->is_shown;
}

static void drop(Chunk *chunk)
{
    set_shown(chunk, false);
    store(chunk, NULL, 0, NULL);
}

static void drop_all(Assembler *assembler)
{
    for (size_t i = 0; i < assembler->chunks.count; i++)
        drop(chunk_at(assembler, i));
}

Assembler *assembler_create(Joiner *joiner, MeshDigest *digest, int width)
{
    Assembler *assembler = malloc(sizeof *assembler);
    if (assembler)
        *assembler = (Assembler){joiner, digest, width, .chunks.entry_size = sizeof(Chunk),
                                 .checksum = EMPTY_CHECKSUM};
    return assembler;
}

void assembler_release(Assembler *assembler)
{
    for (size_t i = 0; i < assembler->assembly.count; i++)
        free(assembler->assembly.chunks[i].mesh);
    free(assembler->assembly.chunks);
    assembler->assembly.chunks = NULL;
    assembler->assembly.count = 0;
}

void assembler_destroy(Assembler *assembler)
{
    if (!assembler)
        return;
    assembler_release(assembler);
    drop_all(assembler);
    chunk_table_free(&assembler->chunks);
    free(assembler);
}

void assembler_restart(Assembler *assembler, int width)
{
    assembler->width = width;
    assembler->checksum = EMPTY_CHECKSUM;
    for (size_t i = 0; i < assembler->chunks.count; i++) {
        set_shown(chunk_at(assembler, i), false);
        chunk_at(assembler, i)->is_named = false;
    }
}

size_t assembler_list_etags(const Assembler *assembler, uint64_t *etags, size_t room)
{
    size_t count = 0;
    for (size_t i = 0; i < assembler->chunks.count; i++) {
        const Chunk *chunk = chunk_at(assembler, i);
        const bool is_listed = is_stored(chunk) && !chunk->is_uniform;
        if (is_listed && count < room)
            etags[count] = chunk->etag;
        count += is_listed;
    }
    return count;
}

/* Ops. */

static Contour scratch_of(const Assembler *assembler)
{
    Mesher *mesher = assembler->joiner->mesher;
    return (Contour){&mesher->signs, &mesher->crossings};
}

static LatticeResult decode(Assembler *assembler, Chunk *chunk)
{
    if (!chunk->bytes || chunk->contour)
        return LATTICE_OK;
    const Contour scratch = scratch_of(assembler);
    if (!lattice_decode(assembler->joiner->coder, chunk->bytes, chunk->size, scratch) ||
        scratch.crossings->count == 0)
        return LATTICE_DAMAGED;
    chunk->contour = contour_store(scratch);
    return chunk->contour ? LATTICE_OK : LATTICE_NO_MEMORY;
}

static LatticeResult put(Assembler *assembler, const ViewOp *op)
{
    Chunk *chunk = chunk_table_get(&assembler->chunks, op->key);
    uint8_t *bytes = chunk ? malloc(op->size) : NULL;
    if (!bytes)
        return LATTICE_NO_MEMORY;
    store(chunk, memcpy(bytes, op->data, op->size), op->size, NULL);
    set_shown(chunk, true);
    chunk->etag = op->etag;
    chunk->is_named = true;
    return LATTICE_OK;
}

static LatticeResult put_uniform(Assembler *assembler, const ViewOp *op)
{
    Chunk *chunk = chunk_table_get(&assembler->chunks, op->key);
    if (!chunk)
        return LATTICE_NO_MEMORY;
    store(chunk, NULL, 0, NULL);
    set_shown(chunk, true);
    chunk->etag = op->kind == VIEW_OP_AIR ? AIR_ETAG : SOLID_ETAG;
    chunk->is_uniform = chunk->is_named = true;
    return LATTICE_OK;
}

static LatticeResult patch(Assembler *assembler, Chunk *chunk, const ViewOp *op)
{
    const bool has_base = !chunk->is_uniform && (uint32_t)chunk->etag == op->check;
    const LatticeResult result = has_base ? decode(assembler, chunk) : LATTICE_DAMAGED;
    if (result != LATTICE_OK)
        return result;
    const Contour before = {&chunk->contour->signs, &chunk->contour->crossings};
    const Contour after = scratch_of(assembler);
    if (!lattice_decode_patch(assembler->joiner->coder, op->data, op->size, before, after) ||
        after.crossings->count == 0)
        return LATTICE_DAMAGED;
    store(chunk, NULL, 0, contour_store(after));
    set_shown(chunk, true);
    chunk->etag = op->etag;
    return chunk->contour ? LATTICE_OK : LATTICE_NO_MEMORY;
}

static LatticeResult apply(Assembler *assembler, const ViewOp *op)
{
    if (op->kind == VIEW_OP_PUT)
        return put(assembler, op);
    if (op->kind == VIEW_OP_AIR || op->kind == VIEW_OP_SOLID)
        return put_uniform(assembler, op);
    Chunk *chunk = chunk_table_find(&assembler->chunks, op->key);
    if (!is_stored(chunk))
        return LATTICE_DAMAGED;
    chunk->is_named = true;
    if (op->kind == VIEW_OP_PATCH)
        return patch(assembler, chunk, op);
    if (op->kind == VIEW_OP_DROP)
        drop(chunk);
    else
        set_shown(chunk, op->kind == VIEW_OP_SHOW);
    return LATTICE_OK;
}

/* Commits. */

static Chunk *find_shown(const Assembler *assembler, ChunkKey key)
{
    Chunk *chunk = chunk_table_find(&assembler->chunks, key);
    return chunk && chunk->is_shown ? chunk : NULL;
}

/* Three of a chunk's faces lie in those of its parent, and may have a coarser chunk across them. */
static void mark_coarser_neighbours(const Assembler *assembler, ChunkKey key)
{
    ChunkKey parent = {key.lod + 1, {0}};
    for (int axis = 0; axis < 3; axis++)
        parent.at[axis] = (key.at[axis] - (key.at[axis] & 1)) / 2;
    for (int axis = 0; axis < 3; axis++) {
        Chunk *coarser =
            find_shown(assembler, key_neighbour(parent, 2 * axis + (key.at[axis] & 1)));
        if (coarser)
            coarser->needs_mesh = true;
    }
}

/* Decodes what is newly shown, and marks the meshes that may change. */
static LatticeResult prepare(Assembler *assembler)
{
    for (size_t i = 0; i < assembler->chunks.count; i++) {
        Chunk *chunk = chunk_at(assembler, i);
        if (!chunk->is_changed || !(chunk->is_shown || chunk->was_shown))
            continue;
        chunk->needs_mesh = true;
        mark_coarser_neighbours(assembler, chunk->key);
        const LatticeResult result = chunk->is_shown ? decode(assembler, chunk) : LATTICE_OK;
        if (result != LATTICE_OK)
            return result;
    }
    return LATTICE_OK;
}

/* It leaves the mesh NULL if there are no triangles. */
static LatticeResult make_mesh(Assembler *assembler, const Chunk *chunk, AssembledChunk *made)
{
    FinerNeighbours finer = {0};
    for (int face = 0; face < FACE_COUNT && chunk->key.lod > 0; face++) {
        for (int quarter = 0; quarter < FACE_QUARTERS; quarter++) {
            const Chunk *beside =
                find_shown(assembler, finer_neighbour_key(chunk->key, face, quarter));
            finer.at[face][quarter] = beside ? beside->contour : NULL;
        }
    }
    made->mask = finer_neighbours_mask(&finer);
    if (chunk->is_uniform && made->mask == 0)
        return LATTICE_OK;
    Joiner *joiner = assembler->joiner;
    const StoredContour *own =
        chunk->is_uniform ? &joiner->uniform[chunk->etag == SOLID_ETAG] : chunk->contour;
    const LatticeResult result = joiner_mesh(joiner, own, &finer, assembler->width, &made->mesh);
    if (result != LATTICE_OK || made->mesh->triangle_count == 0) {
        free(made->mesh);
        made->mesh = NULL;
        return result;
    }
    made->etag = assembler->digest(chunk->key, made->mask, made->mesh);
    made->is_returning = chunk->has_mesh_etag && made->etag == chunk->mesh_etag;
    return LATTICE_OK;
}

static LatticeResult list_changes(Assembler *assembler)
{
    size_t most = 0;
    for (size_t i = 0; i < assembler->chunks.count; i++)
        most += chunk_at(assembler, i)->needs_mesh;
    Assembly *assembly = &assembler->assembly;
    if (most > 0 && !(assembly->chunks = malloc(most * sizeof *assembly->chunks)))
        return LATTICE_NO_MEMORY;
    for (size_t i = 0; i < assembler->chunks.count && most > 0; i++) {
        const Chunk *chunk = chunk_at(assembler, i);
        if (!chunk->needs_mesh)
            continue;
        AssembledChunk made = {.key = chunk->key};
        const LatticeResult result =
            chunk->is_shown ? make_mesh(assembler, chunk, &made) : LATTICE_OK;
        if (result != LATTICE_OK)
            return result;
        if (made.mesh ? !(chunk->is_with_viewer && made.is_returning) : chunk->is_with_viewer)
            assembly->chunks[assembly->count++] = made;
        else
            free(made.mesh);
    }
    return LATTICE_OK;
}

static void publish(Assembler *assembler)
{
    const Assembly *assembly = &assembler->assembly;
    for (const AssembledChunk *made = assembly->chunks;
         made && made < assembly->chunks + assembly->count; made++) {
        Chunk *chunk = chunk_table_find(&assembler->chunks, made->key);
        chunk->is_with_viewer = made->mesh != NULL;
        chunk->has_mesh_etag = true;
        chunk->mesh_etag = made->mesh ? made->etag : chunk->mesh_etag;
    }
    for (size_t i = assembler->chunks.count; i-- > 0;) {
        Chunk *chunk = chunk_at(assembler, i);
        chunk->is_changed = chunk->needs_mesh = false;
        chunk->was_shown = chunk->is_shown;
        if (!chunk->is_shown && chunk->bytes) {
            free(chunk->contour);
            chunk->contour = NULL;
        }
        if (!chunk->is_named)
            drop(chunk);
        if (!is_stored(chunk))
            chunk_table_remove(&assembler->chunks, chunk);
    }
}

static uint32_t expected_check(const Assembler *assembler)
{
    uint32_t check = assembler->checksum;
    for (size_t i = 0; i < assembler->chunks.count; i++)
        check += chunk_at(assembler, i)->is_shown ? (uint32_t)chunk_at(assembler, i)->etag : 0;
    return check;
}

/* The check comes after the meshes, so that a fuzzer which cannot pass it still reaches them. */
static LatticeResult commit(Assembler *assembler, const ViewOp *op, const Assembly **assembly)
{
    assembler->assembly.commit = op->commit;
    LatticeResult result = assembly ? prepare(assembler) : LATTICE_OK;
    if (result == LATTICE_OK && assembly)
        result = list_changes(assembler);
    if (result == LATTICE_OK && op->check != expected_check(assembler))
        result = LATTICE_DAMAGED;
    assembler->checksum = EMPTY_CHECKSUM;
    if (result == LATTICE_OK && assembly) {
        publish(assembler);
        *assembly = &assembler->assembly;
    }
    return result;
}

LatticeResult assembler_take(Assembler *assembler, const uint8_t *data, size_t size,
                             const Assembly **assembly)
{
    assembler_release(assembler);
    if (assembly)
        *assembly = NULL;
    LatticeResult result = LATTICE_OK;
    for (const uint8_t *at = data; size > 0 && at < data + size && result == LATTICE_OK;) {
        const uint8_t *start = at;
        ViewOp op;
        if (!view_op_read(&at, data + size, &op) ||
            (op.kind == VIEW_OP_COMMIT && at < data + size)) {
            result = LATTICE_DAMAGED;
            break;
        }
        const bool is_commit = op.kind == VIEW_OP_COMMIT;
        const size_t summed = (size_t)(at - start) - (is_commit ? sizeof op.check : 0);
        assembler->checksum = view_checksum_add(assembler->checksum, start, summed);
        result = is_commit ? commit(assembler, &op, assembly) : apply(assembler, &op);
    }
    if (result != LATTICE_OK) {
        assembler_release(assembler);
        drop_all(assembler);
    }
    return result;
}
