#include "engine/query/shape_set.h"

#include <stdlib.h>

bool shape_set_index(ShapeSet *set)
{
    set->only_adds = set->count > 0;
    for (size_t i = 0; i < set->count; i++) {
        set->total_blend += set->shapes[i].blend;
        set->only_adds &= set->shapes[i].op == OP_ADD;
    }
    return shape_index_init(&set->index, set->shapes, set->count);
}

void shape_set_free(ShapeSet *set)
{
    free(set->shapes);
    shape_index_free(&set->index);
}

static int compare_addresses(const void *a, const void *b)
{
    const Shape *first = *(const Shape *const *)a;
    const Shape *second = *(const Shape *const *)b;
    return (first > second) - (first < second);
}

static void gather_within(const ShapeTree *tree, const Ray *ray, double reach, Buffer *shapes)
{
    for (const ShapeTree *node = tree, *end = shape_tree_end(tree); node != end;) {
        const Range t = ray_in_box(ray, box_grow(node->box, reach));
        if (t.min <= t.max && node->size == 1)
            buffer_append(shapes, &node->first, sizeof(Shape *));
        node += t.min <= t.max ? 1 : node->size;
    }
}

void shape_set_gather(const ShapeSet *set, const Ray *ray, Buffer *shapes)
{
    /* An intersection removes everything outside it, so it affects every ray. A blend reaches
     * beyond its shape, and blends can add up. */
    shapes->size = 0;
    for (ShapeOp op = 0; op < SHAPE_OP_COUNT; op++) {
        gather_within(set->index.trees[op], ray,
                      op == OP_INTERSECT ? INFINITY : 1.25 * set->total_blend, shapes);
    }
    if (shapes->size > sizeof(Shape *))
        qsort(shapes->data, BUFFER_COUNT(shapes, Shape *), sizeof(Shape *), compare_addresses);
}
