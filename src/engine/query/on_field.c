/* Traces a ray against the true surface, with no mesh. The field's shapes cut the ray into
 * intervals, as a request's shapes do. Beneath them, a plane is solved in closed form and any other
 * source is marched. Near edits and blends the whole scene is marched. */
#include "engine/query/scene.h"
#include "engine/query/surfaces.h"

/* The next piece of the ray, and the surface that it may begin at. */
typedef struct Piece {
    Trace *trace;
    Ray ray;
    const SideChange *start;
} Piece;

static void piece_begins(const Piece *piece, bool inside)
{
    if (!piece->start) {
        walk_report_side(piece->trace, piece->ray.t.min, inside);
        return;
    }
    /* The surface is one of the field's shapes, so it has no index, and paint may cover it. */
    SideChange change = {piece->start->at, MATERIAL_UNKNOWN, NULL};
    change.at.entering = inside;
    collector_add(&piece->trace->collector, &change);
}

static void pass(Trace *trace, Boundary at)
{
    collector_add(&trace->collector, &(SideChange){at, MATERIAL_UNKNOWN, NULL});
}

static void march_piece(Piece piece, const Scene *scene)
{
    Trace *trace = piece.trace;
    Marcher marcher = {scene_distance_bound, scene, &trace->work_left};
    piece_begins(&piece, march_is_inside(&marcher, &piece.ray));
    Boundary boundary;
    while (!trace->collector.finished) {
        /* After a crossing, one short step is enough to show that it was not just a touch. */
        Ray leg = piece.ray;
        if (trace->collector.has_pending)
            leg.t.max = MIN(leg.t.max, leg.t.min + MARCH_LEAST_STEP);
        MarchResult marched = march(&marcher, &leg, &boundary);
        if (marched == MARCH_EXHAUSTED || (marched == MARCH_CLEAR && leg.t.max == piece.ray.t.max))
            return;
        if (marched == MARCH_CROSSED)
            pass(trace, boundary);
        else
            collector_advance(&trace->collector, leg.t.max);
        piece.ray.t.min = marched == MARCH_CROSSED ? leg.t.min : leg.t.max;
    }
}

static void solve_piece(Piece piece, const Shape *shape)
{
    Boundary hit;
    bool crosses = shape_first_hit(shape, &piece.ray, &hit, &piece.trace->work_left);
    piece_begins(&piece, crosses ? !hit.entering
                                 : shape_intersects(shape, &piece.ray, &piece.trace->work_left));
    if (crosses)
        pass(piece.trace, hit);
}

/* Traces a range that has no edits. Returns false when out of memory. */
static bool trace_field(Trace *trace, const Field *field, Range t)
{
    Ray ray = {trace->ray.origin, trace->ray.direction, t};
    ShapeList shapes = shape_list(&trace->field_shapes);
    if (trace->field_shapes.failed ||
        !intervals_cut(&trace->field_intervals, shapes, &ray, &trace->work_left))
        return false;
    const Buffer *list = &trace->field_intervals.list;
    for (size_t i = 0; i < BUFFER_COUNT(list, Interval) && !trace->collector.finished; i++) {
        const Interval *interval = &BUFFER_ITEMS(list, Interval)[i];
        Piece piece = {
            trace, {ray.origin, ray.direction, interval->t}, i > 0 ? &interval->start : NULL};
        if (interval->effect == EFFECT_BLEND)
            march_piece(piece, &(Scene){.ground.field = field, .field_shapes = shapes});
        else if (interval->effect != EFFECT_NONE)
            piece_begins(&piece, interval->effect == EFFECT_SOLID);
        else if (field->source->as_shape)
            solve_piece(piece, field->source->as_shape);
        else
            march_piece(piece, &(Scene){.ground.field = field});
    }
    return true;
}

static Range range_in(const Walk *walk, const Walker *cube)
{
    /* The lattice ray's ends are rounded, and the interval's are not. */
    Range t = {walk_t(walk, cube->t_enter), walk_t(walk, MIN(cube->t_exit, walk->ray.length))};
    return (Range){t.min, same_place(t.max, walk->interval.t.max) ? walk->interval.t.max : t.max};
}

static Outcome outcome_of(bool ok, const QueryContext *context)
{
    return ok || error_no_memory(context->error) ? OUTCOME_DONE : OUTCOME_FAILED;
}

