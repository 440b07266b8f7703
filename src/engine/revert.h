/* Takes edits back: chooses them from the log, and undoes them as one new edit, or as several if
 * they touch too many bricks. world.h has the rules for threads. */
#pragma once

#include "engine/log.h"

enum {
    MAX_REVERTED_EDITS = 1 << 22,
    MAX_REVERTED_BRICKS = 1 << 21,
};

/* The caller owns it, starts it as all zeros, and sets the first group of fields. It and all that
 * it points to must last until the edit's `ended`, which has the outcome of the whole revert. */
typedef struct Revert {
    Edit edit; /* as for world_edit(), but with no brushes; of its rules only `protect` counts */

    /* The chosen edits: these revisions, in order and each once; or if that is NULL, those that
     * pass the filter and come after `since`. */
    const uint64_t *revisions;
    size_t revision_count;
    LogFilter filter;
    uint64_t since;
    bool needs_all_since; /* it is `expired` if any after `since` have been pruned */
    Moment moment;        /* the revision to choose from, for a client that knows of a later one */

    /* The engine's own. */
    struct RevertState *state;
} Revert;

/* `ended` may be called before this returns. Edits that the account submits later may overtake it.
 */
void world_revert(World *world, Account *account, Revert *revert);

/* Whether it was in time to stop the revert. Its `ended` is called in either case. */
bool world_cancel_revert(Revert *revert);
