/* A read: any work on one revision of a world, such as a chunk, a ray or a page of the log.
 *
 * A read is first tried on the owner's thread, against the cache alone, and goes to a worker only
 * if that is not enough. world.h has the rules for threads. */
#pragma once

#include "engine/chunk/chunks.h"
#include "engine/world.h"

enum {
    REVISION_WAIT_MS = 5000 /* for a revision that is still to come */
};

/* The revision that a read asks for. All zeros is the latest. */
typedef struct Moment {
    uint64_t revision;
    bool exactly; /* and not that one or a later one */
} Moment;

typedef struct Read Read;

/* Does some of a read, and should yield once clock_now() passes the deadline. It is called again,
 * perhaps on another thread, until it is done or fails. A failure sets the read's error. On the
 * owner's thread the reader has no scratch memory, so whatever is not cached yields. */
typedef Outcome ReadFunction(Read *read, const Reader *reader, int64_t deadline);

/* The caller owns it, starts it as all zeros, and may touch it again in `ended`. */
struct Read {
    ReadFunction *run;
    void (*ended)(Read *read); /* on the owner's thread, perhaps before world_read() returns */
    Moment moment;
    JobClass job_class;
    bool uses_store; /* it runs only on the store thread, and may use log.h and read_back_up() */

    /* Optional. Called when the read turns out to need a worker. If it returns true, the caller has
     * the read back, and may give it to world_read() again later. */
    bool (*defer)(Read *read);

    /* Set by the engine. */
    const Snapshot *snapshot; /* from the first `run` until read_free() */
    bool succeeded;           /* for `ended` */
    Error error;

    /* The engine's own. */
    World *world;
    Account *account;
    Job job;
    BrickSet bricks;
    struct cds_list_head link; /* while it waits for its revision */
    int64_t wait_until;        /* 0 unless it does */
    Read *whole, *first_part, *next_part;
    int parts_out;
};

/* Before it starts: has the read run as parts, side by side, in place of its own `run`. It ends
 * when all have, and fails if one does. A part needs only its `run`, and must last as long as the
 * read. */
void read_add_part(Read *read, Read *part);

void world_read(World *world, Account *account, Read *read);

/* Makes a read end soon, most likely in failure. */
void read_cancel(Read *read);

/* Releases what the engine holds for a read that has ended, or is not under way. */
void read_free(Read *read);

/* Sets the error for a revision that was waited for in vain. */
void revision_is_late(Error *error, uint64_t wanted, uint64_t present);

/* For `run`: copies one revision of the store into a file. */
bool read_back_up(Read *read, Backup *backup);
