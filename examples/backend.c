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
#define CLEARANCE 0.02 /* kept between the player and the ground */
#define STEP_HEIGHT 0.5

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

/* Moves the player's centre along a unit direction, as far as the ground lets it. */
static TerrainVec3 move(TerrainVec3 from, TerrainVec3 direction, double distance)
{
    TerrainSweep sweep = {
        .path = {from, direction, distance}, .radius = RADIUS, .half_height = HALF_HEIGHT};
    TerrainRayResult *result = must(terrain_sweep(client, &sweep, &error));
    double t = result->hit ? fmax(result->hit->t - CLEARANCE, 0) : distance;
    terrain_free(result);
    return (TerrainVec3){from.x + direction.x * t, from.y + direction.y * t,
                         from.z + direction.z * t};
}

static TerrainVec3 fall(TerrainVec3 player)
{
    return move(player, (TerrainVec3){0, -1, 0}, 100);
}

/* Moves up, along and down again, so that the player climbs slopes and stairs but not walls. */
static TerrainVec3 walk(TerrainVec3 player, TerrainVec3 direction, double distance)
{
    return fall(move(move(player, (TerrainVec3){0, 1, 0}, STEP_HEIGHT), direction, distance));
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
    for (int tick = 0; tick < 50; tick++)
        player = walk(player, (TerrainVec3){1, 0, 0}, 0.1);
    printf("walked to x = %.2f, y = %.2f\n", player.x, player.y);

    shoot(player, (TerrainVec3){rival.x - player.x, rival.y - player.y, 0}, rival);
    dig(shoot(player, (TerrainVec3){0, -1, 0}, rival));
    printf("fell %.1f m into the crater\n", player.y - fall(player).y);
    terrain_close(client);
    return EXIT_SUCCESS;
}
