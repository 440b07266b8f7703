/* Checks a backup, brick by brick, before it takes the world's place. */
#include <stdlib.h>

#include "engine/world.h"

typedef struct BrickCheck {
    BrickCodec codec;
    Error *error;
    bool failed;
} BrickCheck;

static bool check_brick(void *context, StoredBrick stored)
{
    BrickCheck *check = context;
    Brick *brick = brick_decode(&check->codec, stored, check->error);
    check->failed = !brick;
    free(brick);
    return !check->failed;
}

static bool check_store(Store *store, Error *error)
{
    Buffer obsolete = {0};
    BrickCheck check = {.error = error};
    Snapshot *snapshot = snapshot_load(NULL, store, &(StoreHead){0}, &obsolete, error);
    bool ok = snapshot && store_scan_bricks(store, check_brick, &check, error) && !check.failed;
    snapshot_release(snapshot);
    codec_free(&check.codec);
    buffer_free(&obsolete);
    return ok;
}

bool world_restore(const WorldSettings *settings, const char *backup, Error *error)
{
    return store_restore(&settings->store, backup, check_store, error);
}
