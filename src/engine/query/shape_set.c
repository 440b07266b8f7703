#include "engine/query/shape_set.h"

#include <stdlib.h>

/* A node of a bounding volume hierarchy. Nodes lie in depth-first order, so a ray that misses a
 * node skips its subtree by jumping to `end`. */
typedef struct ShapeNode {
    Box box;
    const Shape *shape; /* set only in a leaf */
    size_t end;
} ShapeNode;

static Box reach_of(const ShapeSet *set, const Shape *shape)
{
    /* An intersection removes everything outside it, so it affects every ray. A blend reaches
     * beyond its shape, and blends can add up. */
    return box_grow(shape->bounds,
                    shape->op == OP_INTERSECT ? INFINITY : 1.25 * set->total_blend + 1e-6);
}

static int compare_along(const void *a, const void *b, void *axis)
{
    double difference = (*(const Shape *const *)a)->center.at[*(int *)axis] -
                        (*(const Shape *const *)b)->center.at[*(int *)axis];
    return (difference > 0) - (difference < 0);
}

static void build(ShapeSet *set, const Shape **shapes, size_t count, size_t at)
{
    ShapeNode *node = &set->nodes[at];
    *node =
        (ShapeNode){reach_of(set, shapes[0]), count == 1 ? shapes[0] : NULL, at + 2 * count - 1};
    if (count == 1)
        return;
    Box centers = {shapes[0]->center, shapes[0]->center};
    for (size_t i = 1; i < count; i++) {
        centers = box_join(centers, (Box){shapes[i]->center, shapes[i]->center});
        node->box = box_join(node->box, reach_of(set, shapes[i]));
    }
    Vec3 size = vec3_sub(centers.max, centers.min);
    int axis = size.x == vec3_largest(size) ? 0 : size.y > size.z ? 1 : 2;
    qsort_r(shapes, count, sizeof(Shape *), compare_along, &axis);
    build(set, shapes, count / 2, at + 1);
    build(set, shapes + count / 2, count - count / 2, at + count / 2 * 2);
}

bool shape_set_index(ShapeSet *set)
{
    if (set->count == 0)
        return true;
    const Shape **order = calloc(set->count, sizeof(Shape *));
    set->nodes = calloc(2 * set->count, sizeof *set->nodes);
    bool ok = order && set->nodes;
    set->only_adds = true;
    for (size_t i = 0; ok && i < set->count; i++) {
        order[i] = &set->shapes[i];
        set->total_blend += order[i]->blend;
        set->only_adds &= order[i]->op == OP_ADD;
    }
    if (ok)
        build(set, order, set->count, 0);
    free(order);
    return ok;
}

void shape_set_free(ShapeSet *set)
{
    free(set->shapes);
    free(set->nodes);
}

static int compare_addresses(const void *a, const void *b)
{
    const Shape *first = *(const Shape *const *)a;
    const Shape *second = *(const Shape *const *)b;
    return (first > second) - (first < second);
}

void shape_set_gather(const ShapeSet *set, const Ray *ray, Buffer *shapes)
{
    shapes->size = 0;
    for (size_t at = 0; at + 1 < 2 * set->count;) {
        const ShapeNode *node = &set->nodes[at];
        Range t = ray_in_box(ray, node->box);
        if (t.min <= t.max && node->shape)
            buffer_append(shapes, &node->shape, sizeof(Shape *));
        at = t.min <= t.max ? at + 1 : node->end;
    }
    if (shapes->size > sizeof(Shape *))
        qsort(shapes->data, BUFFER_COUNT(shapes, Shape *), sizeof(Shape *), compare_addresses);
}
