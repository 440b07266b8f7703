/* Reads the options that hold a JSON list of shapes. */
#pragma once

#include "cli/cli.h"

#define SHAPES_EXAMPLE "'[{\"kind\":\"sphere\",\"center\":[0,9,0],\"radius\":1}]'"

typedef struct CliSolids {
    TerrainSolid *items;
    size_t count;
    cJSON *json; /* holds their materials' names */
} CliSolids;

/* The caller frees the result, even after a failure. */
CliSolids cli_solids(Cli *cli, const char *option);
void cli_solids_free(CliSolids *solids);

typedef struct CliShapes {
    TerrainShape *items; /* one for each of the solids */
    CliSolids solids;
} CliShapes;

/* Likewise, for shapes that have no `op`. */
CliShapes cli_shapes(Cli *cli, const char *option);
void cli_shapes_free(CliShapes *shapes);
