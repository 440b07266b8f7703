/* Conservative advancement. The path is taken in short legs, and every triangle near a leg is
 * tested against the whole motion, so no speed can carry the body through one. The distance to a
 * triangle is convex in t, so Newton's method nears the first touch from one side and never passes
 * it. */
#include "engine/query/sweep.h"

#include "engine/query/cast.h"
#include "engine/query/nearest.h"
#include "engine/query/triangles.h"

#define TOUCHING 1e-9
#define LEAST_LEG 4.0
#define LEAST_RADIUS 1e-6

enum {
    NEWTON_STEPS = 64, /* a grazing contact takes about 30 */
    TRIANGLES_PER_STEP = 2,
};

typedef struct Facet {
    Vec3 corners[3]; /* from the ray's origin, in the body's frame */
    const Mesh *mesh;
    size_t number;
} Facet;

void sweep_begin(Sweep *sweep, Ray path, Body body, const ShapeSet *shapes, double cell_size)
{
    *sweep = (Sweep){.metres = path,
                     .cell_size = cell_size,
                     .radius = MAX(body.capsule.radius / cell_size, LEAST_RADIUS),
                     .half_height = body.capsule.half_height / cell_size,
                     .shapes = shapes,
                     .frame = frame_with_up(body.up),
                     .work_left = ray_chunk_limit(cell_size) * CHUNK_WORK,
                     .contact = {.inner_t = INFINITY, .distance = INFINITY}};
    sweep->inner_radius = sweep->radius;
    if (!lattice_ray_clip(&sweep->ray, vec3_divide(path.origin, cell_size), path.direction,
                          (Range){0, path.t.max / cell_size}, WORLD_CELLS, &sweep->ray_start))
        sweep->phase = SWEEP_DONE;
    sweep->way = frame_from_world(&sweep->frame, sweep->ray.direction);
    sweep->stride = sweep->ray.length;
}

static double skin_of(const Sweep *sweep)
{
    return MIN(SWEEP_SKIN, sweep->radius / 4);
}

static Nearest nearest_at(const Sweep *sweep, const Facet *facet, double t)
{
    return nearest_points(vec3_scale(sweep->way, t), sweep->half_height, facet->corners);
}

/* Returns the first time from `t` on at which the triangle is within `radius`, or infinity if that
 * is after `until`. */
static double time_of_touch(const Sweep *sweep, const Facet *facet, double radius, double t,
                            double until)
{
    for (int step = 0; step < NEWTON_STEPS && t <= until; step++) {
        Nearest nearest = nearest_at(sweep, facet, t);
        double gap = nearest.distance - radius;
        if (gap <= TOUCHING * (1 + t / 1e6))
            return t;
        double closing = -vec3_dot(nearest.away, sweep->way) / nearest.distance;
        if (closing <= 0)
            return INFINITY;
        t += gap / closing;
    }
    return t <= until ? t : INFINITY;
}

static void note_contact(Sweep *sweep, const Facet *facet, double t, Nearest nearest)
{
    const Vec3 *corners = facet->corners;
    const int closest = nearest_corner(corners, nearest.on_triangle);
    Vec3 face = vec3_cross(vec3_sub(corners[1], corners[0]), vec3_sub(corners[2], corners[0]));
    Contact *contact = &sweep->contact;
    contact->t = t;
    contact->position =
        vec3_add(sweep->ray.origin, frame_to_world(&sweep->frame, nearest.on_triangle));
    contact->normal = frame_to_world(
        &sweep->frame,
        vec3_normalize(nearest.distance > TOUCHING && !sweep->buried ? nearest.away : face));
    contact->material =
        facet->mesh->materials[mesh_index(facet->mesh, 3 * facet->number + (size_t)closest)];
}

static void test_at_start(Sweep *sweep, const Facet *facet)
{
    Nearest nearest = nearest_at(sweep, facet, 0);
    if (nearest.distance < sweep->contact.distance) {
        sweep->contact.distance = nearest.distance;
        note_contact(sweep, facet, 0, nearest);
    }
}

/* Most triangles are ruled out by their plane alone. */
static bool stays_off_plane(const Sweep *sweep, const Facet *facet, double until)
{
    const Vec3 *corners = facet->corners;
    Vec3 normal = vec3_cross(vec3_sub(corners[1], corners[0]), vec3_sub(corners[2], corners[0]));
    double reach = sweep->inner_radius * vec3_length(normal) + sweep->half_height * fabs(normal.y);
    double start = -vec3_dot(corners[0], normal);
    double rate = vec3_dot(sweep->way, normal);
    return MIN(start + rate * sweep->reached, start + rate * until) > reach;
}

