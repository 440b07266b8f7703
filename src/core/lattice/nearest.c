#include "core/lattice/nearest.h"

enum {
    USUAL_NORMAL_MISS = 16 * EXPECTED_UNIT,
    LEAST_ALONG = 16, /* keeps a step finite where the surface grazes its edge */
};

/* Returns a crossing at the start of a slot's edge, with nothing known about it. */
static Recent unknown_at(Slot slot)
{
    const Edge edge = slot.crossings->edges[slot.number];
    Recent recent = {.normal = {direction_along(slot), USUAL_NORMAL_MISS}};
    for (int axis = 0; axis < 3; axis++)
        recent.at[axis] = (edge.at[axis] - EDGE_ORIGIN) * EDGE_STEPS;
    return recent;
}

/* Of two that are equally near, the later one wins. With none, `to` stands in. */
static const Recent *find_nearest(const Nearest *nearest, const Recent *to)
{
    const Recent *best = to;
    int32_t least = INT32_MAX;
    for (size_t i = nearest->count - MIN(nearest->count, RECENT_CROSSINGS); i < nearest->count;
         i++) {
        const Recent *recent = &nearest->recent[i % RECENT_CROSSINGS];
        int32_t distance = 0;
        for (int axis = 0; axis < 3; axis++)
            distance += abs(recent->at[axis] - to->at[axis]);
        best = distance <= least ? recent : best;
        least = MIN(least, distance);
    }
    return best;
}

static void remember(Nearest *nearest, Recent recent, Slot slot)
{
    recent.at[slot.axis] += slot.crossings->steps[slot.number];
    nearest->recent[nearest->count++ % RECENT_CROSSINGS] = recent;
}

/* The normal comes first. A chord of a smooth surface is square to the sum of the normals at its
 * ends, which then gives the step. */
void code_new_crossing(Entropy *entropy, Nearest *nearest, Slot slot)
{
    Recent crossing = unknown_at(slot);
    Recent middle = crossing;
    middle.at[slot.axis] += EDGE_STEPS / 2;
    const Recent *from = find_nearest(nearest, &middle);

    crossing.normal = (Normal){from->normal.direction, (from->normal.miss + USUAL_NORMAL_MISS) / 2};
    crossing.normal = code_normal(entropy, RESIDUAL_NEW_NORMAL, slot, crossing.normal);

    const int32_t out = slot.starts_solid ? 1 : -1;
    int32_t sum[3];
    int32_t distance = 0;
    for (int axis = 0; axis < 3; axis++) {
        sum[axis] = out * (from->normal.direction.at[axis] + crossing.normal.direction.at[axis]);
        distance += sum[axis] * (from->at[axis] - middle.at[axis]);
    }
    const int32_t along = MAX(sum[slot.axis], LEAST_ALONG);

    code_step(entropy, RESIDUAL_NEW_STEP, slot, EDGE_STEPS / 2 + distance / along,
              (crossing.normal.miss + EXPECTED_UNIT) * NORMAL_UNITS / (uint32_t)along);
    crossing.material = code_material(entropy, slot, from->material, from->material);
    remember(nearest, crossing, slot);
}

void code_changed_crossing(Entropy *entropy, Nearest *nearest, Slot slot, const Crossings *before,
                           size_t old)
{
    Recent crossing = unknown_at(slot);
    Recent was = crossing;
    was.at[slot.axis] += before->steps[old];
    const Recent *from = find_nearest(nearest, &was);

    crossing.normal = (Normal){normal_unfold(&before->normals[2 * old]),
                               (from->normal.miss + USUAL_NORMAL_MISS) / 2};
    crossing.normal = code_normal(entropy, RESIDUAL_CHANGED_NORMAL, slot, crossing.normal);
    code_step(entropy, RESIDUAL_CHANGED_STEP, slot, before->steps[old], 2 * crossing.normal.miss);
    crossing.material = code_material(entropy, slot, before->materials[old], from->material);
    remember(nearest, crossing, slot);
}
