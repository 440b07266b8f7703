#include "engine/ground/brick.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "core/compiler.h"

enum {
    COMPRESSION_LEVEL = 1,

    /* This byte comes before the frame of a level-0 brick. Format 1 has the frame alone, which
     * starts otherwise. */
    SPARSE_LAYOUT = 2,
    MASK_BYTES = BRICK_POINTS / 8,
    MAX_SPARSE_BYTES = 2 * MASK_BYTES + 3 * BRICK_POINTS,
    FORMAT_1_STEP = 64, /* in today's steps */
};

_Static_assert(sizeof(EdgeRecord) == 8 && sizeof(CoarseBrick) == 520 && sizeof(BrickVersion) == 24,
               "these are stored as they lie in memory");

const EdgeRecord *coarse_find_record(const CoarseBrick *brick, int edge)
{
    size_t low = 0;
    size_t high = brick->record_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (brick->records[middle].edge < edge)
            low = middle + 1;
        else
            high = middle;
    }
    return low < brick->record_count && brick->records[low].edge == edge ? &brick->records[low]
                                                                         : NULL;
}

size_t brick_size(int lod, const Brick *brick)
{
    if (lod == 0)
        return sizeof(FineBrick);
    return sizeof(CoarseBrick) + ((const CoarseBrick *)brick)->record_count * sizeof(EdgeRecord);
}

static void make_unedited(FineBrick *brick)
{
    for (int point = 0; point < BRICK_POINTS; point++)
        brick->distances[point] = UNEDITED;
    memset(brick->materials, NATURAL, sizeof brick->materials);
}

FineBrick *fine_copy(const FineBrick *brick)
{
    FineBrick *copy = malloc(sizeof *copy);
    if (copy && brick)
        *copy = *brick;
    else if (copy)
        make_unedited(copy);
    return copy;
}

bool brick_is_unedited(int lod, const Brick *brick)
{
    static const CoarseBrick unedited;
    if (lod > 0)
        return memcmp(brick, &unedited, sizeof unedited) == 0;
    const FineBrick *fine = brick;
    int differences = 0;
    for (int layer = 0; layer < BRICK_POINTS && !differences; layer += BRICK_SIDE * BRICK_SIDE) {
        for (int point = layer; point < layer + BRICK_SIDE * BRICK_SIDE; point++)
            differences |=
                (fine->distances[point] != UNEDITED) | (fine->materials[point] != NATURAL);
    }
    return !differences;
}

void codec_free(BrickCodec *codec)
{
    ZSTD_freeCCtx(codec->packer);
    ZSTD_freeDCtx(codec->unpacker);
}

bool codec_compress(BrickCodec *codec, Bytes plain, Buffer *out)
{
    const size_t room = ZSTD_compressBound(plain.size);
    codec->packer = codec->packer ? codec->packer : ZSTD_createCCtx();
    if (!codec->packer || !buffer_reserve(out, room))
        return false;
    const size_t size = ZSTD_compressCCtx(codec->packer, out->data + out->size, room, plain.data,
                                          plain.size, COMPRESSION_LEVEL);
    out->size += ZSTD_isError(size) ? 0 : size;
    return !ZSTD_isError(size);
}

bool codec_decompress(BrickCodec *codec, Bytes frame, void *plain, size_t room, size_t *size,
                      Error *error)
{
    codec->unpacker = codec->unpacker ? codec->unpacker : ZSTD_createDCtx();
    if (!codec->unpacker)
        return error_no_memory(error);
    *size = ZSTD_decompressDCtx(codec->unpacker, plain, room, frame.data, frame.size);
    return !ZSTD_isError(*size) || FAIL(error, ERROR_INTERNAL, "%s", ZSTD_getErrorName(*size));
}

/* Packs flags, each 0 or 1, into a mask, and lists the points that are set. Returns how many are.
 */