static void test_moving(Sweep *sweep, const Facet *facet, double until)
{
    until = MIN(until, sweep->contact.inner_t);
    if (stays_off_plane(sweep, facet, until))
        return;
    double inner_t = time_of_touch(sweep, facet, sweep->inner_radius, sweep->reached, until);
    if (inner_t >= sweep->contact.inner_t)
        return;
    double t = sweep->inner_radius < sweep->radius
                   ? time_of_touch(sweep, facet, sweep->radius, 0, inner_t)
                   : inner_t;
    t = MIN(t, inner_t);
    sweep->contact.inner_t = inner_t;
    sweep->has_contact = true;
    note_contact(sweep, facet, t, nearest_at(sweep, facet, t));
}

static void test_run(Sweep *sweep, const Mesh *mesh, Vec3 corner, TriangleRun run, double until)
{
    sweep->work_left -= (run.end - run.first) / TRIANGLES_PER_STEP;
    for (Facet facet = {.mesh = mesh, .number = run.first}; facet.number < run.end;
         facet.number++) {
        for (size_t i = 0; i < 3; i++) {
            const uint16_t *at =
                &mesh->positions[(size_t)3 * mesh_index(mesh, 3 * facet.number + i)];
            facet.corners[i] = frame_from_world(
                &sweep->frame, vec3_step(corner, vec3(at[0], at[1], at[2]), 1.0 / CELL_UNITS));
        }
        if (sweep->phase == SWEEP_START)
            test_at_start(sweep, &facet);
        else
            test_moving(sweep, &facet, until);
    }
}

static void test_chunk(Sweep *sweep, const Mesh *mesh, ChunkKey key, Extent cells, double until)
{
    const Vec3 corner = vec3_sub(key_box(key).min, sweep->ray.origin);
    Extent rows = cells_within_chunk(cells, key);
    const int last_x = rows.max[0];
    rows.max[0] = rows.min[0];
    EXTENT_EACH (first, rows)
        test_run(sweep, mesh, corner, triangles_in_row(mesh, first[0], last_x, first[1], first[2]),
                 until);
}

/* Returns the lattice points around the body as it moves from `reached` to `until`. */
static Extent points_swept(const Sweep *sweep, double until)
{
    Box box =
        box_around(lattice_ray_at(&sweep->ray, sweep->reached), lattice_ray_at(&sweep->ray, until));
    const Vec3 axis = vec3_scale(vec3_abs(sweep->frame.axes[1]), sweep->half_height);
    box = (Box){vec3_sub(box.min, axis), vec3_add(box.max, axis)};
    return extent_around(box_grow(box, sweep->radius + 2 * SWEEP_SKIN));
}

/* Tests one more chunk of the leg, and sets `finished` after the last. */
static Outcome test_leg(Sweep *sweep, const QueryContext *context, double until, bool *finished)
{
    Extent cells = extent_grow(points_swept(sweep, until), 0, -1);
    Extent chunks = extent_shift(cells, CHUNK_SHIFT);
    ChunkKey key = {0};
    int rest = sweep->next_chunk;
    int count = 1;
    for (int axis = 0; axis < 3; axis++) {
        int side = chunks.max[axis] - chunks.min[axis] + 1;
        key.at[axis] = chunks.min[axis] + rest % side;
        rest /= side;
        count *= side;
    }
    const CacheItem *item;
    Outcome outcome = memo_get(context->memo, context->reader, key, &item, context->error);
    if (outcome != OUTCOME_DONE)
        return outcome;
    sweep->work_left -= (int64_t)(EMPTY_CHUNK_WORK * LEAST_LEG / CHUNK_CELLS);
    const Mesh *mesh = item->value;
    if (mesh->index)
        test_chunk(sweep, mesh, key, cells, until);
    sweep->next_chunk = (sweep->next_chunk + 1) % count;
    *finished = sweep->next_chunk == 0;
    return OUTCOME_DONE;
}

static Outcome find_side(Sweep *sweep, const QueryContext *context)
{
    Walker start;
    const CacheItem *item;
    walker_init(&start, &sweep->ray, CHUNK_SHIFT);
    ChunkKey key = {0, {start.cell[0], start.cell[1], start.cell[2]}};
    Outcome outcome = memo_get(context->memo, context->reader, key, &item, context->error);
    if (outcome == OUTCOME_DONE) {
        sweep->buried = triangles_winding(item->value, &sweep->ray) > 0;
        sweep->phase = SWEEP_START;
    }
    return outcome;
}

static Outcome test_start(Sweep *sweep, const QueryContext *context)
{
    bool finished = false;
    Outcome outcome = test_leg(sweep, context, 0, &finished);
    if (!finished)
        return outcome;
    double gap = sweep->contact.distance - sweep->radius;
    sweep->result.inside = sweep->buried || gap < -1.01 * skin_of(sweep);
    sweep->has_contact = sweep->result.inside && gap < 0;
    if (gap < skin_of(sweep))
        sweep->inner_radius =
            MIN(sweep->radius - skin_of(sweep), sweep->contact.distance - 2 * TOUCHING);
    sweep->phase = sweep->result.inside ? SWEEP_DONE : SWEEP_MOVE;
    return OUTCOME_DONE;
}

