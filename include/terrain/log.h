/* The edit log, and backups. Both need the edit token. */
#pragma once

#include "edit.h"

/* An entry must pass every filter that is set. */
typedef struct TerrainLogQuery {
    uint64_t since; /* only revisions after this one */
    const char *tag;
    const TerrainBox *box;     /* only edits that wrote in it */
    double from_time, to_time; /* seconds since 1970; 0 for no limit */
    int limit;                 /* entries a page; default 100 */
} TerrainLogQuery;

/* terrain_full_log_entry() gives the rest: rules, pieces, and what a revert chose. */
typedef struct TerrainLogEntry {
    double time;
    TerrainEdit edit;
    TerrainEditResult result;
    const TerrainBox *written; /* around every sample written; NULL if there was none */
} TerrainLogEntry;

typedef struct TerrainLogPage {
    size_t count;
    const TerrainLogEntry *entries; /* oldest first */
    uint64_t next;                  /* the `since` of the next page; 0 after the last */
} TerrainLogPage;

TERRAIN_API TerrainLogPage *terrain_log(TerrainClient *client, const TerrainLogQuery *query,
                                        TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_log(TerrainClient *client, const TerrainLogQuery *query);

typedef struct TerrainBackupPiece {
    uint64_t revision;
    uint64_t total_size;
    size_t size;
    const uint8_t *data;
} TerrainBackupPiece;

/* Offset 0 makes a backup, which for a large world takes a while, and gives its first piece. Ask
 * for the others one at a time. Together they are a file for `terraind --restore`. */
TERRAIN_API TerrainBackupPiece *terrain_backup(TerrainClient *client, uint64_t offset,
                                               TerrainError *error);
TERRAIN_API TerrainRequest terrain_send_backup(TerrainClient *client, uint64_t offset);
