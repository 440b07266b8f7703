#include "engine/view/mirror.h"

#include "base/allocation.h"

enum {
    USUAL_HEAD_BYTES = 16
};

static bool has_surface(uint64_t etag)
{
    return etag != AIR_ETAG && etag != SOLID_ETAG;
}

static void append_bytes(Mirror *mirror, const uint8_t *bytes, size_t size)
{
    buffer_append(&mirror->ops, bytes, size);
    mirror->checksum = view_checksum_add(mirror->checksum, bytes, size);
}

static void append(Mirror *mirror, const ViewOp *op)
{
    uint8_t head[VIEW_OP_HEAD_BYTES];
    append_bytes(mirror, head, view_op_write(op, head));
    append_bytes(mirror, op->data, op->size);
}

Mirror mirror_create(void)
{
    return (Mirror){.chunks.entry_size = sizeof(MirroredChunk), .checksum = EMPTY_CHECKSUM};
}

void mirror_free(Mirror *mirror)
{
    chunk_table_free(&mirror->chunks);
    buffer_free(&mirror->ops);
}

const MirroredChunk *mirror_find_base(const Mirror *mirror, ChunkKey key, uint64_t etag)
{
    const MirroredChunk *base = chunk_table_find(&mirror->chunks, key);
    return base && base->etag != etag && has_surface(base->etag) && has_surface(etag) ? base : NULL;
}

/* Returns the shortest op that shows the contour. `stored` is NULL if the mirror lacks its key. */
static ViewOp choose_op(const MirroredChunk *stored, const LoadedContour *contour)
{
    ViewOp op = {VIEW_OP_SHOW, contour->key, .etag = contour->etag};
    if (!has_surface(contour->etag)) {
        op.kind = contour->etag == AIR_ETAG ? VIEW_OP_AIR : VIEW_OP_SOLID;
    } else if (stored ? stored->etag != contour->etag : !contour->is_listed) {
        const bool is_patch =
            stored && contour->patch && contour->patch->size < contour->whole->size;
        const LatticeBytes *bytes = is_patch ? contour->patch : contour->whole;
        op.kind = is_patch ? VIEW_OP_PATCH : VIEW_OP_PUT;
        op.check = is_patch ? (uint32_t)stored->etag : 0;
        op.data = bytes->data;
        op.size = bytes->size;
    }
    return op;
}

size_t mirror_cost(const Mirror *mirror, const LoadedContour *contour)
{
    return USUAL_HEAD_BYTES +
           choose_op(chunk_table_find(&mirror->chunks, contour->key), contour).size;
}

bool mirror_show(Mirror *mirror, const LoadedContour *contour)
{
    const MirroredChunk *stored = chunk_table_find(&mirror->chunks, contour->key);
    const ViewOp op = choose_op(stored, contour);
    const bool was_shown = stored && !stored->hidden_at;
    if (!was_shown || stored->etag != contour->etag)
        append(mirror, &op);
    mirror->hidden_count -= stored && !was_shown;
    mirror->etag_sum += (uint32_t)contour->etag - (was_shown ? (uint32_t)stored->etag : 0);

    MirroredChunk *chunk = chunk_table_get(&mirror->chunks, contour->key);
    if (chunk)
        *chunk = (MirroredChunk){contour->key, contour->etag, contour->stamp, 0};
    mirror->ops.failed |= !chunk;
    return op.size > 0;
}

static void drop(Mirror *mirror, MirroredChunk *chunk)
{
    if (!chunk->hidden_at || has_surface(chunk->etag))
        append(mirror, &(ViewOp){VIEW_OP_DROP, .key = chunk->key});
    chunk_table_remove(&mirror->chunks, chunk);
}

void mirror_hide(Mirror *mirror, ChunkKey key)
{
    MirroredChunk *chunk = chunk_table_find(&mirror->chunks, key);
    if (!chunk)
        return; /* there was no memory for it, and the ops have failed */
    mirror->etag_sum -= (uint32_t)chunk->etag;
    /* A chunk with no surface costs no more to send again than to show again. */
    if (!has_surface(chunk->etag)) {
        drop(mirror, chunk);
        return;
    }
    append(mirror, &(ViewOp){VIEW_OP_HIDE, .key = key});
    chunk->hidden_at = ++mirror->hides;
    mirror->hidden_count++;
}

bool mirror_store(Mirror *mirror, const LoadedContour *contour)
{
    if (chunk_table_find(&mirror->chunks, contour->key))
        return false;
    if (has_surface(contour->etag)) {
        const bool has_bytes = mirror_show(mirror, contour);
        mirror_hide(mirror, contour->key);
        return has_bytes;
    }
    MirroredChunk *chunk = chunk_table_get(&mirror->chunks, contour->key);
    if (chunk)
        *chunk = (MirroredChunk){contour->key, contour->etag, contour->stamp, ++mirror->hides};
    mirror->hidden_count += chunk != NULL;
    return false;
}

/* Keeps those of the last `count` hides. */
static void drop_older(Mirror *mirror, size_t count)
{
    for (size_t i = mirror->chunks.count; i-- > 0;) {
        MirroredChunk *chunk = chunk_table_at(&mirror->chunks, i);
        if (chunk->hidden_at && mirror->hides - chunk->hidden_at >= count) {
            drop(mirror, chunk);
            mirror->hidden_count--;
        }
    }
}

void mirror_commit(Mirror *mirror, ViewCommit commit, size_t keep)
{
    /* Some more than are needed go at once, so that few commits search the table. */
    if (mirror->hidden_count > keep)
        drop_older(mirror, keep - keep / 16);
    uint8_t head[VIEW_OP_HEAD_BYTES];
    const size_t size = view_op_write(&(ViewOp){VIEW_OP_COMMIT, .commit = commit}, head);
    append_bytes(mirror, head, size - sizeof(uint32_t));
    const uint32_t check = mirror->etag_sum + mirror->checksum;
    buffer_append(&mirror->ops, &check, sizeof check);
    mirror->checksum = EMPTY_CHECKSUM;
}

size_t mirror_bytes(const Mirror *mirror)
{
    return allocation_size(mirror->chunks.entries) + allocation_size(mirror->chunks.slots);
}

size_t mirror_expected_bytes(size_t chunk_count)
{
    return chunk_count * (sizeof(MirroredChunk) + 2 * sizeof(uint32_t));
}
