/* Intersects rays with shapes. A RayForm is a kind of shape's closed-form solution. Lengths are
 * level-0 cells. These functions keep no state, so any thread may call them.
 *
 * Rays meet the true shape, with no lattice nudge and no blend. A ray that only touches a shape
 * does not cross it. */
#pragma once

#include "base/buffer.h"
#include "engine/field/shape.h"

/* A span is an interval of a ray that lies in solid, clipped to the ray's range. */
typedef struct Span {
    Boundary in, out;
} Span;

struct RayForm {
    /* Finds the first crossing in the ray's range, whether it enters or leaves. */
    bool (*first_hit)(const Shape *shape, const Ray *ray, Boundary *hit);

    /* Optional. Appends each Span in order, or only the first. */
    void (*spans)(const Shape *shape, const Ray *ray, bool first_only, Buffer *spans);

    /* Optional. Returns whether any part of the ray is inside. */
    bool (*intersects)(const Shape *shape, const Ray *ray);
};

/* These use the best function that the shape's RayForm has, or else march by the shape's distance.
 * Marching spends `steps_left`. If that ends below zero, the answer is meaningless. */
bool shape_first_hit(const Shape *shape, const Ray *ray, Boundary *hit, int64_t *steps_left);
void shape_spans(const Shape *shape, const Ray *ray, bool first_only, Buffer *spans,
                 int64_t *steps_left);
bool shape_intersects(const Shape *shape, const Ray *ray, int64_t *steps_left);

/* A convex shape has at most one span on a ray with an unlimited range, and every query can be
 * answered from that span. The functions below that return a Span ignore the ray's range. */

#define FULL_SPAN ((Span){{.t = -INFINITY, .entering = true}, {.t = INFINITY}})
#define NO_SPAN ((Span){{.t = INFINITY, .entering = true}, {.t = -INFINITY}})

static inline bool span_is_empty(Span span)
{
    return !(span.in.t < span.out.t);
}

Span span_meet(Span a, Span b);

/* Returns the union of the spans of two parts of one convex shape. */
Span span_join(Span a, Span b);

/* Returns the span that is within `half_width` of `center` along a unit axis. */
Span span_in_slab(const Ray *ray, Vec3 center, Vec3 axis, double half_width);

/* Returns the span that is within `radius` of `center`, if `axis` is zero. With a unit `axis` it
 * returns the span in the infinite cylinder around that axis. */
Span span_in_round(const Ray *ray, Vec3 center, Vec3 axis, double radius);

/* Returns the part of the ray's range that is in a box, which may be empty. It finds no normals. */
Range ray_in_box(const Ray *ray, Box box);

bool convex_first_hit(Span span, const Ray *ray, Boundary *hit);
void convex_spans(Span span, const Ray *ray, Buffer *spans);
bool convex_intersects(Span span, const Ray *ray);

/* Defines the RayForm `name` from a function that returns a convex shape's one span. */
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
