/* Bricks hold the results of edits. A brick covers 16×16×16 lattice points of one level.
 *
 * A level-0 brick holds samples. A coarser brick holds just enough that meshing never reads finer
 * ones: which points the edits turned from solid to air or back, and where the surface crosses the
 * edges that they changed. Whatever a brick does not record comes from the field.
 *
 * A brick is one allocation, released with free(). Once shared it is immutable, and any thread may
 * read it. */
#pragma once

#include "engine/store/checksum.h"

enum {
    BRICK_SHIFT = 4,
    BRICK_SIDE = 1 << BRICK_SHIFT,
    BRICK_POINTS = BRICK_SIDE * BRICK_SIDE * BRICK_SIDE,
    BRICK_EDGES = 3 * BRICK_POINTS,
    /* Bricks straddle chunk faces, so a chunk and its apron meet three a side and not four. */
    BRICK_OFFSET = BRICK_SIDE / 2,

    UNEDITED = INT16_MIN,
    NATURAL = 15, /* stands for whichever material the field gives */
};

/* A stored distance counts steps, and reaches about eight cells each way. A step is exactly 1/64 of
 * format 1's, so that format's distances decode to the same floats. */
#define STEPS_PER_CELL 4064.0F
#define MAX_STORED_CELLS (INT16_MAX / STEPS_PER_CELL)

typedef struct FineBrick {
    int16_t distances[BRICK_POINTS];
    uint8_t materials[BRICK_POINTS];
} FineBrick;

/* One point of a FineBrick. */
typedef struct Sample {
    int16_t distance;
    uint8_t material;
} Sample;

#define UNEDITED_SAMPLE ((Sample){UNEDITED, NATURAL})

/* A brick of NULL is unedited. */
static inline Sample fine_get(const FineBrick *brick, int point)
{
    return brick ? (Sample){brick->distances[point], brick->materials[point]} : UNEDITED_SAMPLE;
}

static inline void fine_set(FineBrick *brick, int point, Sample sample)
{
    brick->distances[point] = sample.distance;
    brick->materials[point] = sample.material;
}

static inline bool samples_equal(Sample a, Sample b)
{
    return a.distance == b.distance && a.material == b.material;
}

typedef struct EdgeRecord {
    uint16_t edge; /* 3 · the index of the edge's first point + its axis */
    uint16_t step; /* where the edge is crossed, from 1 to 511 */
    int8_t normal[2];
    uint8_t material;
    uint8_t unused;
} EdgeRecord;

/* A point is flipped if edits have given it the opposite sign to the field's. A crossed edge has a
 * record if either end is flipped, or if its crossed half has a record one level finer. A level-0
 * edge counts as having a record if either end is edited. */
typedef struct CoarseBrick {
    uint64_t flipped[BRICK_POINTS / 64];
    uint32_t record_count;
    uint32_t unused;
    EdgeRecord records[]; /* sorted by edge */
} CoarseBrick;

/* A Brick is a FineBrick at level 0, and a CoarseBrick at every other level. */
typedef void Brick;

static inline int brick_point(const int32_t at[3])
{
    const int32_t last = BRICK_SIDE - 1;
    return ((at[0] + BRICK_OFFSET) & last) | ((at[2] + BRICK_OFFSET) & last) << BRICK_SHIFT |
           ((at[1] + BRICK_OFFSET) & last) << 2 * BRICK_SHIFT;
}

/* Returns the places of the bricks that hold these points. */
static inline Extent bricks_holding(Extent points)
{
    return extent_shift(extent_grow(points, -BRICK_OFFSET, BRICK_OFFSET), BRICK_SHIFT);
}

static inline Extent brick_points(const int32_t place[3])
{
    const int32_t middle[3] = {place[0] * BRICK_SIDE, place[1] * BRICK_SIDE, place[2] * BRICK_SIDE};
    return extent_grow(extent_at(middle), BRICK_OFFSET, BRICK_OFFSET - 1);
}

/* Quantizes a distance. A negative one never rounds to zero, so solid stays solid. */
static inline int16_t distance_encode(float cells)
{
    long steps = lrintf(CLAMP(cells * STEPS_PER_CELL, -INT16_MAX, INT16_MAX));
    return (int16_t)(cells < 0 ? MIN(steps, -1) : steps);
}

static inline float distance_decode(int16_t steps)
{
    return (float)steps * (1 / STEPS_PER_CELL);
}

/* Returns the value that is meshed at a sample, given the field's. */
static inline float sample_value(Sample sample, float field_value)
{
    return sample.distance == UNEDITED ? field_value : distance_decode(sample.distance);
}

static inline bool coarse_is_flipped(const CoarseBrick *brick, int point)
{
    return brick->flipped[point / 64] >> point % 64 & 1;
}

/* Returns NULL if the edge has no record. */
const EdgeRecord *coarse_find_record(const CoarseBrick *brick, int edge);

size_t brick_size(int lod, const Brick *brick);

/* Whether a brick records nothing, so that the field alone gives the same ground. */
bool brick_is_unedited(int lod, const Brick *brick);

/* Returns a copy of the brick, or an unedited brick if given NULL. Returns NULL when out of
 * memory. */
FineBrick *fine_copy(const FineBrick *brick);

/* Compression contexts for one thread. A zeroed codec is ready to use. */
typedef struct BrickCodec {
    struct ZSTD_CCtx_s *packer;
    struct ZSTD_DCtx_s *unpacker;
} BrickCodec;

void codec_free(BrickCodec *codec);

/* Appends one Zstandard frame. Returns false when out of memory. */
bool codec_compress(BrickCodec *codec, Bytes plain, Buffer *out);

/* Unpacks one frame into `room` bytes at most. Fails with `internal` if it is damaged. */
bool codec_decompress(BrickCodec *codec, Bytes frame, void *plain, size_t room, size_t *size,
                      Error *error);

/* Appends the stored form, as docs/storage.md gives it. Returns false when out of memory. */
bool brick_encode(BrickCodec *codec, BrickVersion version, const Brick *brick, Buffer *out);

/* Returns a brick that the caller owns, or NULL if the bytes are not exactly that version's. */
Brick *brick_decode(BrickCodec *codec, StoredBrick stored, Error *error);

/* Reads and decodes a brick. The error is `expired` if the store lacks the version. */
Brick *brick_load(BrickCodec *codec, Store *store, BrickVersion version, Error *error);

/* Replaces brick_load()'s `expired` error when the brick belongs to a revision that is still
 * kept. */
void brick_explain_missing(const Store *store, Error *error);
