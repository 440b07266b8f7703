#include "engine/edit/rules.h"

#include "engine/ground/neighbours.h"

MaterialSet rules_spared(const Rules *rules, const Materials *materials, const Brush *brush)
{
    MaterialSet spared = brush ? brush->spared : (MaterialSet){0};
    for (int id = 0; id < MATERIAL_COUNT && !rules->is_forced; id++) {
        if (materials->by_id[id].is_unbreakable)
            material_set_add(&spared, id);
    }
    return spared;
}

bool material_set_is_empty(const MaterialSet *set)
{
    return memcmp(set, &(MaterialSet){0}, sizeof *set) == 0;
}

static bool may_hold(const Shape *shape, Extent points)
{
    return shape_distance_bounds(shape, extent_box(points)).min < 0;
}

static bool holds(const Shape *shape, const int32_t at[3])
{
    return shape_lattice_distance(shape, vec3(at[0], at[1], at[2])) < 0;
}

bool rules_may_protect(const Rules *rules, Extent points)
{
    for (size_t i = 0; i < rules->protect_count; i++) {
        if (may_hold(&rules->protect[i], points))
            return true;
    }
    return false;
}

bool rules_protect(const Rules *rules, const int32_t at[3])
{
    const Vec3 point = vec3(at[0], at[1], at[2]);
    for (size_t i = 0; i < rules->protect_count; i++) {
        const Shape *shape = &rules->protect[i];
        if (box_distance(shape->bounds, (Box){point, point}) < 1 && holds(shape, at))
            return true;
    }
    return false;
}

static void mark_protected(const Shape *shape, const Samples *samples, Extent points, uint8_t *keep)
{
    points = extent_meet(points, extent_around(box_grow(shape->bounds, 1)));
    EXTENT_EACH (at, points) {
        uint8_t *own = &keep[samples_index_of(samples, at)];
        *own = *own == KEEP_PROTECTED || holds(shape, at) ? KEEP_PROTECTED : *own;
    }
}

void rules_mark(const Rules *rules, const MaterialSet *spared, const Samples *samples,
                Extent points, const uint8_t *materials, uint8_t *keep)
{
    const bool spares_any = !material_set_is_empty(spared);
    EXTENT_EACH (at, points) {
        const int32_t index = samples_index_of(samples, at);
        const bool is_spared =
            spares_any && samples->value[index] < 0 && material_set_has(spared, materials[index]);
        keep[index] = is_spared ? KEEP_MATERIAL : KEEP_NOT;
    }
    for (size_t i = 0; i < rules->protect_count; i++) {
        if (may_hold(&rules->protect[i], points))
            mark_protected(&rules->protect[i], samples, points, keep);
    }
}

bool rules_forbid(const Samples *samples, const uint8_t *keep, int32_t index, bool becomes_solid)
{
    if (keep[index])
        return true;
    if (becomes_solid || samples->value[index] < 0)
        return false;
    /* Air one point farther out shapes only the normals, and may be needed for other solid. */
    const bool ends_crossed_edge = has_opposite_neighbour(samples, index, FACE_NEIGHBOURS);
    for (int i = 0; i < (ends_crossed_edge ? FACE_NEIGHBOURS : NEAR_NEIGHBOURS); i++) {
        const int32_t neighbour = near_index(samples, index, i);
        if (keep[neighbour] && samples->value[neighbour] < 0)
            return true;
    }
    return false;
}
