/* The checksums of stored bricks, undo records and log entries, which docs/storage.md defines.
 * These functions keep no state, so any thread may call them. */
#pragma once

#include "engine/store/store.h"

enum {
    BRICK_CHECKSUM_SIZE = sizeof(uint64_t) /* at the front of a stored brick */
};

uint64_t brick_version_digest(BrickVersion version);

/* The brick's bytes must be at least BRICK_CHECKSUM_SIZE long. */
uint64_t brick_checksum(StoredBrick brick);

bool brick_is_intact(StoredBrick brick);

/* Rewrites a stored brick's checksum for another revision. A wrong checksum stays wrong. */
void brick_change_revision(uint8_t *bytes, size_t size, BrickVersion from, uint64_t revision);

/* Hashes every field of the entry except its revision and its changes. */
uint64_t entry_checksum(const LogEntry *entry, uint64_t seed);

/* These set the error and return false. */
bool entry_damaged(const LogEntry *entry, Error *error);
bool entry_missing(Error *error);
bool undo_damaged(StoredBrick record, Error *error);
