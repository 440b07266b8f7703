/* Taking edits back, the log's entries in full, and pruning. These need the edit token. */
#pragma once

#include "log.h"
#include "rules.h"

/* Either `revisions`, or one or more filters, all of which an edit must pass. */
typedef struct TerrainSelection {
    const uint64_t *revisions;
    size_t revision_count;

    bool has_since;
    uint64_t since; /* only revisions after this one */
    const char *tag;
    const TerrainBox *box;     /* only edits that wrote in it */
    double from_time, to_time; /* seconds since 1970; 0 for no limit */
} TerrainSelection;

typedef struct TerrainRevert {
    TerrainSelection of;
    const char *id, *tag; /* the revert's own, as in TerrainEdit */
    const TerrainShape *protect;
    size_t protect_count;
    bool dry_run;
} TerrainRevert;

/* Takes the chosen edits back, as a new edit. It chooses from every edit that the client has seen.
 * Results, errors and retries are as for terrain_edit(), and the send form ends in
 * TERRAIN_EVENT_EDIT. A large revert may need a longer `timeout_ms`. */
TERRAIN_API TerrainEditResult *terrain_revert(TerrainClient *client, const TerrainRevert *revert,
                                              TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_revert(TerrainClient *client, const TerrainRevert *revert);

typedef struct TerrainFullLogEntry {
    TerrainFullEdit edit;
    TerrainFullEditResult result;
    const TerrainSelection *of; /* NULL unless it is a revert, which has no brushes */
} TerrainFullLogEntry;

/* Returns `page->entries[index]` in full. `page` must be the pointer that the library gave, and the
 * entry lasts as long as it does. */
TERRAIN_API const TerrainFullLogEntry *terrain_full_log_entry(const TerrainLogPage *page,
                                                              size_t index);

typedef struct TerrainPruneResult {
    uint64_t first; /* the oldest revision that is left, or the next to come if none is */
} TerrainPruneResult;

/* Forgets the log's entries before a revision, with their ids. Those edits stay in the ground, and
 * can no longer be taken back. A prune that fails may be partly done, and can be sent again. */
TERRAIN_API TerrainPruneResult *terrain_prune(TerrainClient *client, uint64_t before,
                                              TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_prune(TerrainClient *client, uint64_t before);

/* Returns the oldest revision that the log had when the page was read, which is 1 unless it has
 * been pruned. `page` must be the pointer that the library gave. */
TERRAIN_API uint64_t terrain_log_first(const TerrainLogPage *page);
