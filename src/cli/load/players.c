/* The players scenario. A player casts a ray at each tick, takes a step each second, and with --dig
 * digs every ten seconds. */
#include <stdlib.h>

#include "cli/load/load.h"

#define STEP_METRES 5
#define DIG_RADIUS 2

/* A body is a ball whose centre is this far above the player's place. */
#define BODY_RADIUS 0.5

enum {
    TICKS_PER_DIG = 10 * PLAYER_TICKS
};

static void prepare(Run *run)
{
    if (run_scatter(run, (size_t)run->agent_count))
        run_find_ground(run, 0);
}

static void send_view(Run *run, Agent *player)
{
    TerrainView view = {.position = player->place,
                        .radius = run->radius,
                        .format = run->format,
                        .max_rate = run->max_rate};
    run_expect(run, player, terrain_send_view(player->client, &view), MEASURE_VIEW);
}

/* Asks where a player's next step ends. The view moves when that reply comes. A player climbs well,
 * so that neither cliffs nor its own holes keep it from streaming new ground. */
static void step(Run *run, Agent *player)
{
    TerrainVec3 *place = &player->place;
    double to_x = run->center[0] - place->x;
    double to_z = run->center[1] - place->z;
    bool has_strayed = fmax(fabs(to_x), fabs(to_z)) > run->area / 2;
    player->heading =
        (has_strayed ? atan2(to_z, to_x) : player->heading) + (erand48(run->random) - 0.5) / 2;
    const TerrainBody body = {
        .position = {place->x, place->y + BODY_RADIUS, place->z},
        .radius = BODY_RADIUS,
        .motion = {STEP_METRES * cos(player->heading), -STEP_METRES,
                   STEP_METRES * sin(player->heading)},
        .has_max_slope = true,
        .max_slope = 90,
    };
    const TerrainMove move = {.bodies = &body, .count = 1};
    run_expect(run, player, terrain_send_move(player->client, &move), MEASURE_MOVE);
}

static void finish_step(Run *run, Agent *player, const TerrainMoved *moved)
{
    const TerrainVec3 to = moved->position;
    if (hypot(to.x - player->place.x, to.z - player->place.z) < STEP_METRES / 5.0)
        player->heading += M_PI / 2; /* it has met a wall */
    player->place = (TerrainVec3){to.x, to.y - BODY_RADIUS, to.z};
    send_view(run, player);
}

static void dig(Run *run, Agent *player)
{
    TerrainBrush brush = {.op = TERRAIN_SUBTRACT,
                          .shape = {.center = player->place, .radius = DIG_RADIUS}};
    TerrainEdit edit = {.brushes = &brush, .brush_count = 1, .tag = "load"};
    run_expect(run, player, terrain_send_edit(player->client, &edit), MEASURE_EDIT);
    if (!player->digging_since) {
        player->digging_since = run->due;
        player->dug_revision = 0;
    }
}

static void tick(Run *run, Agent *player, uint64_t tick)
{
    uint64_t number = tick % (uint64_t)run->agent_count;
    uint64_t own_tick = tick / (uint64_t)run->agent_count;
    /* The offset keeps players from acting all at once. Each digs midway between two steps. */
    uint64_t phase = own_tick + number * 37;
    if (own_tick == 0) {
        player->place = run->places[number];
        player->heading = 2 * M_PI * erand48(run->random);
        player->loading_since = run->due;
        send_view(run, player);
    } else if (phase % PLAYER_TICKS == 0) {
        step(run, player);
    } else if (run->digs && phase % TICKS_PER_DIG == PLAYER_TICKS / 2) {
        dig(run, player);
    }
    TerrainRay ray = run_eye_ray(run, player->place);
    run_expect(run, player, terrain_send_ray(player->client, &ray, NULL), MEASURE_RAY);
}

static void stop_timing(Run *run, Measure measure, int64_t *since)
{
    if (*since)
        run_record(run, measure, *since);
    *since = 0;
}

static void take(Run *run, Agent *player, const TerrainEvent *event)
{
    if (event->type == TERRAIN_EVENT_MOVES && event->moves->count > 0) {
        finish_step(run, player, event->moves->results);
    } else if (event->type == TERRAIN_EVENT_EDIT && !player->dug_revision) {
        player->dug_revision = event->edit->revision;
    } else if (event->type == TERRAIN_EVENT_COMMIT) {
        player->shown_revision = event->commit->revision;
        if (event->commit->settled)
            stop_timing(run, MEASURE_FIRST_LOAD, &player->loading_since);
        if (run->verifies)
            seams_take_commit(&player->seams, event->commit, run->radius);
    }
    if (player->dug_revision && player->shown_revision >= player->dug_revision)
        stop_timing(run, MEASURE_EDIT_TO_COMMIT, &player->digging_since);
}

const Scenario players_scenario = {4000, prepare, tick, take};
