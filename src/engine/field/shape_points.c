/* The shapes within some reach are applied to bounds on each point's value. The bounds allow for
 * whatever the shapes out of reach could do, before or after any of those. Where the bounds meet,
 * the value is exact. The other points are tried again with a longer reach. */
#include "engine/field/shape_points.h"

enum {
    /* Points are split in two if more shapes than this are near them, unless they are close. */
    MOST_SHAPES = 16,
    MIN_SPLIT_CELLS = 4,
};

typedef struct Job {
    const ShapeIndex *index;
    bool wants_materials;
    double nudge;
    Selection *near; /* scratch memory */
} Job;

static inline void allow_for_far_shapes(ShapePoint *point, Reach beyond)
{
    point->knows_material &= point->bounds.max <= beyond.fill;
    point->bounds = bounds_with_far_shapes(point->bounds, beyond);
}

static inline double distance_to(const Shape *shape, Vec3 point, double nudge)
{
    return shape->kind->distance(shape,
                                 vec3_add(vec3_sub(point, shape->center), vec3_splat(nudge)));
}

static void paint(const Shape *shape, ShapePoint *points, size_t count, double nudge, Reach beyond)
{
    for (ShapePoint *point = points; point < points + count; point++) {
        if (distance_to(shape, point->painted_at, nudge) < 0) {
            point->new_material = shape->material;
            point->knows_material = true;
            allow_for_far_shapes(point, beyond);
        }
    }
}

static void combine(const Job *job, const Shape *shape, ShapePoint *point, double distance)
{
    const Range was = point->bounds;
    Range is = {shape_combine(shape, was.min, distance), shape_combine(shape, was.max, distance)};
    if (!job->wants_materials) {
        is = (Range){(float)is.min, (float)is.max};
    } else if (shape_gives_material(shape, was.max, distance)) {
        point->new_material = shape->material;
        point->knows_material = shape_gives_material(shape, was.min, distance);
    }
    point->bounds = is;
}

static void apply(const Job *job, const Shape *shape, ShapePoint *points, size_t count,
                  Reach beyond)
{
    for (ShapePoint *point = points; point < points + count; point++) {
        const double distance = distance_to(shape, point->at, job->nudge);
        if (gap_shortened(shape_gap(shape, distance)) > reach_of(shape->op, point->bounds))
            continue;
        combine(job, shape, point, distance);
        allow_for_far_shapes(point, beyond);
    }
}

static void swap(ShapePoint *a, ShapePoint *b)
{
    const ShapePoint first = *a;
    *a = *b;
    *b = first;
}

/* Applies the selected shapes. Moves the points that are still unknown to the front, and returns
 * their number. */
static size_t attempt(const Job *job, ShapePoint *points, size_t count, Reach beyond)
{
    for (ShapePoint *point = points; point < points + count; point++) {
        point->bounds = (Range){point->value, point->value};
        point->new_material = point->material;
        point->knows_material = true;
        allow_for_far_shapes(point, beyond);
    }
    for (const Shape *shape; (shape = selection_take(job->near));) {
        if (shape->op == OP_PAINT)
            paint(shape, points, count, job->nudge, beyond);
        else
            apply(job, shape, points, count, beyond);
    }
    size_t unknown = 0;
    for (ShapePoint *point = points; point < points + count; point++) {
        if (job->wants_materials ? !point->knows_material : point->bounds.min < point->bounds.max)
            swap(&points[unknown++], point);
        else if (job->wants_materials)
            point->material = point->new_material;
        else
            point->value = point->bounds.min;
    }
    return unknown;
}

/* Moves the points in the lower half of the box to the front, and returns their number. */
static size_t split(ShapePoint *points, size_t count, Box box)
{
    const Vec3 size = vec3_sub(box.max, box.min);
    const int axis = size.x == vec3_largest(size) ? 0 : size.y > size.z ? 1 : 2;
    const double middle = box_center(box).at[axis];
    size_t lower = 0;
    for (size_t i = 0; i < count; i++) {
        if (points[i].at.at[axis] < middle)
            swap(&points[lower++], &points[i]);
    }
    return lower;
}

/* `needed` is the reach that the points' values call for, and `beyond` is where the next shape may
 * lie. The reach also grows by itself, since a shape can make a value larger. */
static double longer(double reach, double needed, double beyond)
{
    return MAX(2 * reach + 1, 1.25 * MIN(needed, beyond));
}

/* An attempt reaches no farther than the points' values call for, plus `slack`. */
static void resolve(const Job *job, ShapePoint *points, size_t count, Reach reach, double slack)
{
    while (count > 0) {
        Box box = {points[0].at, points[0].at};
        Reach needed = {0, 0};
        for (const ShapePoint *point = points; point < points + count; point++) {
            box = box_join(box, (Box){point->at, point->at});
            needed = (Reach){MAX(needed.fill, point->value), MAX(needed.empty, -point->value)};
        }
        reach =
            (Reach){MIN(reach.fill, needed.fill + slack), MIN(reach.empty, needed.empty + slack)};
        const bool can_split = vec3_largest(vec3_sub(box.max, box.min)) >= MIN_SPLIT_CELLS;
        const size_t most = can_split ? MOST_SHAPES : SIZE_MAX;
        const Reach beyond = select_near(job->near, job->index, box, reach, most);
        if (job->near->count > most) {
            const size_t lower = split(points, count, box);
            resolve(job, points, lower, reach, slack);
            points += lower;
            count -= lower;
            continue;
        }
        if (job->wants_materials) {
            ShapeSearch paints = shape_search(job->index, OP_PAINT, box, MAX_PAINT_SHIFT);
            selection_add(job->near, &paints);
        }
        if (job->near->count == 0 && beyond.fill >= needed.fill && beyond.empty >= needed.empty)
            return;
        count = attempt(job, points, count, beyond);
        reach = (Reach){longer(reach.fill, needed.fill, beyond.fill),
                        longer(reach.empty, needed.empty, beyond.empty)};
        slack = 2 * slack + 1;
    }
}

void shape_points_values(const ShapeIndex *index, ShapePoint *points, size_t count)
{
    Selection near;
    resolve(&(Job){index, false, LATTICE_NUDGE, &near}, points, count, (Reach){8, 8}, 0.01);
}

/* Most of these points are crossings, whose values end near 0. */
void shape_points_materials(const ShapeIndex *index, ShapePoint *points, size_t count, double nudge)
{
    Selection near;
    resolve(&(Job){index, true, nudge, &near}, points, count, (Reach){1, 1}, 1);
}
