#include "engine/ground/brick.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum {
    COMPRESSION_LEVEL = 1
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

FineBrick *fine_copy(const FineBrick *brick)
{
    FineBrick *copy = malloc(sizeof *copy);
    if (copy && brick) {
        *copy = *brick;
    } else if (copy) {
        memset(copy->distances, UNEDITED, sizeof copy->distances);
        memset(copy->materials, NATURAL, sizeof copy->materials);
    }
    return copy;
}

void codec_free(BrickCodec *codec)
{
    ZSTD_freeCCtx(codec->packer);
    ZSTD_freeDCtx(codec->unpacker);
}

bool brick_encode(BrickCodec *codec, BrickVersion version, const Brick *brick, Buffer *out)
{
    size_t size = brick_size(version.place.lod, brick);
    size_t room = ZSTD_compressBound(size);
    codec->packer = codec->packer ? codec->packer : ZSTD_createCCtx();
    if (!codec->packer || !buffer_reserve(out, BRICK_CHECKSUM_SIZE + room))
        return false;
    uint8_t *frame = out->data + out->size + BRICK_CHECKSUM_SIZE;
    size_t packed = ZSTD_compressCCtx(codec->packer, frame, room, brick, size, COMPRESSION_LEVEL);
    if (ZSTD_isError(packed))
        return false;
    uint64_t checksum = brick_checksum(
        (StoredBrick){version, {frame - BRICK_CHECKSUM_SIZE, BRICK_CHECKSUM_SIZE + packed}});
    memcpy(frame - BRICK_CHECKSUM_SIZE, &checksum, BRICK_CHECKSUM_SIZE);
    out->size += BRICK_CHECKSUM_SIZE + packed;
    return true;
}

static Brick *refuse(BrickVersion version, ErrorCode code, const char *state, Error *error)
{
    const int32_t *at = version.place.at;
    error_set(error, code, "the stored brick (%d, %d, %d) of level %d, revision %" PRIu64 ", is %s",
              at[0], at[1], at[2], version.place.lod, version.revision, state);
    return NULL;
}

static bool is_well_formed(int lod, const Brick *brick, size_t size)
{
    if (size != brick_size(lod, brick))
        return false;
    const CoarseBrick *coarse = brick;
    for (size_t i = 0; lod > 0 && i < coarse->record_count; i++) {
        const EdgeRecord *record = &coarse->records[i];
        if (record->edge >= BRICK_EDGES || (i > 0 && record->edge <= record[-1].edge) ||
            record->step == 0 || record->step >= EDGE_STEPS)
            return false;
    }
    return true;
}

Brick *brick_decode(BrickCodec *codec, StoredBrick stored, Error *error)
{
    if (!brick_is_intact(stored))
        return refuse(stored.version, ERROR_INTERNAL, "damaged", error);
    const uint8_t *frame = (const uint8_t *)stored.bytes.data + BRICK_CHECKSUM_SIZE;
    size_t packed = stored.bytes.size - BRICK_CHECKSUM_SIZE;
    unsigned long long size = ZSTD_getFrameContentSize(frame, packed);
    if (size < sizeof(CoarseBrick) || size > sizeof(CoarseBrick) + BRICK_EDGES * sizeof(EdgeRecord))
        return refuse(stored.version, ERROR_INTERNAL, "damaged", error);

    codec->unpacker = codec->unpacker ? codec->unpacker : ZSTD_createDCtx();
    Brick *brick = codec->unpacker ? malloc(size) : NULL;
    if (!brick) {
        error_no_memory(error);
        return NULL;
    }
    if (ZSTD_decompressDCtx(codec->unpacker, brick, size, frame, packed) == size &&
        is_well_formed(stored.version.place.lod, brick, size))
        return brick;
    free(brick);
    return refuse(stored.version, ERROR_INTERNAL, "damaged", error);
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
