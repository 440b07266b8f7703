#include "engine/query/obstacles.h"

#include "engine/query/triangles.h"

void obstacles_begin(Obstacles *obstacles, const Frame *frame, Vec3 origin, Box box)
{
    obstacles->frame = *frame;
    obstacles->origin = origin;
    obstacles->box = box;
    obstacles->list.size = 0;
    obstacles->origin_is_buried = false;
    obstacles->next_chunk = 0;
}

/* `corner` is the chunk's, from the origin and in the world's axes. */
static void add_triangle(Obstacles *obstacles, const Mesh *mesh, Vec3 corner, size_t number)
{
    Obstacle triangle;
    Vec3 *corners = triangle.corners;
    uint32_t vertices[3];
    for (size_t i = 0; i < 3; i++) {
        vertices[i] = mesh_index(mesh, 3 * number + i);
        const uint16_t *at = &mesh->positions[(size_t)3 * vertices[i]];
        corners[i] = frame_from_world(
            &obstacles->frame, vec3_step(corner, vec3(at[0], at[1], at[2]), 1.0 / CELL_UNITS));
    }
    triangle.bounds = box_join(box_around(corners[0], corners[1]), (Box){corners[2], corners[2]});
    if (!boxes_meet(triangle.bounds, obstacles->box))
        return;
    const Vec3 normal =
        vec3_cross(vec3_sub(corners[1], corners[0]), vec3_sub(corners[2], corners[0]));
    const double area = vec3_length(normal);
    triangle.shape = NULL;
    triangle.normal = vec3_scale(normal, 1 / area);
    for (size_t i = 0; i < 3; i++)
        triangle.materials[i] = mesh->materials[vertices[i]];
    if (area > 0)
        BUFFER_PUSH(&obstacles->list, triangle);
}

static void add_chunk(Obstacles *obstacles, const Mesh *mesh, ChunkKey key, Extent cells)
{
    const Vec3 corner = vec3_sub(key_box(key).min, obstacles->origin);
    const Extent within = cells_within_chunk(cells, key);
    for (int y = within.min[1]; y <= within.max[1]; y++) {
        for (int z = within.min[2]; z <= within.max[2]; z++) {
            const TriangleRun run = triangles_in_row(mesh, within.min[0], within.max[0], y, z);
            for (size_t number = run.first; number < run.end; number++)
                add_triangle(obstacles, mesh, corner, number);
        }
    }
}

static void note_side(Obstacles *obstacles, const Mesh *mesh, ChunkKey key)
{
    LatticeRay ray;
    if (box_distance(key_box(key), (Box){obstacles->origin, obstacles->origin}) > 1 ||
        !lattice_ray_clip(&ray, obstacles->origin, vec3(0, -1, 0), (Range){0, 0}, WORLD_CELLS,
                          &(double){0}))
        return;
    for (int axis = 0; axis < 3; axis++) {
        if (lattice_ray_first_cell(&ray, axis) >> CHUNK_SHIFT != key.at[axis])
            return;
    }
    obstacles->origin_is_buried = triangles_winding(mesh, &ray) > 0;
}

static void add_shapes(Obstacles *obstacles, const ShapeSet *shapes, const Shape *ignored, Box box)
{
    const ShapeTree *tree = shapes->index.trees[OP_ADD];
    for (const ShapeTree *node = tree, *end = shape_tree_end(tree); node != end;) {
        const bool is_near = boxes_meet(node->box, box);
        if (is_near && node->size == 1 && node->first != ignored) {
            const Obstacle obstacle = obstacle_of_shape(obstacles, node->first);
            BUFFER_PUSH(&obstacles->list, obstacle);
        }
        node += is_near ? 1 : node->size;
    }
}

Obstacle obstacle_of_shape(const Obstacles *obstacles, const Shape *shape)
{
    const Vec3 center =
        frame_from_world(&obstacles->frame, vec3_sub(box_center(shape->bounds), obstacles->origin));
    const Vec3 size = vec3_sub(shape->bounds.max, shape->bounds.min);
    Vec3 half;
    for (int i = 0; i < 3; i++)
        half.at[i] = vec3_dot(vec3_abs(obstacles->frame.axes[i]), size) / 2;
    return (Obstacle){{vec3_sub(center, half), vec3_add(center, half)}, .shape = shape};
}

static Outcome add_triangles(Obstacles *obstacles, const QueryContext *context, Box box)
{
    const Box world = {vec3_splat(-WORLD_CELLS), vec3_splat(WORLD_CELLS - 0.5)};
    if (!boxes_meet(box, world))
        return OUTCOME_DONE;
    box = (Box){vec3_max(box.min, world.min), vec3_min(box.max, world.max)};
    const Extent cells = extent_grow(extent_around(box), 0, -1);
    int index = 0;
    EXTENT_EACH (at, extent_shift(cells, CHUNK_SHIFT)) {
        if (index++ < obstacles->next_chunk)
            continue;
        const ChunkKey key = {0, {at[0], at[1], at[2]}};
        const CacheItem *item;
        const Outcome outcome =
            memo_get(context->memo, context->reader, key, &item, context->error);
        if (outcome != OUTCOME_DONE)
            return outcome;
        const Mesh *mesh = item->value;
        note_side(obstacles, mesh, key);
        if (mesh->index)
            add_chunk(obstacles, mesh, key, cells);
        obstacles->next_chunk = index;
        if (BUFFER_COUNT(&obstacles->list, Obstacle) > MAX_OBSTACLES) {
            error_set(context->error, ERROR_TOO_LARGE,
                      "a body has more than %d triangles around it; make it smaller",
                      MAX_OBSTACLES);
            return OUTCOME_FAILED;
        }
    }
    return OUTCOME_DONE;
}

Outcome obstacles_gather(Obstacles *obstacles, const QueryContext *context, const ShapeSet *shapes,
                         const Shape *ignored)
{
    Box box = frame_box_to_world(&obstacles->frame, obstacles->box);
    box = (Box){vec3_add(box.min, obstacles->origin), vec3_add(box.max, obstacles->origin)};
    const Outcome outcome = add_triangles(obstacles, context, box);
    if (outcome != OUTCOME_DONE)
        return outcome;
    if (shapes)
        add_shapes(obstacles, shapes, ignored, box);
    return outcome_of_buffer(&obstacles->list, context->error);
}
