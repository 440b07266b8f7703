#include "engine/store/checksum.h"

#include <inttypes.h>
#include <xxhash.h>

uint64_t brick_version_digest(BrickVersion version)
{
    return XXH3_64bits(&version, sizeof version);
}

uint64_t brick_checksum(StoredBrick brick)
{
    return XXH3_64bits_withSeed((const uint8_t *)brick.bytes.data + BRICK_CHECKSUM_SIZE,
                                brick.bytes.size - BRICK_CHECKSUM_SIZE,
                                brick_version_digest(brick.version));
}

bool brick_is_intact(StoredBrick brick)
{
    return brick.bytes.size > BRICK_CHECKSUM_SIZE &&
           memcmp(brick.bytes.data, &(uint64_t){brick_checksum(brick)}, BRICK_CHECKSUM_SIZE) == 0;
}

void brick_change_revision(uint8_t *bytes, size_t size, BrickVersion from, uint64_t revision)
{
    uint64_t checksum;
    if (size < BRICK_CHECKSUM_SIZE)
        return;
    memcpy(&checksum, bytes, BRICK_CHECKSUM_SIZE);
    checksum ^= brick_checksum((StoredBrick){from, {bytes, size}}) ^
                brick_checksum((StoredBrick){{from.place, revision}, {bytes, size}});
    memcpy(bytes, &checksum, BRICK_CHECKSUM_SIZE);
}

static uint64_t hash_chain(const Bytes *parts, size_t count, uint64_t seed)
{
    for (size_t i = 0; i < count; i++)
        seed = XXH3_64bits_withSeed(parts[i].data, parts[i].size, seed);
    return seed;
}

uint64_t entry_checksum(const LogEntry *entry, uint64_t seed)
{
    const Bytes format_1[] = {{&entry->time, sizeof entry->time},
                              entry->id,
                              entry->tag,
                              entry->brushes,
                              entry->volumes,
                              entry->written};
    const Bytes format_2[] = {entry->options, entry->pieces, entry->totals, entry->places};
    seed = hash_chain(format_1, COUNT_OF(format_1), seed);
    return entry->places.data ? hash_chain(format_2, COUNT_OF(format_2), seed) : seed;
}

bool undo_damaged(StoredBrick record, Error *error)
{
    return FAIL(error, ERROR_INTERNAL, "an undo record of revision %" PRIu64 " is damaged",
                record.version.revision);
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
