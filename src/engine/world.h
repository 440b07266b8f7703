/* The engine: one world, with its store, cache, snapshots, edits and subscriptions, and the threads
 * that keep them. It knows nothing of sockets or of the protocol.
 *
 * The thread that opens a world owns it. Every call here and in read.h, view.h and watch.h is for
 * that thread, and none of them waits, samples, meshes or touches the disk. Work goes on elsewhere,
 * and its callbacks run on the owner's thread, inside world_dispatch(). */
#pragma once

#include "base/thread.h"
#include "engine/edit/edit.h"
#include "engine/jobs/pool.h"

typedef struct World World;

/* What the config says of the place to start, in metres. */
typedef struct SpawnSettings {
    bool has_position, has_look;
    Vec3 position, look;
    double radius; /* 0 if it is not set */
} SpawnSettings;

/* What it points to must outlast the world. */
typedef struct WorldSettings {
    StoreSettings store;
    const Field *field;
    int transition_width; /* in position units */
    size_t cache_bytes;
    int64_t history_time; /* how far back a read may reach, in nanoseconds */
    size_t history_bytes;
    int workers;
    Simd simd;
    SpawnSettings spawn;
} WorldSettings;

/* Reads the store, so it may take long. The notifier is told, from any thread, when it is time to
 * call world_dispatch(). NULL on failure. */
World *world_open(const WorldSettings *settings, Notifier notifier, Error *error);

/* Requires that every read and edit has ended, and every view and watch is gone. Accepts NULL. */
void world_close(World *world);

/* Runs the callbacks of all the work that has ended, and tells views and watches of new edits. */
void world_dispatch(World *world);

/* Ends the waits that have lasted too long. Call it a few times a second. */
void world_check_deadlines(World *world);

const WorldSettings *world_settings(const World *world);

/* The latest revision that can be read. */
uint64_t world_revision(const World *world);

/* The name of the world's history. It lasts as long as the world. */
const char *world_epoch(const World *world);

/* Why it cannot store edits or follow other daemons', as a sentence; or NULL. */
const char *world_problem(const World *world);

/* Whom work is done for. Accounts get equal shares of the workers' time, and of the editor's. Its
 * fields belong to the engine. */
typedef struct Account {
    JobQueue queues[JOB_CLASS_COUNT];
    JobQueue store_queue;
    FairQueue edit_queue;
    size_t under_way; /* reads and view updates */
} Account;

void account_init(Account *account);

/* An account must last until it is idle, and until its edits have ended. */
static inline bool account_is_idle(const Account *account)
{
    return account->under_way == 0;
}

/* Applies an edit after the account's earlier ones, and then calls its `ended`. */
void world_edit(World *world, Account *account, Edit *edit);

/* Whether it was in time to stop the edit. Its `ended` is called in either case. */
bool world_cancel_edit(World *world, Edit *edit);

typedef struct WorldStats {
    uint64_t revision, oldest_revision;
    size_t jobs_pending, store_reads_pending, edits_pending;
    uint64_t primaries_made, secondaries_made, encodings_made;
    uint64_t edits, revisions_followed;
    uint64_t transactions, transaction_conflicts, transaction_failures;
    uint64_t bricks_read, bricks_written;
    size_t index_bytes_at_start;
    size_t cache_items, cache_bytes, cache_budget;
    uint64_t cache_evictions;
} WorldStats;

WorldStats world_stats(const World *world);

/* With no world open: checks every brick of a backup, and makes it the store's world. */
bool world_restore(const WorldSettings *settings, const char *backup, Error *error);

static inline double world_cell_size(const World *world)
{
    return world_settings(world)->field->cell_size;
}

static inline const Materials *world_materials(const World *world)
{
    return &world_settings(world)->store.definition->materials;
}
