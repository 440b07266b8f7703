/* A game backend with no engine: it spawns a player on the ground, walks, shoots and digs a crater.
 *
 *     TERRAIN_TOKEN=$(cat DATA/edit.token) backend [HOST:PORT]
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <terrain/terrain.h>

#define RADIUS 0.4
#define HALF_HEIGHT 0.5
#define TICK (1.0 / 30) /* in seconds */
#define GRAVITY 9.8

static TerrainClient *client;
static TerrainError error;

static void *must(void *result)
{
    if (!result) {
        fprintf(stderr, "backend: %s\n", error.message);
        exit(EXIT_FAILURE);
    }
    return result;
}

static double ground_at(double x, double z)
{
    TerrainHeightQuery query = {.columns = &(TerrainColumn){x, z}, .count = 1};
    TerrainHeights *heights = must(terrain_height(client, &query, &error));
    double y = heights->items[0].found ? heights->items[0].y : 0;
    terrain_free(heights);
    return y;
}

/* Moves the player for one tick, at a speed along x, and returns whether it stands on the ground.
 * A game puts all of its players in the one call. */
static bool tick(TerrainVec3 *player, double speed, double *fall_speed)
{
    *fall_speed += GRAVITY * TICK;
    TerrainBody body = {.position = *player,
                        .radius = RADIUS,
                        .half_height = HALF_HEIGHT,
                        .motion = {speed * TICK, -*fall_speed * TICK, 0}};
    TerrainMoves *moves =
        must(terrain_move(client, &(TerrainMove){.bodies = &body, .count = 1}, &error));
    bool grounded = moves->results[0].grounded;
    *player = moves->results[0].position;
    *fall_speed = grounded ? 0 : *fall_speed;
    terrain_free(moves);
    return grounded;
}

static TerrainVec3 fall(TerrainVec3 player)
{
    double fall_speed = 0;
    for (int ticks = 0; ticks < 300 && !tick(&player, 0, &fall_speed); ticks++) {
    }
    return player;
}

static TerrainVec3 walk(TerrainVec3 player, double speed, int ticks)
{
    double fall_speed = 0;
    for (int i = 0; i < ticks; i++)
        tick(&player, speed, &fall_speed);
    return player;
}

/* Returns the place hit. The rival's hitbox exists for this ray alone. */
static TerrainVec3 shoot(TerrainVec3 from, TerrainVec3 direction, TerrainVec3 rival)
{
    TerrainSolid hitbox = {.shape = {.kind = TERRAIN_CAPSULE,
                                     .from = {rival.x, rival.y - HALF_HEIGHT, rival.z},
                                     .to = {rival.x, rival.y + HALF_HEIGHT, rival.z},
                                     .radius = RADIUS}};
    TerrainRayOptions options = {.shapes = &hitbox, .shape_count = 1};
    TerrainRayResult *shot =
        must(terrain_ray(client, &(TerrainRay){from, direction, 500}, &options, &error));
    const TerrainHit *hit = shot->hit;
    TerrainVec3 place = hit ? hit->position : from;
    printf("shot %s\n", !hit ? "nothing" : hit->shape == 0 ? "the rival" : hit->material);
    terrain_free(shot);
    return place;
}

static void dig(TerrainVec3 place)
{
    TerrainBrush brush = {.op = TERRAIN_SUBTRACT, .shape = {.center = place, .radius = 3}};
    TerrainEdit edit = {.brushes = &brush, .brush_count = 1, .tag = "player"};
    TerrainEditResult *result = must(terrain_edit(client, &edit, &error));
    for (size_t i = 0; i < result->removed.count; i++) {
        const TerrainVolume *volume = &result->removed.items[i];
        printf("dug %g m³ of %s\n", volume->cubic_metres, volume->material);
    }
    terrain_free(result);
}

int main(int argc, char **argv)
{
    TerrainOptions options = {.address = argc > 1 ? argv[1] : NULL,
                              .token = getenv("TERRAIN_TOKEN")};
    client = must(terrain_connect(&options, &error));

    TerrainVec3 player = fall((TerrainVec3){0, ground_at(0, 0) + 5, 0});
    TerrainVec3 rival = player;
    printf("spawned at y = %.2f\n", player.y);
    player = walk(player, 3, 50);
    printf("walked to x = %.2f, y = %.2f\n", player.x, player.y);

    shoot(player, (TerrainVec3){rival.x - player.x, rival.y - player.y, 0}, rival);
    dig(shoot(player, (TerrainVec3){0, -1, 0}, rival));
    printf("fell %.1f m into the crater\n", player.y - fall(player).y);
    terrain_close(client);
    return EXIT_SUCCESS;
}
