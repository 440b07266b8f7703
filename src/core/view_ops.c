#include "core/view_ops.h"

#include <string.h>

#include "core/compiler.h"

static uint8_t *write_bytes(uint8_t *out, const void *bytes, size_t size)
{
    memcpy(out, bytes, size);
    return out + size;
}

static uint8_t *write_varint(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out = (uint8_t)value;
    return out + 1;
}

static bool has_data(ViewOpKind kind)
{
    return kind == VIEW_OP_PUT || kind == VIEW_OP_PATCH;
}

static bool has_check(ViewOpKind kind)
{
    return kind == VIEW_OP_PATCH || kind == VIEW_OP_COMMIT;
}

size_t view_op_write(const ViewOp *op, uint8_t head[VIEW_OP_HEAD_BYTES])
{
    uint8_t *out = head;
    if (op->kind == VIEW_OP_COMMIT) {
        *out++ = (uint8_t)(op->kind << 4 | op->commit.settled);
        out = write_varint(out, op->commit.revision);
        out = write_bytes(out, op->commit.position.at, sizeof op->commit.position.at);
        out = write_bytes(out, &op->commit.fine_radius, sizeof op->commit.fine_radius);
    } else {
        *out++ = (uint8_t)(op->kind << 4 | (unsigned)op->key.lod);
        for (int axis = 0; axis < 3; axis++) {
            const int64_t at = op->key.at[axis];
            out = write_varint(out, (uint64_t)(at < 0 ? -2 * at - 1 : 2 * at));
        }
    }
    if (has_check(op->kind))
        out = write_bytes(out, &op->check, sizeof op->check);
    if (has_data(op->kind))
        out = write_varint(write_bytes(out, &op->etag, sizeof op->etag), op->size);
    return (size_t)(out - head);
}

static bool read_bytes(const uint8_t **at, const uint8_t *end, void *bytes, size_t size)
{
    if ((size_t)(end - *at) < size)
        return false;
    memcpy(bytes, *at, size);
    *at += size;
    return true;
}

static bool read_varint(const uint8_t **at, const uint8_t *end, uint64_t *value)
{
    *value = 0;
    for (int shift = 0; shift < 64 && *at < end; shift += 7) {
        const uint8_t byte = *(*at)++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static bool read_key(const uint8_t **at, const uint8_t *end, int lod, ChunkKey *key)
{
    key->lod = lod;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t folded;
        if (lod > MAX_LOD || !read_varint(at, end, &folded) ||
            folded >= 2 * (uint64_t)key_limit(lod))
            return false;
        key->at[axis] = folded % 2 ? -(int32_t)(folded / 2) - 1 : (int32_t)(folded / 2);
    }
    return true;
}

static bool read_commit(const uint8_t **at, const uint8_t *end, int flags, ViewCommit *commit)
{
    commit->settled = flags;
    return flags <= 1 && read_varint(at, end, &commit->revision) &&
           read_bytes(at, end, commit->position.at, sizeof commit->position.at) &&
           read_bytes(at, end, &commit->fine_radius, sizeof commit->fine_radius);
}

bool view_op_read(const uint8_t **at, const uint8_t *end, ViewOp *op)
{
    uint8_t first;
    if (!read_bytes(at, end, &first, 1) || first >> 4 < VIEW_OP_PUT || first >> 4 > VIEW_OP_SOLID)
        return false;
    *op = (ViewOp){.kind = (ViewOpKind)(first >> 4)};
    if (!(op->kind == VIEW_OP_COMMIT ? read_commit(at, end, first & 15, &op->commit)
                                     : read_key(at, end, first & 15, &op->key)) ||
        (has_check(op->kind) && !read_bytes(at, end, &op->check, sizeof op->check)))
        return false;
    if (!has_data(op->kind))
        return true;
    uint64_t size;
    if (!read_bytes(at, end, &op->etag, sizeof op->etag) || !read_varint(at, end, &size) ||
        size == 0 || size > (uint64_t)(end - *at))
        return false;
    op->data = *at;
    op->size = (size_t)size;
    *at += size;
    return true;
}
