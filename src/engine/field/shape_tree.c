#include "engine/field/shape_tree.h"

#include <stdlib.h>

#define ROUNDING 1e-6

static int compare_along(const void *a, const void *b, void *axis)
{
    const double difference = (*(const Shape *const *)a)->center.at[*(int *)axis] -
                              (*(const Shape *const *)b)->center.at[*(int *)axis];
    return (difference > 0) - (difference < 0);
}

static Vec3 size_of(Box box)
{
    return vec3_sub(box.max, box.min);
}

static void build(ShapeTree *node, const Shape **shapes, size_t count)
{
    if (count == 1) {
        const Shape *shape = shapes[0];
        const Box box = box_grow(shape->bounds, ROUNDING);
        const Vec3 size = size_of(box);
        const double depth = MIN(MIN(size.x, size.y), size.z) / 2;
        *node = (ShapeTree){box, depth, shape->blend, shape, shape, 1};
        return;
    }
    Box centers = {shapes[0]->center, shapes[0]->center};
    for (size_t i = 1; i < count; i++)
        centers = box_join(centers, (Box){shapes[i]->center, shapes[i]->center});
    const Vec3 size = size_of(centers);
    int axis = size.x == vec3_largest(size) ? 0 : size.y > size.z ? 1 : 2;
    qsort_r(shapes, count, sizeof(Shape *), compare_along, &axis);

    ShapeTree *first = node + 1;
    ShapeTree *second = node + count / 2 * 2;
    build(first, shapes, count / 2);
    build(second, shapes + count / 2, count - count / 2);
    *node = (ShapeTree){
        .box = box_join(first->box, second->box),
        .depth = MAX(first->depth, second->depth),
        .blend = MAX(first->blend, second->blend),
        .first = (uintptr_t)first->first < (uintptr_t)second->first ? first->first : second->first,
        .last = (uintptr_t)first->last > (uintptr_t)second->last ? first->last : second->last,
        .size = 2 * count - 1,
    };
}

ShapeTree *shape_tree_create(const Shape **shapes, size_t count)
{
    ShapeTree *tree = calloc(2 * count - 1, sizeof *tree);
    if (tree)
        build(tree, shapes, count);
    return tree;
}

/* Returns a number that no distance from the box to the node's shapes is below. */
static double least_in(const ShapeTree *node, Box box)
{
    const double gap = box_distance(box, node->box);
    return gap > 0 ? gap : -node->depth;
}

typedef double Search(const ShapeTree *node, Box box, double limit);

/* The nearer child goes first, since it may rule out the other. */
static inline double search_children(const ShapeTree *node, Box box, double limit, Search *search)
{
    const ShapeTree *children[2] = {node + 1, node + 1 + node[1].size};
    const double least[2] = {least_in(children[0], box), least_in(children[1], box)};
    const int nearer = least[1] < least[0];
    if (least[nearer] < limit)
        limit = search(children[nearer], box, limit);
    return least[!nearer] < limit ? search(children[!nearer], box, limit) : limit;
}

static double search_point(const ShapeTree *node, Box point, double limit)
{
    if (node->size > 1)
        return search_children(node, point, limit, search_point);
    const double distance = shape_distance(node->first, point.min);
    return MIN(distance, limit);
}

double shape_tree_nearest(const ShapeTree *tree, Vec3 point, double limit)
{
    return search_point(tree, (Box){point, point}, limit);
}

/* Once a shape is known to reach into the box and below the limit, it matters little how far. The
 * result is then -INFINITY, which ends the search. */
static double search_box(const ShapeTree *node, Box box, double limit)
{
    double least = -node->depth;
    if (!box_encloses(box, node->box)) {
        if (node->size > 1)
            return search_children(node, box, limit, search_box);
        const double distance = shape_distance_bounds(node->first, box).min - ROUNDING;
        least = MAX(distance, least);
    }
    return least >= limit ? limit : least < 0 ? -INFINITY : least;
}

Range shape_tree_bounds(const ShapeTree *tree, Box box, double limit)
{
    box = box_grow(box, 2 * LATTICE_NUDGE);
    const double least = search_box(tree, box, limit);
    if (least >= limit)
        return (Range){limit, limit};
    const double spread = vec3_length(size_of(box)) / 2;
    const double middle = shape_tree_nearest(tree, box_center(box), limit - spread);
    const double most = middle < limit - spread ? MIN(middle + spread, limit) : limit;
    const double lowest = MAX(least, MAX(-tree->depth, middle - spread - ROUNDING));
    return (Range){MIN(lowest, most), most};
}