/* Tries to skip ahead by bounds. The stride doubles when it finds no surface, and halves
 * otherwise. */
static void try_to_skip(Sweep *sweep, const Snapshot *snapshot)
{
    double until = MIN(sweep->reached + sweep->stride, sweep->ray.length);
    if (sweep->stride <= CHUNK_CELLS) {
        sweep->mixed_until = sweep->reached + CHUNK_CELLS;
        sweep->stride = 2 * CHUNK_CELLS;
    } else if (snapshot_classify(snapshot, 0, points_swept(sweep, until)) == FILL_MIXED) {
        sweep->stride /= 2;
    } else {
        sweep->reached = until;
        sweep->stride *= 2;
    }
}

static Outcome move_on(Sweep *sweep, const QueryContext *context)
{
    Outcome outcome = OUTCOME_DONE;
    if (sweep->reached >= sweep->mixed_until) {
        try_to_skip(sweep, context->reader->snapshot);
    } else {
        bool finished = false;
        double until = MIN(sweep->reached + MAX(LEAST_LEG, sweep->radius), sweep->ray.length);
        outcome = test_leg(sweep, context, until, &finished);
        sweep->reached = finished ? until : sweep->reached;
    }
    if (sweep->next_chunk == 0 && outcome == OUTCOME_DONE &&
        (sweep->has_contact || sweep->reached >= sweep->ray.length))
        sweep->phase = SWEEP_DONE;
    return outcome;
}

/* Makes a shape the result, if the body overlaps it or touches it before the present hit. */
static void test_shape(Sweep *sweep, int number)
{
    const Shape *shape = &sweep->shapes->shapes[number];
    const double cell_size = sweep->cell_size;
    const Obstacles around = {sweep->frame, .origin = vec3_divide(sweep->metres.origin, cell_size)};
    const Obstacle obstacle = obstacle_of_shape(&around, shape);
    RayResult *result = &sweep->result;
    const double length =
        MIN((result->has_hit ? result->hit.t : sweep->metres.t.max) / cell_size, 4.0 * WORLD_CELLS);
    const Vec3 motion =
        vec3_scale(frame_from_world(&sweep->frame, sweep->metres.direction), length);
    const Capsule capsule = {sweep->radius, sweep->half_height};
    const double slack = 1e-7;
    if (!obstacle_may_touch(&obstacle, capsule, vec3_splat(0), motion))
        return;

    CastHit hit = {.touch = obstacle_touch(&around, &obstacle, vec3_splat(0), capsule.half_height)};
    const double gap = hit.touch.distance - capsule.radius;
    result->inside = gap < -1.01 * skin_of(sweep);
    const Capsule inner = {capsule.radius - (gap < skin_of(sweep) ? skin_of(sweep) : 0),
                           capsule.half_height};
    if (!result->inside && !obstacle_cast(&around, &obstacle, inner, vec3_splat(0), motion, slack,
                                          &(CastHit){.fraction = 1}))
        return;
    if (gap > 2 * slack) {
        hit.fraction = 1;
        obstacle_cast(&around, &obstacle, capsule, vec3_splat(0), motion, slack, &hit);
    }
    const Vec3 position = vec3_add(around.origin, frame_to_world(&sweep->frame, hit.touch.point));
    result->has_hit = true;
    result->hit = (RayHit){hit.fraction * length * cell_size,
                           vec3_scale(position, cell_size),
                           frame_to_world(&sweep->frame, hit.touch.normal),
                           shape->material,
                           !result->inside,
                           number};
}

Outcome sweep_run(Sweep *sweep, const QueryContext *context)
{
    for (int step = 0; sweep->phase != SWEEP_DONE; step++) {
        if (sweep->work_left < 0)
            return work_exhausted(context, (sweep->ray_start + sweep->reached) * sweep->cell_size);
        if (step > 0 && clock_now() > context->deadline)
            return OUTCOME_YIELDED;
        Outcome outcome = (sweep->phase == SWEEP_SIDE    ? find_side
                           : sweep->phase == SWEEP_START ? test_start
                                                         : move_on)(sweep, context);
        if (outcome != OUTCOME_DONE)
            return outcome;
    }
    const Contact *contact = &sweep->contact;
    sweep->result.has_hit = sweep->has_contact;
    sweep->result.hit =
        (RayHit){MIN((sweep->ray_start + contact->t) * sweep->cell_size, sweep->metres.t.max),
                 vec3_scale(contact->position, sweep->cell_size),
                 contact->normal,
                 contact->material,
                 !sweep->result.inside,
                 -1};
    for (size_t i = 0; sweep->shapes && i < sweep->shapes->count && !sweep->result.inside; i++)
        test_shape(sweep, (int)i);
    return OUTCOME_DONE;
}
