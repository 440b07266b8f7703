#include "base/material.h"

#include "base/text.h"

void materials_init(Materials *materials)
{
    *materials = (Materials){{
        [MATERIAL_ROCK] = {"rock", .color = {134, 126, 112}},
        [MATERIAL_DIRT] = {"dirt", .color = {121, 88, 58}},
        [MATERIAL_GRASS] = {"grass", .color = {102, 138, 70}},
        [MATERIAL_SAND] = {"sand", .color = {214, 194, 142}},
        [MATERIAL_SNOW] = {"snow", .color = {242, 245, 250}},
    }};
}

bool materials_find(const Materials *materials, const char *name, size_t size, uint8_t *id,
                    Error *error)
{
    const char *names[MATERIAL_COUNT + 1];
    uint8_t ids[MATERIAL_COUNT];
    int count = 0;
    for (int each = 0; each < MATERIAL_COUNT; each++) {
        if (material_exists(materials, each)) {
            names[count] = materials->by_id[each].name;
            ids[count++] = (uint8_t)each;
        }
    }
    names[count] = NULL;
    int found = text_find(names, name, size);
    if (found < 0 || found >= count) {
        return FAIL(error, ERROR_BAD_REQUEST, "unknown material %s; the nearest is %s",
                    text_quote(name, size).text, text_nearest(names, name, size));
    }
    *id = ids[found];
    return true;
}
