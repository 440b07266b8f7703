/* `terrainctl load`. One thread drives every connection.
 *
 * Tick i is due at i ÷ rate, whatever the daemon does, and a latency counts from when its request
 * was due. So a stall shows in every request that it held up. */
#pragma once

#include "cli/cli.h"
#include "cli/load/latency.h"
#include "cli/load/seams.h"

typedef enum Measure {
    MEASURE_CHUNK,
    MEASURE_RAY,
    MEASURE_HEIGHT,
    MEASURE_VIEW,
    MEASURE_EDIT,
    MEASURE_EDIT_TO_COMMIT,
    MEASURE_FIRST_LOAD,
    MEASURE_COUNT
} Measure;

enum {
    PLAYER_TICKS = 10 /* a second */
};

/* A connection, and in that scenario a player. */
typedef struct Agent {
    TerrainClient *client;
    void *pending; /* a tsearch() tree of its requests */
    int socket;    /* the one that the poller has, or −1 */
    bool waits_to_write;
    int64_t serve_at; /* even if its socket is quiet */

    TerrainVec3 place; /* on the ground */
    double heading;
    int64_t loading_since, digging_since; /* or 0 */
    uint64_t dug_revision, shown_revision;
    Seams seams;
} Agent;

typedef struct Run Run;

typedef struct Scenario {
    double default_area;
    void (*prepare)(Run *run); /* with blocking calls, before the clock starts */
    void (*tick)(Run *run, Agent *agent, uint64_t tick);
    void (*take)(Run *run, Agent *agent, const TerrainEvent *event); /* optional; never an error */
} Scenario;

extern const Scenario cold_scenario, hot_scenario, rays_scenario, players_scenario;

struct Run {
    Cli *cli;
    const Scenario *scenario;
    uint64_t ticks;
    double rate;
    int64_t warm_up;
    double center[2], area, radius;
    TerrainFormat format;
    bool verifies, digs;
    unsigned short random[3];

    Agent *agents;
    int32_t agent_count;
    TerrainVec3 *places; /* owned; on the ground */
    size_t place_count;

    int64_t began, ended, due;
    uint64_t sent, answered, errors;
    TerrainError first_error;
    Latencies latencies[MEASURE_COUNT];
    int64_t timers_served_at;
};

/* Connects the agents, and runs the schedule to its end. Failures go to the Cli. */
void run_load(Run *run);
void run_free(Run *run);

/* Of all the agents, which must have connected. */
TerrainTraffic run_traffic(const Run *run);

/* For a request that was just sent, as of `run->due`. */
void run_expect(Run *run, Agent *agent, TerrainRequest request, Measure measure);

/* For what was due at `since`, and has just ended. */
void run_record(Run *run, Measure measure, int64_t since);

/* Gives each of `places`, which have x and z, the ground's height by the meshes of this level. */
void run_find_ground(Run *run, int lod);

/* Sets `places` to that many, at random in the area. False when out of memory. */
bool run_scatter(Run *run, size_t count);

/* A ray of 200 m from eye height, nearly level, in any direction. */
TerrainRay run_sight_line(Run *run, TerrainVec3 ground);
