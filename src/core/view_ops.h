/* The operations that a view in the lattice format is made of, and their bytes. proto/lattice.md
 * specifies them. These functions keep no state, so any thread may call them. */
#pragma once

#include <stddef.h>

#include "core/key.h"

typedef enum ViewOpKind {
    VIEW_OP_PUT = 1, /* store this primary, in place of any with its key, and show it */
    VIEW_OP_PATCH,   /* change the stored one, and show it */
    VIEW_OP_SHOW,
    VIEW_OP_HIDE, /* but keep it */
    VIEW_OP_DROP,
    VIEW_OP_COMMIT,

    /* Store and show a primary that has no surface. A finer neighbour's surface may still reach its
     * face, and then it has transition cells. */
    VIEW_OP_AIR,
    VIEW_OP_SOLID,
} ViewOpKind;

/* The etags of such primaries. */
enum {
    AIR_ETAG = 1,
    SOLID_ETAG = 2,
};

typedef struct ViewCommit {
    Vec3 position; /* in metres */
    uint64_t revision;
    double fine_radius; /* in metres: all ground this near is at level 0 */
    bool settled;       /* nothing more is coming for that position and revision */
} ViewCommit;

typedef struct ViewOp {
    ViewOpKind kind;
    ChunkKey key;

    /* For a patch, the low bits of its base's etag. For a commit, the sum of those of all the
     * chunks that are shown, plus the checksum of the bytes since the last commit. With these a
     * client notices damage, and that it holds something else than the daemon believes. */
    uint32_t check;

    uint64_t etag;       /* after a put or a patch */
    const uint8_t *data; /* borrowed */
    size_t size;

    ViewCommit commit;
} ViewOp;

enum {
    VIEW_OP_HEAD_BYTES = 64
};

/* The checksum is FNV-1a. A commit's `check` is its last bytes, and is left out. */
#define EMPTY_CHECKSUM 0x811c9dc5U

static inline uint32_t view_checksum_add(uint32_t checksum, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        checksum = (checksum ^ bytes[i]) * 0x01000193U;
    return checksum;
}

/* Writes all of an op but its data, which the caller appends. Returns the size. */
size_t view_op_write(const ViewOp *op, uint8_t head[VIEW_OP_HEAD_BYTES]);

/* Reads the op at `*at`, and moves that past it. Returns false if it is damaged. */
bool view_op_read(const uint8_t **at, const uint8_t *end, ViewOp *op);
