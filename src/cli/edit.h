/* What the commands that change the world, or show its changes, share. */
#pragma once

#include "cli/solids.h"

// clang-format off
#define ID_PARAMETER {"--id", "TEXT", "apply once, however often it is sent"}
#define PROTECT_PARAMETER {"--protect", "JSON", "change nothing in these shapes: " SHAPES_EXAMPLE}
#define DRY_RUN_PARAMETER {"--dry-run", NULL, "show what would happen, and change nothing"}
#define BOX_PARAMETERS \
    {"--min", "X,Y,Z", "only edits that touch this box"}, \
    {"--max", "X,Y,Z", ""}
#define FILTER_PARAMETERS \
    {"--tag", "TEXT", "only edits with this tag"}, \
    BOX_PARAMETERS, \
    {"--from", "TIME", "UTC, as in 2025-03-01T14:30; or an age: 15m, 2h, 7d"}, \
    {"--to", "TIME", "likewise"}, \
    {"--since", "REVISION", "only edits after this one"}
// clang-format on

/* Reads FILTER_PARAMETERS. The result may point to `box`. */
TerrainSelection cli_filters(Cli *cli, TerrainBox *box);

/* Returns the query for the first page of the edits that pass these filters. */
TerrainLogQuery log_query_of(const TerrainSelection *filters);

/* The caller frees what these two return. */
cJSON *json_of_edit(const TerrainEditResult *result);
cJSON *json_of_entry(const TerrainLogPage *page, size_t index);

void json_add_box(cJSON *object, TerrainBox box);

/* Adds `pieces`, without their meshes. */
void json_add_pieces(cJSON *object, const TerrainFullEditResult *result);
