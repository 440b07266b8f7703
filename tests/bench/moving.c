/* Times bodies that walk on cached ground, on one thread, and Bullet's on the same triangles.
 * Prints JSON. */
#include <stdio.h>

#include "bench/bullet.h"
#include "support/world.h"

enum {
    BODIES = 1000,
    TICKS = 150,
    TICKS_TO_LAND = 30, /* these come first, and are not timed */
    REACH = 11,         /* chunks from the centre, in x and z */
    LOWEST = -5,
    HIGHEST = 4,
};

#define SPREAD 300.0
#define TICK (1.0 / 30)
#define SPEED 5.0

static MovingBody bodies[BODIES];

static void add_mesh(Bullet *bullet, ChunkKey key, const Mesh *mesh)
{
    static float positions[3 * MAX_VERTICES];
    static int32_t indices[MAX_CELLS * MAX_CELL_INDICES];
    for (size_t i = 0; i < (size_t)3 * mesh->vertex_count; i++)
        positions[i] = (float)mesh->positions[i] / CELL_UNITS;
    for (size_t i = 0; i < (size_t)3 * mesh->triangle_count; i++)
        indices[i] = (int32_t)mesh_index(mesh, i);
    bullet_add_mesh(bullet, key_box(key).min.at, positions, mesh->vertex_count, indices,
                    mesh->triangle_count);
}

static void place_bodies(TestWorld *world, Bullet *bullet)
{
    Random random = random_seeded(1);
    for (int i = 0; i < BODIES; i++) {
        Vec3 at = random_in_cube(&random, SPREAD);
        at.y = test_ground(world, at.x, at.z) + 2;
        const double heading = random_between(&random, 0, 2 * M_PI);
        const Vec3 level = vec3_scale(vec3(cos(heading), 0, sin(heading)), SPEED * TICK);
        bodies[i] = (MovingBody){at, level, vec3(0, 1, 0), {0.4, 0.5}, 0.4, 50, .shape = -1};
        bullet_add_body(bullet, at.at, 0.4, 0.5, level.at);
    }
}

static void move_ours(TestWorld *world)
{
    Move move = {0};
    ChunkMemo memo = {0};
    const QueryContext turn = {&world->reader, &memo, INT64_MAX, &(Error){0}};
    for (MovingBody *body = bodies; body < bodies + BODIES; body++) {
        body->motion.y -= 9.8 * TICK * TICK;
        move_begin(&move, body, NULL, 1);
        REQUIRE(move_run(&move, &turn) == OUTCOME_DONE);
        body->position = move.result.position;
        body->motion.y = move.result.footing.is_walkable ? 0 : body->motion.y;
    }
    memo_release(&memo);
    move_free(&move);
}

static Vec3 position_of_body(const Bullet *bullet, size_t body)
{
    Vec3 position = bodies[body].position;
    if (bullet)
        bullet_position(bullet, body, position.at);
    return position;
}

/* Returns the mean level distance from the starts. With no `bullet`, it is that of our bodies. */
static double mean_distance(const Bullet *bullet, const Vec3 *starts)
{
    double sum = 0;
    for (size_t i = 0; i < BODIES; i++) {
        const Vec3 moved = vec3_sub(position_of_body(bullet, i), starts[i]);
        sum += hypot(moved.x, moved.z);
    }
    return sum / BODIES;
}

int main(void)
{
    TestWorld *world = test_world("[server]\ncache = 1GiB\n");
    Bullet *bullet = bullet_create();
    EXTENT_EACH (at, ((Extent){{-REACH, LOWEST, -REACH}, {REACH - 1, HIGHEST, REACH - 1}})) {
        const ChunkKey key = {0, {at[0], at[1], at[2]}};
        const Mesh *mesh = test_mesh(world, key, 0);
        if (mesh->triangle_count > 0)
            add_mesh(bullet, key, mesh);
    }
    place_bodies(world, bullet);
    static Vec3 starts[BODIES];
    for (size_t i = 0; i < BODIES; i++)
        starts[i] = bodies[i].position;

    int64_t ours = 0;
    int64_t theirs = 0;
    for (int tick = -TICKS_TO_LAND; tick < TICKS; tick++) {
        bullet_update_pairs(bullet);
        const int64_t began = clock_now();
        move_ours(world);
        const int64_t between = clock_now();
        bullet_move_bodies(bullet, TICK);
        ours += tick < 0 ? 0 : between - began;
        theirs += tick < 0 ? 0 : clock_now() - between;
    }
    printf("{\"ours\": %f, \"theirs\": %f, \"our_metres\": %f, \"their_metres\": %f}\n",
           (double)ours / (TICKS * BODIES), (double)theirs / (TICKS * BODIES),
           mean_distance(NULL, starts), mean_distance(bullet, starts));
    bullet_destroy(bullet);
    test_world_free(world);
    return EXIT_SUCCESS;
}
