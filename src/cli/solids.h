/* Reads the shapes that a ray can hit as well as the terrain. */
#pragma once

#include "cli/cli.h"

#define SHAPES_EXAMPLE "'[{\"kind\":\"sphere\",\"center\":[0,9,0],\"radius\":1}]'"

typedef struct CliSolids {
    TerrainSolid *items;
    size_t count;
    cJSON *json; /* holds their materials' names */
} CliSolids;

/* Parses --shapes. The caller frees the result, even after a failure. */
CliSolids cli_solids(Cli *cli);
void cli_solids_free(CliSolids *solids);
