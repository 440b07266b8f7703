/* The shapes that a ray meets beside the terrain. */
#pragma once

#include "cli/cli.h"

#define SHAPES_EXAMPLE "'[{\"kind\":\"sphere\",\"center\":[0,9,0],\"radius\":1}]'"

typedef struct CliSolids {
    TerrainSolid *items;
    size_t count;
    cJSON *json; /* holds their materials' names */
} CliSolids;

/* From --shapes. The caller frees them, whether or not it failed. */
CliSolids cli_solids(Cli *cli);
void cli_solids_free(CliSolids *solids);
