/* Shapes, which are defined by signed distance functions and combined by union, difference and
 * intersection. A Shape is a plain value, and any thread may use it. */
#pragma once

#include "base/error.h"
#include "engine/field/march.h"
#include "wire/protocol.gen.h"

extern const int shape_key_sizes[SHAPE_KEY_COUNT];

/* Only a config's shapes can paint, so this op follows those of the protocol. */
#define OP_PAINT SHAPE_OP_COUNT

typedef struct Shape Shape;
typedef struct ShapeKind ShapeKind;
typedef struct RayForm RayForm;

/* A shape as the user gave it, in metres. */
typedef struct ShapeSpec {
    const ShapeKind *kind;
    ShapeOp op;
    uint8_t material;
    unsigned given; /* a bit for each ShapeKey */
    double numbers[SHAPE_KEY_COUNT][4];
} ShapeSpec;

#define SHAPE_DEFAULTS ((ShapeSpec){.numbers[SHAPE_ROTATION] = {0, 0, 0, 1}})

/* A shape that is ready to use, in level-0 cells. */
struct Shape {
    const ShapeKind *kind;
    ShapeOp op;
    uint8_t material;
    double blend;
    Vec3 center;
    Vec3 axes[3]; /* a box uses all three; a capsule or cylinder uses the first */
    Vec3 half_size;
    double radius;
    Box bounds;
};

struct ShapeKind {
    const char *name;
    unsigned required, optional; /* ShapeKey bits */

    /* Checks a shape whose keys are in place, and sets its bounds. */
    bool (*finish)(Shape *shape, Error *error);

    /* Returns the exact signed distance from a point that is given relative to the centre. */
    double (*distance)(const Shape *shape, Vec3 offset);

    const RayForm *form; /* optional: see form.h */
};

static inline bool shape_kind_takes(const ShapeKind *kind, ShapeKey key)
{
    return (kind->required | kind->optional | 1U << SHAPE_BLEND) >> key & 1;
}

/* This list ends with NULL. */
extern const ShapeKind *const shape_kinds[];

/* Finds a kind by name. The error lists the choices. */
const ShapeKind *shape_kind_find(const char *name, size_t size, Error *error);

/* Checks a spec and converts it. An error names the key, and `culprit` gets it, or
 * SHAPE_KEY_COUNT where no single key is to blame. */
bool shape_make(const ShapeSpec *spec, double cell_size, Shape *shape, ShapeKey *culprit,
                Error *error);

static inline double shape_distance(const Shape *shape, Vec3 point)
{
    return shape->kind->distance(shape, vec3_sub(point, shape->center));
}

/* Lattice points are moved this far along each axis before they are tested, so that a face at a
 * whole coordinate includes the points on its low side and excludes those on its high side. */
#define LATTICE_NUDGE (1.0 / 1024)

static inline double shape_lattice_distance(const Shape *shape, Vec3 point)
{
    Vec3 offset = vec3_add(vec3_sub(point, shape->center), vec3_splat(LATTICE_NUDGE));
    return shape->kind->distance(shape, offset);
}

/* Returns bounds on shape_lattice_distance() over the box. */
Range shape_distance_bounds(const Shape *shape, Box box);

/* Returns exactly the smaller value where the two differ by `blend` or more. It is monotonic in
 * both. */
static inline double smooth_min(double a, double b, double blend)
{
    double overlap = blend - fabs(a - b);
    return overlap > 0 ? MIN(a, b) - overlap * overlap / (4 * blend) : MIN(a, b);
}

/* Returns the field's value once the shape is applied to it. The shape must not be one that paints.
 */
static inline double shape_combine(const Shape *shape, double value, double distance)
{
    if (shape->op == OP_ADD)
        return smooth_min(value, distance, shape->blend);
    return -smooth_min(-value, shape->op == OP_SUBTRACT ? distance : -distance, shape->blend);
}

/* Like shape_combine(), for the DistanceBound at a point of a march. */
DistanceBound shape_combine_bound(const Shape *shape, DistanceBound bound, Vec3 point);

/* Whether the shape sets a point's material. What was solid keeps its material, and elsewhere the
 * nearest surface gives it. */
static inline bool shape_gives_material(const Shape *shape, double value, double distance)
{
    return shape->op == OP_ADD && value >= 0 && distance < value;
}
