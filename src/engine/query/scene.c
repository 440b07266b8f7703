#include "engine/query/scene.h"

Outcome scene_open(Scene *scene, const QueryContext *context, Box box, Buffer *shapes)
{
    const Reader *reader = context->reader;
    if (!reader->scratch)
        return OUTCOME_YIELDED;
    Extent points = extent_around(box_grow(box, 1));
    field_gather(reader->snapshot->field, extent_box(points), shapes);
    bool ok = !shapes->failed && brickset_require(reader->bricks, reader->chunks->cache,
                                                  reader->snapshot, grid_of_extent(0, points));
    *scene = (Scene){.ground = reader_ground(reader), .field_shapes = shape_list(shapes)};
    return reader_await_bricks(reader, ok, context->error);
}

/* Returns the brick that holds a lattice point, if any, and sets `point` to the index within it. */
static const FineBrick *brick_holding(const Scene *scene, const int32_t at[3], int *point)
{
    Extent place = bricks_holding(extent_at(at));
    *point = brick_point(at);
    for (size_t i = 0; i < scene->ground.brick_count; i++) {
        const PlacedBrick *placed = &scene->ground.bricks[i];
        if (placed->version.place.lod == 0 && extent_holds(place, placed->version.place.at))
            return placed->brick;
    }
    return NULL;
}

static void corner_of(const Scene *scene, int corner, int32_t at[3])
{
    for (int axis = 0; axis < 3; axis++)
        at[axis] = scene->cell[axis] + (corner >> axis & 1);
}

/* Returns the value that meshing would sample at a corner of the current cell. */
static double lattice_value(const Scene *scene, int corner)
{
    int32_t at[3];
    int index;
    corner_of(scene, corner, at);
    const FineBrick *brick = brick_holding(scene, at, &index);
    if (brick && brick->distances[index] != UNEDITED)
        return distance_decode(brick->distances[index]);

    const Source *source = scene->ground.field->source;
    Vec3 point = vec3(at[0], at[1], at[2]);
    double value = source->distance_bound(source, point, vec3(0, 1, 0)).value;
    for (size_t i = 0; i < scene->field_shapes.count; i++) {
        const Shape *shape = scene->field_shapes.shapes[i];
        value = shape_combine(shape, value, shape_lattice_distance(shape, point));
    }
    return value;
}

static void enter_cell(Scene *scene, Vec3 point)
{
    Extent cell = extent_around((Box){point, point});
    if (scene->has_cell && memcmp(scene->cell, cell.min, sizeof scene->cell) == 0)
        return;
    memcpy(scene->cell, cell.min, sizeof scene->cell);
    scene->has_cell = true;
    scene->cell_is_edited = false;
    for (int corner = 0; corner < 8 && !scene->cell_is_edited; corner++) {
        int32_t at[3];
        int index;
        corner_of(scene, corner, at);
        const FineBrick *brick = brick_holding(scene, at, &index);
        scene->cell_is_edited = brick && brick->distances[index] != UNEDITED;
    }
    for (int corner = 0; corner < 8 && scene->cell_is_edited; corner++)
        scene->corners[corner] = lattice_value(scene, corner);
}

static Vec3 within_cell(const Scene *scene, Vec3 point)
{
    return vec3_sub(point, vec3(scene->cell[0], scene->cell[1], scene->cell[2]));
}

static double weight_of(int corner, Vec3 within)
{
    double weight = 1;
    for (int axis = 0; axis < 3; axis++)
        weight *= corner >> axis & 1 ? within.at[axis] : 1 - within.at[axis];
    return weight;
}

static DistanceBound trilinear_bound(const Scene *scene, Vec3 within, Vec3 direction)
{
    double value = 0;
    Vec3 steepest = vec3_splat(0);
    for (int corner = 0; corner < 8; corner++) {
        value += scene->corners[corner] * weight_of(corner, within);
        for (int axis = 0; axis < 3; axis++) {
            double rise = fabs(scene->corners[corner] - scene->corners[corner ^ 1 << axis]);
            steepest.at[axis] = MAX(steepest.at[axis], rise);
        }
    }
    return bound_of(value, vec3_dot(steepest, vec3_abs(direction)), INFINITY);
}

static DistanceBound field_bound(const Scene *scene, Vec3 point, Vec3 direction)
{
    const Source *source = scene->ground.field->source;
    DistanceBound bound = source->distance_bound(source, point, direction);
    for (size_t i = 0; i < scene->field_shapes.count; i++)
        bound = shape_combine_bound(scene->field_shapes.shapes[i], bound, point);
    return bound;
}

static DistanceBound ground_bound(Scene *scene, Vec3 point, Vec3 direction)
{
    if (scene->ground.brick_count == 0)
        return field_bound(scene, point, direction);
    enter_cell(scene, point);
    Vec3 within = within_cell(scene, point);
    DistanceBound bound = scene->cell_is_edited ? trilinear_bound(scene, within, direction)
                                                : field_bound(scene, point, direction);
    /* The bound ends with the cell, since the next may differ in whether it is edited. */
    double exit =
        ray_in_box(&(Ray){within, direction, {0, 2}}, (Box){vec3_splat(0), vec3_splat(1)}).max;
    bound.horizon = MIN(bound.horizon, exit);
    bound.clearance = MIN(bound.clearance, exit);
    return bound;
}

DistanceBound scene_distance_bound(const void *scene, Vec3 point, Vec3 direction)
{
    Scene *self = (Scene *)scene;
    DistanceBound bound = ground_bound(self, point, direction);
    for (size_t i = 0; i < self->request_shapes.count; i++)
        bound = shape_combine_bound(self->request_shapes.shapes[i], bound, point);
    return bound;
}

/* Returns the material that edits gave the nearest solid corner of the cell, or NATURAL. */
static uint8_t edited_material(const Scene *scene, Vec3 point)
{
    uint8_t material = NATURAL;
    double nearest = -1;
    for (int corner = 0; corner < 8; corner++) {
        double weight = weight_of(corner, within_cell(scene, point));
        if (weight <= nearest ||
            (scene->cell_is_edited ? scene->corners[corner] : lattice_value(scene, corner)) >= 0)
            continue;
        int32_t at[3];
        int index;
        corner_of(scene, corner, at);
        const FineBrick *brick = brick_holding(scene, at, &index);
        material = brick ? brick->materials[index] : NATURAL;
        nearest = weight;
    }
    return material;
}

PointSample scene_sample(Scene *scene, Vec3 point)
{
    double value = ground_bound(scene, point, vec3(0, 1, 0)).value;
    PointSample sample = {.material = scene->ground.brick_count > 0 ? edited_material(scene, point)
                                                                    : NATURAL};
    if (sample.material == NATURAL)
        sample.material = field_material_at(scene->ground.field, point);
    for (size_t i = 0; i < scene->request_shapes.count; i++) {
        const Shape *shape = scene->request_shapes.shapes[i];
        double distance = shape_distance(shape, point);
        if (shape_gives_material(shape, value, distance))
            sample.material = shape->material;
        if (shape->op == OP_ADD ? distance < value
                                : (shape->op == OP_SUBTRACT ? -distance : distance) > value)
            sample.shape = shape;
        value = shape_combine(shape, value, distance);
    }
    sample.solid = value < 0;
    return sample;
}
