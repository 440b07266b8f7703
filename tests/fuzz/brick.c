/* The first byte picks the level, and whether the rest is a brick or its compressed form. The
 * checksum is made to match, or nothing would get past it. */
#include "engine/ground/brick.h"

#include <xxhash.h>
#include <zstd.h>

#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static BrickCodec codec;
    static uint64_t stored[1 << 14];
    if (size < 1 || size > sizeof stored / 2)
        return 0;
    BrickVersion version = {{data[0] & 1, {0, 0, 0}}, 1};
    size_t packed = size - 1;
    if (data[0] & 2)
        memcpy(stored + 1, data + 1, packed);
    else
        packed = ZSTD_compress(stored + 1, sizeof stored - 8, data + 1, packed, 1);
    stored[0] = XXH3_64bits_withSeed(stored + 1, packed, brick_version_digest(version));
    Brick *brick = brick_decode(&codec, (StoredBrick){version, {stored, packed + 8}}, &(Error){0});
    const CoarseBrick *coarse = brick;
    for (size_t i = 0; brick && version.place.lod > 0 && i < coarse->record_count; i++)
        REQUIRE(coarse_find_record(coarse, coarse->records[i].edge) == &coarse->records[i]);
    free(brick);
    return 0;
}
