/* Ray forms: tracing a shape directly. Pure functions; lengths are level-0 cells.
 *
 * These meet the true shape, with no lattice nudge and no blend. A ray that only touches a shape
 * does not cross it. */
#pragma once

#include "base/buffer.h"
#include "engine/field/shape.h"

/* A stretch of a ray in solid, cut to the ray's range. */
typedef struct Span {
    Boundary in, out;
} Span;

struct RayForm {
    /* The first crossing in the ray's range, in or out. */
    bool (*first_hit)(const Shape *shape, const Ray *ray, Boundary *hit);

    /* Optional. Appends each Span in order, or only the first. */
    void (*spans)(const Shape *shape, const Ray *ray, bool first_only, Buffer *spans);

    /* Optional. Whether any part of the ray is inside. */
    bool (*intersects)(const Shape *shape, const Ray *ray);
};

/* These use the kind's own function, or else the next best, or else march by its distance. That
 * spends `steps_left`, and if it ends below zero the answer means nothing. */
bool shape_first_hit(const Shape *shape, const Ray *ray, Boundary *hit, int64_t *steps_left);
void shape_spans(const Shape *shape, const Ray *ray, bool first_only, Buffer *spans,
                 int64_t *steps_left);
bool shape_intersects(const Shape *shape, const Ray *ray, int64_t *steps_left);

/* A convex shape meets a whole line in one span at most, which answers everything. */

#define WHOLE_LINE ((Span){{.t = -INFINITY, .entering = true}, {.t = INFINITY}})
#define NO_SPAN ((Span){{.t = INFINITY, .entering = true}, {.t = -INFINITY}})

static inline bool span_is_empty(Span span)
{
    return !(span.in.t < span.out.t);
}

Span span_meet(Span a, Span b);

/* Of two parts of one convex shape. */
Span span_join(Span a, Span b);

/* Where the line is within `half_width` of `center` along a unit axis. */
Span span_in_slab(const Ray *ray, Vec3 center, Vec3 axis, double half_width);

/* Where it is within `radius` of a point; or, with a unit `axis`, of the line through that. */
Span span_in_round(const Ray *ray, Vec3 center, Vec3 axis, double radius);

/* Where the ray is in a box, which may be empty; without normals, and quick. */
Range ray_in_box(const Ray *ray, Box box);

bool convex_first_hit(Span span, const Ray *ray, Boundary *hit);
void convex_spans(Span span, const Ray *ray, Buffer *spans);
bool convex_intersects(Span span, const Ray *ray);

/* Defines the RayForm `name` from a function that gives a shape's span on a whole line. */
#define CONVEX_FORM(name, span_of)                                                                 \
    static bool name##_first_hit(const Shape *shape, const Ray *ray, Boundary *hit)                \
    {                                                                                              \
        return convex_first_hit(span_of(shape, ray), ray, hit);                                    \
    }                                                                                              \
    static void name##_spans(const Shape *shape, const Ray *ray, bool first_only, Buffer *spans)   \
    {                                                                                              \
        (void)first_only;                                                                          \
        convex_spans(span_of(shape, ray), ray, spans);                                             \
    }                                                                                              \
    static bool name##_intersects(const Shape *shape, const Ray *ray)                              \
    {                                                                                              \
        return convex_intersects(span_of(shape, ray), ray);                                        \
    }                                                                                              \
    static const RayForm name = {name##_first_hit, name##_spans, name##_intersects}