static size_t write_mask(const uint8_t flags[BRICK_POINTS], uint8_t *mask, uint16_t *points)
{
    size_t count = 0;
    for (size_t i = 0; i < MASK_BYTES; i++) {
        uint64_t eight;
        memcpy(&eight, flags + 8 * i, sizeof eight);
        mask[i] = (uint8_t)(eight * 0x0102040810204080 >> 56); /* gathers each byte's low bit */
    }
    for (int first = 0; first < BRICK_POINTS; first += 64) {
        uint64_t bits;
        for (memcpy(&bits, mask + first / 8, sizeof bits); bits; bits &= bits - 1)
            points[count++] = (uint16_t)(first + lowest_bit64(bits));
    }
    return count;
}

/* Most of a brick is unedited, so masks say which points are listed. The distances' high bytes vary
 * slowly, and compress better apart from the low ones. Returns the size. */
static size_t write_sparse(const FineBrick *brick, uint8_t out[MAX_SPARSE_BYTES])
{
    uint8_t flags[BRICK_POINTS];
    uint16_t points[BRICK_POINTS];
    uint8_t *next = out + 2 * (size_t)MASK_BYTES;

    for (int point = 0; point < BRICK_POINTS; point++)
        flags[point] = brick->distances[point] != UNEDITED;
    size_t count = write_mask(flags, out, points);
    for (size_t i = 0; i < count; i++) {
        const uint16_t distance = (uint16_t)brick->distances[points[i]];
        next[i] = (uint8_t)(distance >> 8);
        next[count + i] = (uint8_t)distance;
    }
    next += 2 * count;

    for (int point = 0; point < BRICK_POINTS; point++)
        flags[point] = brick->materials[point] != NATURAL;
    count = write_mask(flags, out + MASK_BYTES, points);
    for (size_t i = 0; i < count; i++)
        *next++ = brick->materials[points[i]];
    return (size_t)(next - out);
}

static size_t count_in_mask(const uint8_t *mask)
{
    size_t count = 0;
    for (int i = 0; i < MASK_BYTES; i += 4) {
        uint32_t bits;
        memcpy(&bits, mask + i, sizeof bits);
        count += (size_t)count_bits32(bits);
    }
    return count;
}

static bool read_sparse(const uint8_t *data, size_t size, FineBrick *brick)
{
    if (size < 2 * (size_t)MASK_BYTES)
        return false;
    const size_t distance_count = count_in_mask(data);
    if (size != 2 * (MASK_BYTES + distance_count) + count_in_mask(data + MASK_BYTES))
        return false;
    const uint8_t *high = data + 2 * (size_t)MASK_BYTES;
    const uint8_t *low = high + distance_count;
    const uint8_t *materials = low + distance_count;
    make_unedited(brick);
    for (int first = 0; first < BRICK_POINTS; first += 64) {
        uint64_t bits;
        for (memcpy(&bits, data + first / 8, sizeof bits); bits; bits &= bits - 1)
            brick->distances[first + lowest_bit64(bits)] = (int16_t)(*high++ << 8 | *low++);
        for (memcpy(&bits, data + MASK_BYTES + first / 8, sizeof bits); bits; bits &= bits - 1)
            brick->materials[first + lowest_bit64(bits)] = *materials++;
    }
    return true;
}

static bool read_format_1(const uint8_t *data, size_t size, FineBrick *brick)
{
    if (size != 2 * (size_t)BRICK_POINTS)
        return false;
    for (int point = 0; point < BRICK_POINTS; point++) {
        const int8_t steps = (int8_t)data[point];
        brick->distances[point] = (int16_t)(steps == INT8_MIN ? UNEDITED : steps * FORMAT_1_STEP);
    }
    memcpy(brick->materials, data + BRICK_POINTS, BRICK_POINTS);
    return true;
}

bool brick_encode(BrickCodec *codec, BrickVersion version, const Brick *brick, Buffer *out)
{
    const size_t start = out->size;
    uint8_t sparse[MAX_SPARSE_BYTES];
    Bytes plain = {brick, brick_size(version.place.lod, brick)};
    buffer_append(out, &(uint64_t){0}, BRICK_CHECKSUM_SIZE);
    if (version.place.lod == 0) {
        plain = (Bytes){sparse, write_sparse(brick, sparse)};
        buffer_append(out, &(uint8_t){SPARSE_LAYOUT}, 1);
    }
    if (!codec_compress(codec, plain, out))
        return false;
    uint8_t *stored = out->data + start;
    const uint64_t checksum = brick_checksum((StoredBrick){version, {stored, out->size - start}});
    memcpy(stored, &checksum, BRICK_CHECKSUM_SIZE);
    return true;
}