Outcome field_trace_cube(Trace *trace, const QueryContext *context, const Walker *cube, Extent path,
                         bool *traced)
{
    const Snapshot *snapshot = context->reader->snapshot;
    *traced = snapshot->field->source->as_shape && !snapshot_has_edits(snapshot, 0, path);
    if (!*traced)
        return OUTCOME_DONE;
    field_gather(snapshot->field, extent_box(path), &trace->field_shapes);
    ShapeList shapes = shape_list(&trace->field_shapes);
    for (size_t i = 0; i < shapes.count; i++)
        *traced &= shapes.shapes[i]->blend == 0 && shapes.shapes[i]->kind->form;
    return outcome_of(!*traced || trace_field(trace, snapshot->field, range_in(&trace->walk, cube)),
                      context);
}

/* Returns the range from where the ray first comes near a brick to where it last leaves one. */
static Range range_near_edits(const Scene *scene, const Ray *ray)
{
    Range near = {INFINITY, -INFINITY};
    for (size_t i = 0; i < scene->ground.brick_count; i++) {
        Box box = extent_box(brick_points(scene->ground.bricks[i].version.place.at));
        Range t = ray_in_box(ray, box_grow(box, 1.001));
        if (t.min <= t.max)
            near = (Range){MIN(near.min, t.min), MAX(near.max, t.max)};
    }
    return near;
}

Outcome field_trace_chunk(Trace *trace, const QueryContext *context, const Walker *chunk)
{
    Ray ray = {trace->ray.origin, trace->ray.direction, range_in(&trace->walk, chunk)};
    const LatticeRay *lattice_ray = &trace->walk.ray;
    Box path = box_around(lattice_ray_at(lattice_ray, chunk->t_enter),
                          lattice_ray_at(lattice_ray, MIN(chunk->t_exit, lattice_ray->length)));
    Scene scene;
    Outcome outcome = scene_open(&scene, context, path, &trace->field_shapes);
    if (outcome != OUTCOME_DONE)
        return outcome;

    trace->work_left -= EMPTY_CHUNK_WORK;
    bool is_blend = trace->walk.interval.effect == EFFECT_BLEND;
    scene.request_shapes = is_blend ? shape_list(&trace->request_shapes) : (ShapeList){0};
    Range marched = is_blend ? ray.t : range_near_edits(&scene, &ray);
    const Field *field = scene.ground.field;
    bool ok = marched.min == ray.t.min ||
              trace_field(trace, field, (Range){ray.t.min, MIN(marched.min, ray.t.max)});
    if (ok && marched.min <= marched.max) {
        march_piece((Piece){trace, {ray.origin, ray.direction, marched}, NULL}, &scene);
        ok = marched.max == ray.t.max || trace_field(trace, field, (Range){marched.max, ray.t.max});
    }
    brickset_clear(context->reader->bricks);
    return outcome_of(ok, context);
}

Outcome field_describe_hit(Trace *trace, const QueryContext *context)
{
    SideChange *hit = &trace->collector.hit;
    Vec3 point = ray_at(&trace->ray, hit->at.t);
    Vec3 limit = vec3_splat(8.0 * WORLD_CELLS);
    point = vec3_max(vec3_min(point, limit), vec3_scale(limit, -1));
    Scene scene;
    Outcome outcome = scene_open(&scene, context, (Box){point, point}, &trace->field_shapes);
    if (outcome != OUTCOME_DONE)
        return outcome;

    scene.request_shapes = shape_list(&trace->request_shapes);
    bool was_marched = vec3_dot(hit->at.normal, hit->at.normal) == 0;
    if (was_marched) {
        Vec3 facing = vec3_scale(trace->ray.direction, hit->at.entering ? -1 : 1);
        hit->at.normal =
            march_normal(&(Marcher){scene_distance_bound, &scene, NULL}, point, facing);
    }
    /* The material is sampled just inside the solid, where rounding cannot put the point in air. */
    PointSample sample =
        scene_sample(&scene, vec3_step(point, vec3_normalize(hit->at.normal), -1e-4));
    hit->material = sample.material;
    hit->shape = was_marched ? sample.shape : hit->shape;
    brickset_clear(context->reader->bricks);
    return OUTCOME_DONE;
}
