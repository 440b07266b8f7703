#include "engine/query/solids.h"

#include <stdlib.h>

/* Nodes lie in depth-first order, so a walk that misses one jumps to its `end`. */
typedef struct SolidNode {
    Box box;
    const Shape *shape; /* of a leaf */
    size_t end;
} SolidNode;

static Box reach_of(const Solids *solids, const Shape *shape)
{
    /* What a ray misses, an intersection takes away. Blends reach out, and through one another. */
    return box_grow(shape->bounds,
                    shape->op == OP_INTERSECT ? INFINITY : 1.25 * solids->total_blend + 1e-6);
}

static int compare_along(const void *a, const void *b, void *axis)
{
    double difference = (*(const Shape *const *)a)->center.at[*(int *)axis] -
                        (*(const Shape *const *)b)->center.at[*(int *)axis];
    return (difference > 0) - (difference < 0);
}

static void build(Solids *solids, const Shape **shapes, size_t count, size_t at)
{
    SolidNode *node = &solids->nodes[at];
    *node =
        (SolidNode){reach_of(solids, shapes[0]), count == 1 ? shapes[0] : NULL, at + 2 * count - 1};
    if (count == 1)
        return;
    Box centers = {shapes[0]->center, shapes[0]->center};
    for (size_t i = 1; i < count; i++) {
        centers = box_join(centers, (Box){shapes[i]->center, shapes[i]->center});
        node->box = box_join(node->box, reach_of(solids, shapes[i]));
    }
    Vec3 size = vec3_sub(centers.max, centers.min);
    int axis = size.x == vec3_largest(size) ? 0 : size.y > size.z ? 1 : 2;
    qsort_r(shapes, count, sizeof(Shape *), compare_along, &axis);
    build(solids, shapes, count / 2, at + 1);
    build(solids, shapes + count / 2, count - count / 2, at + count / 2 * 2);
}

bool solids_index(Solids *solids)
{
    if (solids->count == 0)
        return true;
    const Shape **order = calloc(solids->count, sizeof(Shape *));
    solids->nodes = calloc(2 * solids->count, sizeof *solids->nodes);
    bool ok = order && solids->nodes;
    solids->only_adds = true;
    for (size_t i = 0; ok && i < solids->count; i++) {
        order[i] = &solids->shapes[i];
        solids->total_blend += order[i]->blend;
        solids->only_adds &= order[i]->op == OP_ADD;
    }
    if (ok)
        build(solids, order, solids->count, 0);
    free(order);
    return ok;
}

void solids_free(Solids *solids)
{
    free(solids->shapes);
    free(solids->nodes);
}

static int compare_addresses(const void *a, const void *b)
{
    const Shape *first = *(const Shape *const *)a;
    const Shape *second = *(const Shape *const *)b;
    return (first > second) - (first < second);
}

void solids_gather(const Solids *solids, const Ray *ray, Buffer *shapes)
{
    shapes->size = 0;
    for (size_t at = 0; at + 1 < 2 * solids->count;) {
        const SolidNode *node = &solids->nodes[at];
        Range t = ray_in_box(ray, node->box);
        if (t.min <= t.max && node->shape)
            buffer_append(shapes, &node->shape, sizeof(Shape *));
        at = t.min <= t.max ? at + 1 : node->end;
    }
    if (shapes->size > sizeof(Shape *))
        qsort(shapes->data, BUFFER_COUNT(shapes, Shape *), sizeof(Shape *), compare_addresses);
}