static Brick *refuse(BrickVersion version, ErrorCode code, const char *state, Error *error)
{
    const int32_t *at = version.place.at;
    error_set(error, code, "the stored brick (%d, %d, %d) of level %d, revision %" PRIu64 ", is %s",
              at[0], at[1], at[2], version.place.lod, version.revision, state);
    return NULL;
}

static bool is_well_formed(const CoarseBrick *brick, size_t size)
{
    if (size != brick_size(1, brick))
        return false;
    for (size_t i = 0; i < brick->record_count; i++) {
        const EdgeRecord *record = &brick->records[i];
        if (record->edge >= BRICK_EDGES || (i > 0 && record->edge <= record[-1].edge) ||
            record->step == 0 || record->step >= EDGE_STEPS)
            return false;
    }
    return true;
}

static Brick *decode_fine(BrickCodec *codec, const uint8_t *data, size_t size, Error *error)
{
    const bool is_sparse = data[0] == SPARSE_LAYOUT;
    uint8_t plain[MAX_SPARSE_BYTES];
    FineBrick *brick = malloc(sizeof *brick);
    if ((brick || error_no_memory(error)) &&
        codec_decompress(codec, (Bytes){data + is_sparse, size - is_sparse}, plain, sizeof plain,
                         &size, error) &&
        (is_sparse ? read_sparse : read_format_1)(plain, size, brick))
        return brick;
    free(brick);
    return NULL;
}

static Brick *decode_coarse(BrickCodec *codec, const uint8_t *data, size_t size, Error *error)
{
    const unsigned long long room = ZSTD_getFrameContentSize(data, size);
    if (room < sizeof(CoarseBrick) || room > sizeof(CoarseBrick) + BRICK_EDGES * sizeof(EdgeRecord))
        return NULL;
    CoarseBrick *brick = malloc(room);
    if ((brick || error_no_memory(error)) &&
        codec_decompress(codec, (Bytes){data, size}, brick, room, &size, error) && size == room &&
        is_well_formed(brick, size))
        return brick;
    free(brick);
    return NULL;
}

Brick *brick_decode(BrickCodec *codec, StoredBrick stored, Error *error)
{
    if (!brick_is_intact(stored))
        return refuse(stored.version, ERROR_INTERNAL, "damaged", error);
    const uint8_t *data = (const uint8_t *)stored.bytes.data + BRICK_CHECKSUM_SIZE;
    Error cause = {ERROR_INTERNAL, ""};
    Brick *brick = (stored.version.place.lod == 0 ? decode_fine : decode_coarse)(
        codec, data, stored.bytes.size - BRICK_CHECKSUM_SIZE, &cause);
    if (!brick && cause.code == ERROR_INTERNAL)
        return refuse(stored.version, ERROR_INTERNAL, "damaged", error);
    if (!brick)
        *error = cause;
    return brick;
}

typedef struct Loader {
    BrickCodec *codec;
    Error *error;
    bool found;
    Brick *brick;
} Loader;

static bool decode_found(void *context, StoredBrick stored)
{
    Loader *loader = context;
    loader->found = true;
    loader->brick = brick_decode(loader->codec, stored, loader->error);
    return true;
}

Brick *brick_load(BrickCodec *codec, Store *store, BrickVersion version, Error *error)
{
    Loader loader = {.codec = codec, .error = error};
    if (store_read_brick(store, version, decode_found, &loader, error) && !loader.found)
        return refuse(version, ERROR_EXPIRED, "missing", error);
    return loader.brick;
}

void brick_explain_missing(const Store *store, Error *error)
{
    /* In a shared store, another daemon may have replaced the brick long ago and deleted it. */
    bool is_shared = store_is_shared(store);
    error->code = is_shared ? ERROR_UNAVAILABLE : ERROR_INTERNAL;
    error_prefix(error, is_shared ? "this daemon is behind, or the store is damaged: "
                                  : "the store is damaged: ");
}
