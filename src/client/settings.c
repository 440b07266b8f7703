#include "client/settings.h"

#include <string.h>

#include "base/util.h"

static bool same_material(const TerrainMaterial *a, const TerrainMaterial *b)
{
    if (!a->name || !b->name)
        return a->name == b->name;
    return strcmp(a->name, b->name) == 0 && memcmp(a->color, b->color, sizeof a->color) == 0 &&
           a->is_unbreakable == b->is_unbreakable;
}

static bool same_counts(TerrainCounts a, TerrainCounts b)
{
    bool same = a.count == b.count;
    for (size_t i = 0; same && i < a.count; i++)
        same =
            strcmp(a.items[i].name, b.items[i].name) == 0 && a.items[i].value == b.items[i].value;
    return same;
}

bool settings_are_same(const TerrainInfo *a, const TerrainInfo *b)
{
    bool same = strcmp(a->epoch, b->epoch) == 0 && a->transition_width == b->transition_width &&
                a->lattice == b->lattice && a->max_lod == b->max_lod &&
                strcmp(a->version, b->version) == 0 && strcmp(a->role, b->role) == 0 &&
                same_counts(a->limits, b->limits);
    for (size_t id = 0; id < COUNT_OF(a->materials); id++)
        same &= same_material(&a->materials[id], &b->materials[id]);
    return same;
}

uint64_t settings_limit(const TerrainInfo *info, const char *name, uint64_t otherwise)
{
    for (size_t i = 0; i < info->limits.count; i++) {
        if (strcmp(info->limits.items[i].name, name) == 0)
            return info->limits.items[i].value;
    }
    return otherwise;
}
