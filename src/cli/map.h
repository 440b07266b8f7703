/* What the two kinds of picture of `map` share. One thread. */
#pragma once

#include <stdlib.h>

#include "cli/cli.h"

/* What the command line asks for, with its defaults filled in. Lengths are in metres. */
typedef struct MapRequest {
    double min[2], max[2]; /* x and z of the area that is seen from above */
    double from[2], to[2]; /* x and z of a slice's left and right ends */
    double heights[2];     /* of a slice's bottom and top */
    bool has_heights;
    int32_t side; /* pixels along the longer side */
    TerrainMoment moment;
} MapRequest;

typedef struct Picture {
    int32_t size[2];
    uint8_t *pixels; /* owned; RGBA, from the top left */
} Picture;

/* Each makes the picture, which the caller frees, and adds what it shows to `result`. */
void map_from_above(Cli *cli, const MapRequest *request, Picture *picture, cJSON *result);
void map_slice(Cli *cli, const MapRequest *request, Picture *picture, cJSON *result);

/* Makes a transparent picture of a rectangle. Fails the Cli when out of memory. */
static inline bool picture_create(Cli *cli, Picture *picture, double width, double height,
                                  int32_t side)
{
    const double pitch = MAX(width, height) / side;
    picture->size[0] = (int32_t)MAX(round(width / pitch), 1);
    picture->size[1] = (int32_t)MAX(round(height / pitch), 1);
    picture->pixels = calloc((size_t)picture->size[0] * (size_t)picture->size[1], 4);
    if (!picture->pixels)
        cli_fail(cli, TERRAIN_OTHER, "out of memory");
    return picture->pixels && cli_ok(cli);
}

/* Returns the level whose cells are about as wide as `pitch`. */
static inline int map_level(const TerrainInfo *info, double pitch)
{
    return (int)CLAMP(log2(pitch / info->cell_size), 0, info->max_lod);
}

/* Returns the material with this name, or the first if there is none. */
static inline const TerrainMaterial *map_material(const TerrainInfo *info, const char *name)
{
    for (size_t id = 0; id < COUNT_OF(info->materials); id++) {
        if (info->materials[id].name && strcmp(info->materials[id].name, name) == 0)
            return &info->materials[id];
    }
    return info->materials;
}
