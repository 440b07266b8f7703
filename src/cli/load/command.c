#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/load/load.h"
#include "wire/chunk.h"

enum {
    MAX_AGENTS = 16000,
    MAX_COLD_CHUNKS = 4000000,
};

static const char *const measure_names[MEASURE_COUNT] = {
    "chunk", "ray", "move", "view", "edit", "edit_to_commit", "first_load"};

typedef struct Thresholds {
    double max_p99, min_rate;
    int32_t max_errors;
} Thresholds;

static void read_positive(Cli *cli, const char *name, double most, double *number)
{
    cli_number(cli, name, number);
    if (cli_text(cli, name) && !(*number >= 0.001 && *number <= most))
        CLI_MISUSED(cli, "%s must be from 0.001 to %.0f", name, most);
}

static void refuse_unless(Cli *cli, const char *option, bool is_used)
{
    if (cli_text(cli, option) && !is_used)
        CLI_MISUSED(cli, "%s has no use in the %s scenario", option, cli_text(cli, "SCENARIO"));
}

static void read_schedule(Run *run)
{
    Cli *cli = run->cli;
    bool has_players = run->scenario == &players_scenario;
    double seconds = 10;
    int32_t count = 0;
    run->agent_count = has_players ? 20 : 4;
    run->rate = 1000;
    cli_integer(cli, "--clients", 1, MAX_AGENTS, &run->agent_count);
    read_positive(cli, "--rate", 1e7, &run->rate);
    read_positive(cli, "--seconds", 86400, &seconds);
    cli_integer(cli, "--count", 1, INT32_MAX, &count);
    refuse_unless(cli, "--rate", !has_players);
    if (has_players)
        run->rate = (double)run->agent_count * PLAYER_TICKS;
    uint64_t by_time = cli_ok(cli) ? (uint64_t)ceil(seconds * run->rate) : 1;
    run->ticks = !count                       ? by_time
                 : cli_text(cli, "--seconds") ? MIN((uint64_t)count, by_time)
                                              : (uint64_t)count;
    double warm_up = 0;
    read_positive(cli, "--warm-up", 86400, &warm_up);
    run->warm_up = cli_ok(cli) ? (int64_t)(warm_up * SECOND) : 0;
    if (warm_up * run->rate >= (double)run->ticks)
        CLI_MISUSED(cli, "--warm-up must be shorter than the run");
    if (run->scenario == &cold_scenario && run->ticks > MAX_COLD_CHUNKS)
        CLI_MISUSED(cli, "a run may ask for %d cold chunks at most", MAX_COLD_CHUNKS);
}

static void read_scenario_options(Run *run)
{
    Cli *cli = run->cli;
    bool has_players = run->scenario == &players_scenario;
    int format = TERRAIN_PACKED;
    int32_t seed = 1;
    run->area = run->scenario->default_area;
    run->radius = 1000;
    run->verifies = cli_text(cli, "--verify");
    run->digs = cli_text(cli, "--dig");
    cli_choice(cli, "--format", format_names, &format);
    cli_integer(cli, "--seed", 0, INT32_MAX, &seed);
    cli_numbers(cli, "--center", run->center, 2);
    read_positive(cli, "--area", 1e9, &run->area);
    read_positive(cli, "--radius", 1e9, &run->radius);
    read_positive(cli, "--max-rate", 1e12, &run->max_rate);
    refuse_unless(cli, "--max-rate", has_players);
    refuse_unless(cli, "--area", run->scenario->default_area > 0);
    refuse_unless(cli, "--radius", has_players);
    refuse_unless(cli, "--dig", has_players);
    refuse_unless(cli, "--verify", run->scenario != &rays_scenario);
    run->is_lattice = format == FORMAT_LATTICE;
    run->format = run->is_lattice ? TERRAIN_PACKED : (TerrainFormat)format;
    memcpy(run->random + 1, &seed, sizeof seed);
    if (run->verifies && run->format != TERRAIN_PACKED)
        CLI_MISUSED(cli, "--verify needs the packed or the lattice format");
    /* Unlike the `dig` command, a load test never falls back on the default world's token. */
    if (run->digs && !cli_text(cli, "--token-file") && !cli_text(cli, "--config") &&
        !cli_text(cli, "--data") && !getenv("TERRAIN_TOKEN"))
        CLI_MISUSED(
            cli, "--dig changes the world for good, so it needs --token-file, --data or --config");
}

static void choose_center(Run *run)
{
    const TerrainInfo *info = terrain_info(run->cli->client);
    if (!cli_text(run->cli, "--center")) {
        run->center[0] = (info->map_min.x + info->map_max.x) / 2;
        run->center[1] = (info->map_min.z + info->map_max.z) / 2;
    }
    if (fmax(fabs(run->center[0]), fabs(run->center[1])) > WORLD_CELLS * info->cell_size)
        CLI_MISUSED(run->cli, "--center is outside the world");
    if (run->digs && strcmp(info->role, "edit") != 0)
        cli_fail(run->cli, TERRAIN_UNAUTHORIZED, "--dig needs the edit token");
}

static Seams all_seams(const Run *run)
{
    Seams all = {0};
    for (int32_t i = 0; i < run->agent_count; i++) {
        all.checks += run->agents[i].seams.checks;
        all.cracks += run->agents[i].seams.cracks;
        all.failed |= run->agents[i].seams.failed;
    }
    return all;
}

static double throughput(const Run *run)
{
    return (double)run->answered * SECOND / (double)(run->ended - run->began);
}

