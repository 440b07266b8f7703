/* The table of materials: a name and a colour for each id. Its owner fills it at start-up, and any
 * thread may then read it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum {
    MATERIAL_ROCK,
    MATERIAL_DIRT,
    MATERIAL_GRASS,
    MATERIAL_SAND,
    MATERIAL_SNOW,
    FIRST_CUSTOM_MATERIAL = 16,
    MATERIAL_COUNT = 256,
    MATERIAL_NAME_MAX = 32,
};

typedef struct Material {
    char name[MATERIAL_NAME_MAX + 1]; /* empty for an id that is not in use */
    uint8_t color[3];
    bool is_unbreakable;
} Material;

typedef struct Materials {
    Material by_id[MATERIAL_COUNT];
} Materials;

/* Resets the table to the five built-in materials. */
void materials_init(Materials *materials);

/* Finds a material by name, in any letter case. The error suggests the nearest name. */
bool materials_find(const Materials *materials, const char *name, size_t size, uint8_t *id,
                    Error *error);

static inline bool material_exists(const Materials *materials, int id)
{
    return materials->by_id[id].name[0] != '\0';
}
