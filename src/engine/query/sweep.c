/* Conservative advancement. The path is taken in short legs, and every triangle near a leg is
 * tested against the whole motion, so no speed can carry the body through one. The distance to a
 * triangle is convex in t, so Newton's method nears the first touch from one side and never passes
 * it. */
#include "engine/query/sweep.h"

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
    Vec3 corners[3]; /* relative to the ray's origin */
    const Mesh *mesh;
    size_t number;
} Facet;

void sweep_begin(Sweep *sweep, Ray path, Body body, double cell_size)
{
    *sweep = (Sweep){.metres = path,
                     .cell_size = cell_size,
                     .radius = MAX(body.radius / cell_size, LEAST_RADIUS),
                     .half_height = body.half_height / cell_size,
                     .work_left = ray_chunk_limit(cell_size) * CHUNK_WORK,
                     .contact = {.inner_t = INFINITY, .distance = INFINITY}};
    sweep->inner_radius = sweep->radius;
    if (!lattice_ray_clip(&sweep->ray, vec3_divide(path.origin, cell_size), path.direction,
                          (Range){0, path.t.max / cell_size}, WORLD_CELLS, &sweep->ray_start))
        sweep->phase = SWEEP_DONE;
    sweep->stride = sweep->ray.length;
}

static double skin_of(const Sweep *sweep)
{
    return MIN(SWEEP_SKIN, sweep->radius / 4);
}

static Nearest nearest_at(const Sweep *sweep, const Facet *facet, double t)
{
    return nearest_points(vec3_scale(sweep->ray.direction, t), sweep->half_height, facet->corners);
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
        double closing = -vec3_dot(nearest.away, sweep->ray.direction) / nearest.distance;
        if (closing <= 0)
            return INFINITY;
        t += gap / closing;
    }
    return t <= until ? t : INFINITY;
}

static void note_contact(Sweep *sweep, const Facet *facet, double t, Nearest nearest)
{
    const Vec3 *corners = facet->corners;
    int closest = 0;
    for (int i = 1; i < 3; i++) {
        if (vec3_length(vec3_sub(corners[i], nearest.on_triangle)) <
            vec3_length(vec3_sub(corners[closest], nearest.on_triangle)))
            closest = i;
    }
    Vec3 face = vec3_cross(vec3_sub(corners[1], corners[0]), vec3_sub(corners[2], corners[0]));
    Contact *contact = &sweep->contact;
    contact->t = t;
    contact->position = vec3_add(sweep->ray.origin, nearest.on_triangle);
    contact->normal =
        vec3_normalize(nearest.distance > TOUCHING && !sweep->buried ? nearest.away : face);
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
    double rate = vec3_dot(sweep->ray.direction, normal);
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

static void test_row(Sweep *sweep, const Mesh *mesh, Vec3 corner, const int32_t first[3],
                     int last_x, double until)
{
    const uint32_t *from = cell_index_find(mesh->index, first[0], first[1], first[2]);
    uint32_t row = mesh->index->rows[first[1]][first[2]] << (CHUNK_CELLS - 1 - last_x);
    const uint32_t *to = from + __builtin_popcount(row >> (CHUNK_CELLS - 1 - last_x + first[0]));
    sweep->work_left -= ((*to >> 8) - (*from >> 8)) / TRIANGLES_PER_STEP;
    for (Facet facet = {.mesh = mesh, .number = *from >> 8}; facet.number < *to >> 8;
         facet.number++) {
        for (size_t i = 0; i < 3; i++) {
            const uint16_t *at =
                &mesh->positions[(size_t)3 * mesh_index(mesh, 3 * facet.number + i)];
            facet.corners[i] = vec3_step(corner, vec3(at[0], at[1], at[2]), 1.0 / CELL_UNITS);
        }
        if (sweep->phase == SWEEP_START)
            test_at_start(sweep, &facet);
        else
            test_moving(sweep, &facet, until);
    }
}

static void test_chunk(Sweep *sweep, const Mesh *mesh, ChunkKey key, Extent cells, double until)
{
    Extent chunk = grid_extent(grid_of_chunk(key));
    Extent rows = extent_meet(cells, extent_grow(chunk, 0, -1));
    for (int axis = 0; axis < 3; axis++) {
        rows.min[axis] -= chunk.min[axis];
        rows.max[axis] -= chunk.min[axis];
    }
    int last_x = rows.max[0];
    rows.max[0] = rows.min[0];
    Vec3 corner = vec3_sub(extent_box(chunk).min, sweep->ray.origin);
    EXTENT_EACH (first, rows)
        test_row(sweep, mesh, corner, first, last_x, until);
}

/* Returns the lattice points around the body as it moves from `reached` to `until`. */
static Extent points_swept(const Sweep *sweep, double until)
{
    Box box =
        box_around(lattice_ray_at(&sweep->ray, sweep->reached), lattice_ray_at(&sweep->ray, until));
    box.min.y -= sweep->half_height;
    box.max.y += sweep->half_height;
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
    return OUTCOME_DONE;
}