static cJSON *describe(const Run *run)
{
    const TerrainTraffic traffic = run_traffic(run);
    const Seams seams = all_seams(run);
    cJSON *result = cJSON_CreateObject();
    cJSON_AddNumberToObject(result, "seconds", (double)(run->ended - run->began) / SECOND);
    cJSON_AddNumberToObject(result, "requests", (double)run->sent);
    cJSON_AddNumberToObject(result, "replies_a_second", throughput(run));
    cJSON_AddNumberToObject(result, "errors", (double)run->errors);
    if (run->errors > 0)
        cJSON_AddStringToObject(result, "first_error", run->first_error.message);
    cJSON_AddNumberToObject(result, "bytes_received", (double)traffic.bytes_received);
    cJSON_AddNumberToObject(result, "bytes_sent", (double)traffic.bytes_sent);
    cJSON_AddNumberToObject(result, "reconnections",
                            (double)traffic.connections - run->agent_count);
    if (run->verifies) {
        cJSON_AddNumberToObject(result, "seam_checks", (double)seams.checks);
        cJSON_AddNumberToObject(result, "cracks", (double)seams.cracks);
    }
    cJSON *table = cJSON_AddObjectToObject(result, "latency_ms");
    for (int i = 0; i < MEASURE_COUNT; i++) {
        const Latencies *latencies = &run->latencies[i];
        if (latencies->count == 0)
            continue;
        cJSON *row = cJSON_AddObjectToObject(table, measure_names[i]);
        cJSON_AddNumberToObject(row, "count", (double)latencies->count);
        cJSON_AddNumberToObject(row, "p50", latencies_quantile(latencies, 0.5));
        cJSON_AddNumberToObject(row, "p99", latencies_quantile(latencies, 0.99));
        cJSON_AddNumberToObject(row, "p99.9", latencies_quantile(latencies, 0.999));
        cJSON_AddNumberToObject(row, "max", latencies_quantile(latencies, 1));
    }
    return result;
}

static void check_thresholds(const Run *run, Thresholds thresholds)
{
    Cli *cli = run->cli;
    Seams seams = all_seams(run);
    if (seams.failed)
        cli_fail(cli, TERRAIN_OTHER, "out of memory while checking seams");
    if (seams.cracks > 0)
        cli_fail(cli, TERRAIN_OTHER, "%" PRIu64 " checks of seams found a crack", seams.cracks);
    if (run->errors > (uint64_t)thresholds.max_errors)
        cli_fail(cli, TERRAIN_OTHER, "%" PRIu64 " errors is above --max-errors", run->errors);
    if (throughput(run) < thresholds.min_rate)
        cli_fail(cli, TERRAIN_OTHER, "%.0f replies a second is below --min-rate", throughput(run));
    for (int i = 0; i < MEASURE_FIRST_LOAD; i++) {
        double p99 = latencies_quantile(&run->latencies[i], 0.99);
        if (p99 > thresholds.max_p99)
            cli_fail(cli, TERRAIN_OTHER, "a p99 of %.3g ms for %s is above --max-p99", p99,
                     measure_names[i]);
    }
}

static cJSON *run_command(Cli *cli)
{
    static const char *const names[] = {"cold", "hot", "rays", "players", NULL};
    static const Scenario *const scenarios[] = {&cold_scenario, &hot_scenario, &rays_scenario,
                                                &players_scenario};
    static Run run;
    int scenario = 0;
    Thresholds thresholds = {.max_p99 = INFINITY};
    cli_choice(cli, "SCENARIO", names, &scenario);
    run.cli = cli;
    run.scenario = scenarios[scenario];
    read_schedule(&run);
    read_scenario_options(&run);
    read_positive(cli, "--max-p99", 1e9, &thresholds.max_p99);
    read_positive(cli, "--min-rate", 1e9, &thresholds.min_rate);
    cli_integer(cli, "--max-errors", 0, INT32_MAX, &thresholds.max_errors);
    if (cli_connect(cli, run.digs ? ROLE_EDIT : ROLE_READ))
        choose_center(&run);
    if (cli_ok(cli))
        run_load(&run);
    if (cli_ok(cli)) {
        cJSON *result = describe(&run);
        cli_print(cli, result);
        cJSON_Delete(result);
        check_thresholds(&run, thresholds);
    }
    run_free(&run);
    return NULL;
}

const Command load_command = {
    .name = "load",
    .summary = "Put a daemon under a steady load, and report its latencies",
    .run = run_command,
    .parameters =
        {
            {"SCENARIO", NULL, "cold or hot chunks, rays, or players"},
            {"--clients", "N", "connections; default 4, or 20 players"},
            {"--rate", "N", "requests a second in all; default 1000; not for players"},
            {"--seconds", "N", "default 10"},
            {"--count", "N", "end after this many chunks or rays"},
            {"--warm-up", "SECONDS", "leave requests from this first part out of the latencies"},
            {"--seed", "N", "default 1"},
            {"--center", "X,Z", "default: the heightmap's middle, or 0,0"},
            {"--area", "METRES", "the square's side; default 4000 for players, 500 for rays"},
            {"--radius", "METRES", "of each player's view; default 1000"},
            {"--max-rate", "BYTES", "a second, for each player's view; default: no limit"},
            {"--format", "FORMAT", "packed (the default), lattice, meshopt, glb or agk"},
            {"--dig", NULL, "players dig, which changes the world for good"},
            {"--verify", NULL, "check the seams, and fail on a crack"},
            {"--max-p99", "MS", "fail above this"},
            {"--min-rate", "N", "fail below this many replies a second"},
            {"--max-errors", "N", "fail above this; default 0"},
        },
};
