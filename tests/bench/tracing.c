/* Compares each shape's closed form with marching it, on the same rays. Prints Markdown rows. */
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "engine/field/form.h"

enum {
    RAYS = 20000,
    PASSES = 7,
};

static Ray rays[RAYS];

static Vec3 random_in_cube(double half_side)
{
    static unsigned short state[3];
    Vec3 point;
    for (int axis = 0; axis < 3; axis++)
        point.at[axis] = (2 * erand48(state) - 1) * half_side;
    return point;
}

/* Returns nanoseconds per ray in the quickest pass. `hits` gets each t, or −1 for a miss. */
static double time_rays(const Shape *shape, double *hits)
{
    int64_t least = INT64_MAX;
    for (int pass = 0; pass < PASSES; pass++) {
        int64_t steps_left = INT64_MAX;
        int64_t began = clock_now();
        for (int i = 0; i < RAYS; i++) {
            Boundary hit;
            hits[i] = shape_first_hit(shape, &rays[i], &hit, &steps_left) ? hit.t : -1;
        }
        int64_t took = clock_now() - began;
        least = MIN(least, took);
    }
    return (double)least / RAYS;
}

static void compare(Shape shape)
{
    static double direct[RAYS];
    static double marched[RAYS];
    double direct_ns = time_rays(&shape, direct);
    ShapeKind formless = *shape.kind;
    formless.form = NULL;
    shape.kind = &formless;
    double marched_ns = time_rays(&shape, marched);
    int hits = 0;
    int agreeing = 0;
    for (int i = 0; i < RAYS; i++) {
        hits += direct[i] >= 0;
        agreeing += fabs(direct[i] - marched[i]) < 1e-8;
    }
    printf("| %s | %.0f%% | %.2f%% | %.0f | %.0f | %.1f |\n", formless.name, 100.0 * hits / RAYS,
           100.0 * agreeing / RAYS, direct_ns, marched_ns, marched_ns / direct_ns);
}

int main(void)
{
    for (int i = 0; i < RAYS; i++) {
        Vec3 from = random_in_cube(30);
        rays[i] = (Ray){from, vec3_normalize(vec3_sub(random_in_cube(3), from)), {0, 100}};
    }
    for (const ShapeKind *const *kind = shape_kinds; *kind; kind++) {
        ShapeSpec spec = {.kind = *kind,
                          .given = (*kind)->required | (*kind)->optional,
                          .numbers = {[SHAPE_RADIUS] = {2.5},
                                      [SHAPE_HALF_SIZE] = {1.5, 2, 3},
                                      [SHAPE_ROTATION] = {0.1, 0.2, 0.3, 1},
                                      [SHAPE_FROM] = {-1, -2, 0},
                                      [SHAPE_TO] = {1, 2, 1}}};
        Shape shape;
        if (!shape_make(&spec, 1, &shape, &(ShapeKey){0}, &(Error){0}))
            return EXIT_FAILURE;
        compare(shape);
    }
    return EXIT_SUCCESS;
}
