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
    MEASURE_MOVE,
    MEASURE_VIEW,
    MEASURE_EDIT,
    MEASURE_EDIT_TO_COMMIT,
    MEASURE_FIRST_LOAD,
    MEASURE_COUNT
} Measure;

enum {
    PLAYER_TICKS = 10 /* for each player, in each second */
};

/* An agent is one connection. In the players scenario it is also one player. */
typedef struct Agent {
    TerrainClient *client;
    void *pending; /* a tsearch() tree of its requests */
    int socket;    /* the socket that epoll watches, or −1 */
    bool waits_to_write;
    int64_t serve_at; /* when to poll the client, even if its socket is quiet */

    TerrainVec3 place; /* on the ground */
    double heading;
    int64_t loading_since, digging_since; /* when the request was due, or 0 */
    uint64_t dug_revision, shown_revision;
    Seams seams;
} Agent;

typedef struct Run Run;

typedef struct Scenario {
    double default_area;
    void (*prepare)(Run *run); /* runs before the clock starts, so it may block */
    void (*tick)(Run *run, Agent *agent, uint64_t tick);
    void (*take)(Run *run, Agent *agent, const TerrainEvent *event); /* optional; gets no errors */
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
    bool is_lattice; /* then `format` is packed, which is what that decodes to */
    double max_rate; /* of each view; 0 for no limit */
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

/* Returns the total traffic of the agents, which must all have connected. */
TerrainTraffic run_traffic(const Run *run);

/* Starts timing a request that was just sent. Its latency counts from `run->due`. */
void run_expect(Run *run, Agent *agent, TerrainRequest request, Measure measure);

/* Records the latency of something that was due at `since`, and has just ended. */
void run_record(Run *run, Measure measure, int64_t since);

/* Sets the y of each of `places` to the height of the ground in the meshes of this level. */
void run_find_ground(Run *run, int lod);

/* Fills `places` with `count` random points in the area. Returns false when out of memory. */
bool run_scatter(Run *run, size_t count);

/* Returns a nearly level ray of 200 m from eye height, in a random direction. */
TerrainRay run_eye_ray(Run *run, TerrainVec3 ground);
