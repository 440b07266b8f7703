/* What edits leave behind: bricks of 16×16×16 lattice points, at every level.
 *
 * A level-0 brick holds samples. A coarser one holds what meshing needs so that it never reads the
 * finer ones: which points the edits turned from solid to air or back, and where the surface
 * crosses the edges that they changed. Whatever a brick does not mention is the field's.
 *
 * A brick is one allocation, released with free(). Once shared it is immutable, for any thread. */
#pragma once

#include "engine/store/checksum.h"

enum {
    BRICK_SHIFT = 4,
    BRICK_SIDE = 1 << BRICK_SHIFT,
    BRICK_POINTS = BRICK_SIDE * BRICK_SIDE * BRICK_SIDE,
    BRICK_EDGES = 3 * BRICK_POINTS,
    /* Bricks straddle chunk faces, so a chunk and its apron meet three a side and not four. */
    BRICK_OFFSET = BRICK_SIDE / 2,

    UNEDITED = INT8_MIN,
    NATURAL = 15, /* in place of a material: the field's own */
};

/* Stored distances reach two cells each way. */
#define STEPS_A_CELL 63.5F
#define BAND_CELLS (INT8_MAX / STEPS_A_CELL)

typedef struct FineBrick {
    int8_t distances[BRICK_POINTS];
    uint8_t materials[BRICK_POINTS];
} FineBrick;

typedef struct EdgeRecord {
    uint16_t edge; /* its first point's index · 3 + its axis */
    uint16_t step; /* 1 to 511 */
    int8_t normal[2];
    uint8_t material;
    uint8_t unused;
} EdgeRecord;

/* An edge whose ends differ has a record if either end is flipped, or if the half of it that is
 * crossed has one a level down. At level 0, "has one" means that either end is edited. */
typedef struct CoarseBrick {
    uint64_t flipped[BRICK_POINTS / 64];
    uint32_t record_count;
    uint32_t unused;
    EdgeRecord records[]; /* by edge */
} CoarseBrick;

/* The level tells which it is. */
typedef void Brick;

static inline int brick_point(const int32_t at[3])
{
    const int32_t last = BRICK_SIDE - 1;
    return ((at[0] + BRICK_OFFSET) & last) | ((at[2] + BRICK_OFFSET) & last) << BRICK_SHIFT |
           ((at[1] + BRICK_OFFSET) & last) << 2 * BRICK_SHIFT;
}

/* The places of the bricks that hold these points. */
static inline Extent bricks_holding(Extent points)
{
    return extent_shift(extent_grow(points, -BRICK_OFFSET, BRICK_OFFSET), BRICK_SHIFT);
}

static inline Extent brick_points(const int32_t place[3])
{
    const int32_t middle[3] = {place[0] * BRICK_SIDE, place[1] * BRICK_SIDE, place[2] * BRICK_SIDE};
    return extent_grow(extent_at(middle), BRICK_OFFSET, BRICK_OFFSET - 1);
}

/* Keeps the sign. */
static inline int8_t distance_encode(float cells)
{
    long steps = lrintf(CLAMP(cells, -BAND_CELLS, BAND_CELLS) * STEPS_A_CELL);
    return (int8_t)(cells < 0 ? MIN(steps, -1) : steps);
}

static inline float distance_decode(int8_t steps)
{
    return (float)steps * (1 / STEPS_A_CELL);
}

static inline bool coarse_is_flipped(const CoarseBrick *brick, int point)
{
    return brick->flipped[point / 64] >> point % 64 & 1;
}

/* NULL if it has none. */
const EdgeRecord *coarse_find_record(const CoarseBrick *brick, int edge);

size_t brick_size(int lod, const Brick *brick);

/* A copy, or for NULL a brick with no edits. NULL when out of memory. */
FineBrick *fine_copy(const FineBrick *brick);

/* Compression contexts, for one thread. All zeros is ready. */
typedef struct BrickCodec {
    struct ZSTD_CCtx_s *packer;
    struct ZSTD_DCtx_s *unpacker;
} BrickCodec;

void codec_free(BrickCodec *codec);

/* Appends the stored form. False when out of memory. */
bool brick_encode(BrickCodec *codec, BrickVersion version, const Brick *brick, Buffer *out);

/* NULL if the bytes are not exactly those of that version. */
Brick *brick_decode(BrickCodec *codec, StoredBrick stored, Error *error);

/* Reads and decodes. A version that the store lacks is `expired`. */
Brick *brick_load(BrickCodec *codec, Store *store, BrickVersion version, Error *error);

/* Amends that error, for a brick of a revision that is still kept. */
void brick_should_exist(const Store *store, Error *error);
