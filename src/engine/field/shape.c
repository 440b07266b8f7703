#include "engine/field/shape.h"

#include "base/text.h"
#include "core/key.h"

/* Each kind is a ShapeKind named `NAME_kind`, in shapes/NAME.c. */
#define DECLARE(name) extern const ShapeKind name##_kind;
#define LIST(name) &name##_kind,
#define SIZE(key, name, size) [key] = (size),

SHAPE_KINDS(DECLARE)
const ShapeKind *const shape_kinds[] = {SHAPE_KINDS(LIST) NULL};
const int shape_key_sizes[SHAPE_KEY_COUNT] = {SHAPE_KEYS(SIZE)};

/* This is far past the world's walls, but short of where lengths lose their precision. */
#define MAX_SHAPE_CELLS (4.0 * WORLD_CELLS)

const ShapeKind *shape_kind_find(const char *name, size_t size, Error *error)
{
    int found = text_find(kind_names, name, size);
    if (found >= 0)
        return shape_kinds[found];
    error_set(error, ERROR_BAD_REQUEST, "kind must be %s, not %s", text_choices(kind_names).text,
              text_quote(name, size).text);
    return NULL;
}

static bool check_key(const ShapeSpec *spec, ShapeKey key, double cell_size, Error *error)
{
    const ShapeKind *kind = spec->kind;
    const char *name = shape_key_names[key];
    unsigned bit = 1U << key;
    if (!(spec->given & bit)) {
        return !(kind->required & bit) ||
               FAIL(error, ERROR_BAD_REQUEST, "a %s needs %s", kind->name, name);
    }
    if (!shape_kind_takes(kind, key))
        return FAIL(error, ERROR_BAD_REQUEST, "a %s has no %s", kind->name, name);

    double largest = 0;
    for (int i = 0; i < shape_key_sizes[key]; i++) {
        double number = spec->numbers[key][i];
        if ((key == SHAPE_RADIUS || key == SHAPE_HALF_SIZE) && number <= 0)
            return FAIL(error, ERROR_BAD_REQUEST, "%s must be above 0", name);
        if (key == SHAPE_BLEND && number < 0)
            return FAIL(error, ERROR_BAD_REQUEST, "%s must not be negative", name);
        largest = MAX(largest, fabs(number));
    }
    if (key == SHAPE_ROTATION) {
        return (largest > 1e-6 && largest < 1e6) ||
               FAIL(error, ERROR_BAD_REQUEST, "%s must be a quaternion, such as 0 0 0 1", name);
    }
    if (largest > MAX_SHAPE_CELLS * cell_size) {
        bool is_point = key == SHAPE_CENTER || key == SHAPE_FROM || key == SHAPE_TO;
        return FAIL(error, is_point ? ERROR_BAD_REQUEST : ERROR_TOO_LARGE,
                    "%s reaches far outside the world, which ends at %.0f m", name,
                    WORLD_CELLS * cell_size);
    }
    return true;
}

static Vec3 spec_vector(const ShapeSpec *spec, ShapeKey key, double cell_size)
{
    const double *numbers = spec->numbers[key];
    return vec3_divide(vec3(numbers[0], numbers[1], numbers[2]), cell_size);
}

static void set_rotation(Shape *shape, const double quaternion[4])
{
    Vec3 imaginary = vec3(quaternion[0], quaternion[1], quaternion[2]);
    double scale = 2 / (vec3_dot(imaginary, imaginary) + quaternion[3] * quaternion[3]);
    for (int i = 0; i < 3; i++) {
        Vec3 turn = vec3_step(vec3_cross(imaginary, shape->axes[i]), shape->axes[i], quaternion[3]);
        shape->axes[i] = vec3_step(shape->axes[i], vec3_cross(imaginary, turn), scale);
    }
}

static void set_segment(Shape *shape, Vec3 from, Vec3 to)
{
    shape->center = box_center((Box){from, to});
    shape->half_size.x = vec3_length(vec3_sub(to, from)) / 2;
    if (shape->half_size.x > 0)
        shape->axes[0] = vec3_normalize(vec3_sub(to, from));
}

bool shape_make(const ShapeSpec *spec, double cell_size, Shape *shape, ShapeKey *culprit,
                Error *error)
{
    for (*culprit = 0; *culprit < SHAPE_KEY_COUNT; ++*culprit) {
        if (!check_key(spec, *culprit, cell_size, error))
            return false;
    }
    *shape = (Shape){
        .kind = spec->kind,
        .op = spec->op,
        .material = spec->material,
        .blend = spec->numbers[SHAPE_BLEND][0] / cell_size,
        .center = spec_vector(spec, SHAPE_CENTER, cell_size),
        .axes = {vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)},
        .half_size = spec_vector(spec, SHAPE_HALF_SIZE, cell_size),
        .radius = spec->numbers[SHAPE_RADIUS][0] / cell_size,
    };
    if (spec->given & 1U << SHAPE_ROTATION)
        set_rotation(shape, spec->numbers[SHAPE_ROTATION]);
    if (spec->given & 1U << SHAPE_FROM) {
        set_segment(shape, spec_vector(spec, SHAPE_FROM, cell_size),
                    spec_vector(spec, SHAPE_TO, cell_size));
    }
    return spec->kind->finish(shape, error);
}

Range shape_distance_bounds(const Shape *shape, Box box)
{
    box = box_grow(box, 2 * LATTICE_NUDGE);
    double middle = shape->kind->distance(shape, vec3_sub(box_center(box), shape->center));
    double spread = vec3_length(vec3_sub(box.max, box.min)) / 2;
    double gap = box_distance(box, shape->bounds);
    return (Range){gap > 0 ? MAX(gap, middle - spread) : middle - spread, middle + spread};
}

static DistanceBound negated(DistanceBound bound)
{
    /* Zero is air, so a zero's clearance does not carry over when the sides are exchanged. */
    bound.clearance = bound.value == 0 ? 0 : bound.clearance;
    bound.value = -bound.value;
    return bound;
}

DistanceBound shape_combine_bound(const Shape *shape, DistanceBound bound, Vec3 point)
{
    double distance = shape_distance(shape, point);
    DistanceBound own = bound_of(shape->op == OP_INTERSECT ? distance : -distance, 1, INFINITY);
    DistanceBound sharp = shape->op == OP_ADD ? negated(bound_greater(negated(bound), own))
                                              : bound_greater(bound, own);

    /* A blend is no steeper than its parts, and changes no sign farther than `blend` from the
     * shape. */
    DistanceBound combined =
        bound_of(shape_combine(shape, bound.value, distance), sharp.slope, sharp.horizon);
    double unblended = shape->blend > 0 ? fabs(distance) - shape->blend : INFINITY;
    combined.clearance = MAX(combined.clearance, MIN(sharp.clearance, unblended));
    return combined;
}
