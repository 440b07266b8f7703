/* Checks a backup, brick by brick, before it takes the world's place. */
#include <stdlib.h>

#include "engine/world.h"

typedef struct Checking {
    BrickCodec codec;
    Error *error;
    bool failed;
} Checking;

static bool check_brick(void *context, StoredBrick stored)
{
    Checking *checking = context;
    Brick *brick = brick_decode(&checking->codec, stored, checking->error);
    checking->failed = !brick;
    free(brick);
    return !checking->failed;
}

static bool check_store(Store *store, Error *error)
{
    Buffer obsolete = {0};
    Checking checking = {.error = error};
    Snapshot *snapshot = snapshot_load(NULL, store, &(StoreHead){0}, &obsolete, error);
    bool ok =
        snapshot && store_scan_bricks(store, check_brick, &checking, error) && !checking.failed;
    snapshot_release(snapshot);
    codec_free(&checking.codec);
    buffer_free(&obsolete);
    return ok;
}

bool world_restore(const WorldSettings *settings, const char *backup, Error *error)
{
    return store_restore(&settings->store, backup, check_store, error);
}
