/* The checksums of stored rows. docs/storage.md defines them. Pure functions. */
#pragma once

#include "engine/store/store.h"

enum {
    BRICK_CHECKSUM_SIZE = sizeof(uint64_t) /* at the front of a stored brick */
};

uint64_t brick_version_digest(BrickVersion version);

/* Requires room for a seal. */
uint64_t brick_checksum(StoredBrick brick);

bool brick_is_intact(StoredBrick brick);

/* Files a brick's bytes under another revision. A seal that was broken stays broken. */
void brick_change_revision(uint8_t *bytes, size_t size, BrickVersion from, uint64_t revision);

/* Of all but the entry's revision and its changes. */
uint64_t entry_checksum(const LogEntry *entry, uint64_t seed);

/* These set the error, and are false. */
bool entry_damaged(const LogEntry *entry, Error *error);
bool entry_missing(Error *error);
