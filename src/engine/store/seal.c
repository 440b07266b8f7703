#include "engine/store/seal.h"

#include <inttypes.h>
#include <xxhash.h>

uint64_t brick_version_digest(BrickVersion version)
{
    return XXH3_64bits(&version, sizeof version);
}

uint64_t brick_seal(StoredBrick brick)
{
    return XXH3_64bits_withSeed((const uint8_t *)brick.bytes.data + SEAL_SIZE,
                                brick.bytes.size - SEAL_SIZE, brick_version_digest(brick.version));
}

bool brick_is_sealed(StoredBrick brick)
{
    return brick.bytes.size > SEAL_SIZE &&
           memcmp(brick.bytes.data, &(uint64_t){brick_seal(brick)}, SEAL_SIZE) == 0;
}

void brick_reseal(uint8_t *bytes, size_t size, BrickVersion from, uint64_t revision)
{
    uint64_t seal;
    if (size < SEAL_SIZE)
        return;
    memcpy(&seal, bytes, SEAL_SIZE);
    seal ^= brick_seal((StoredBrick){from, {bytes, size}}) ^
            brick_seal((StoredBrick){{from.place, revision}, {bytes, size}});
    memcpy(bytes, &seal, SEAL_SIZE);
}

uint64_t entry_checksum(const LogEntry *entry, uint64_t seed)
{
    const Bytes parts[] = {{&entry->time, sizeof entry->time},
                           entry->id,
                           entry->tag,
                           entry->brushes,
                           entry->volumes,
                           entry->written};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        seed = XXH3_64bits_withSeed(parts[i].data, parts[i].size, seed);
    return seed;
}

bool entry_damaged(const LogEntry *entry, Error *error)
{
    return FAIL(error, ERROR_INTERNAL, "the log's entry for revision %" PRIu64 " is damaged",
                entry->revision);
}

bool entry_missing(Error *error)
{
    return FAIL(error, ERROR_INTERNAL, "the store is damaged: its log has a gap");
}
