#include <errno.h>
#include <poll.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/progress.h"
#include "cli/load/load.h"
#include "client/internal.h"

#define LONGEST_SLEEP (20 * MILLISECOND)
#define LONGEST_TURN (20 * MILLISECOND) /* for one agent, whose events may never run out */
#define LAST_WAIT (10 * SECOND)         /* for replies, after the last tick was due */

enum {
    MAX_UNANSWERED = 1000000,
    TICKS_AT_ONCE = 64, /* a limit, so that a run which is behind still reads replies */
};

typedef struct Pending {
    TerrainRequest request;
    Measure measure;
    int64_t due;
} Pending;

static int compare_pending(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(TerrainRequest));
}

void run_expect(Run *run, Agent *agent, TerrainRequest request, Measure measure)
{
    Pending *pending = malloc(sizeof *pending);
    if (pending)
        *pending = (Pending){request, measure, run->due};
    if (!pending || !tsearch(pending, &agent->pending, compare_pending)) {
        free(pending);
        cli_fail(run->cli, TERRAIN_OTHER, "out of memory");
    }
    if (++run->sent - run->answered > MAX_UNANSWERED)
        cli_fail(run->cli, TERRAIN_BUSY, "the daemon fell %d requests behind; lower the rate",
                 MAX_UNANSWERED);
}

void run_record(Run *run, Measure measure, int64_t since)
{
    if (since - run->began >= run->warm_up || measure == MEASURE_FIRST_LOAD)
        latencies_add(&run->latencies[measure], clock_now() - since);
}

static void count_errors(Run *run, uint64_t count, const TerrainError *error)
{
    if (count > 0 && run->errors == 0)
        run->first_error = *error;
    run->errors += count;
}

static void take_event(Run *run, Agent *agent, const TerrainEvent *event)
{
    const TerrainError *error =
        event->type == TERRAIN_EVENT_COMMIT ? event->commit->error : &event->error;
    bool has_failed = error && error->code != TERRAIN_OK;
    Pending **found = tfind(&event->request, &agent->pending, compare_pending);
    run->due = clock_now();
    if (found) {
        Pending *pending = *found;
        if (!has_failed)
            run_record(run, pending->measure, pending->due);
        run->answered++;
        tdelete(pending, &agent->pending, compare_pending);
        free(pending);
    }
    if (event->type == TERRAIN_EVENT_CLOSED)
        cli_fail(run->cli, event->error.code, "%s", event->error.message);
    else if (has_failed)
        count_errors(run, 1, error);
    else if (run->scenario->take)
        run->scenario->take(run, agent, event);
}

/* Updates epoll for an agent's socket. Call it after every terrain_poll(), because the next poll
 * may open a socket with the number of one that was closed. */
static void update_poller(Run *run, int poller, Agent *agent)
{
    const int socket = terrain_socket(agent->client);
    const bool wants_write = terrain_wants_write(agent->client);
    if (socket == agent->socket && wants_write == agent->waits_to_write)
        return;
    const int change = socket == agent->socket ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    agent->socket = socket;
    agent->waits_to_write = wants_write;
    struct epoll_event wanted = {EPOLLIN | (wants_write ? EPOLLOUT : 0), {.ptr = agent}};
    if (socket >= 0 && epoll_ctl(poller, change, socket, &wanted) != 0)
        cli_fail(run->cli, TERRAIN_OTHER, "cannot watch a socket: %s", strerror(errno));
}

static void serve(Run *run, int poller, Agent *agent)
{
    const int64_t turn_ends = clock_now() + LONGEST_TURN;
    bool is_cut_short = false;
    for (TerrainEvent event; !is_cut_short && terrain_poll(agent->client, 0, &event);) {
        update_poller(run, poller, agent);
        take_event(run, agent, &event);
        terrain_free(event.result);
        is_cut_short = clock_now() > turn_ends;
    }
    update_poller(run, poller, agent);
    const int wait_ms = is_cut_short ? 0 : terrain_wait_ms(agent->client);
    agent->serve_at = wait_ms < 0 ? INT64_MAX : clock_now() + wait_ms * MILLISECOND;
}

static void serve_timers(Run *run, int poller)
{
    run->timers_served_at = clock_now();
    for (int32_t i = 0; i < run->agent_count; i++) {
        if (run->agents[i].serve_at <= run->timers_served_at)
            serve(run, poller, &run->agents[i]);
    }
}

static void serve_until(Run *run, int poller, int64_t deadline)
{
    /* epoll alone would round the wait up to a millisecond, which would be counted as latency. */
    int64_t wait = CLAMP(deadline - clock_now(), 0, LONGEST_SLEEP);
    ppoll(&(struct pollfd){poller, POLLIN, 0}, 1, &(struct timespec){0, wait}, NULL);
    struct epoll_event ready[64];
    int count = epoll_wait(poller, ready, COUNT_OF(ready), 0);
    for (int i = 0; i < count; i++)
        serve(run, poller, ready[i].data.ptr);
    if (clock_now() - run->timers_served_at >= LONGEST_SLEEP)
        serve_timers(run, poller);
}

static void show_progress(const Run *run, uint64_t tick)
{
    static int64_t last_shown;
    if (clock_now() - last_shown < 200 * MILLISECOND)
        return;
    last_shown = clock_now();
    const Latencies *most =
        &run->latencies[run->latencies[MEASURE_RAY].count ? MEASURE_RAY : MEASURE_CHUNK];
    char line[80];
    snprintf(line, sizeof line,
             "%2.0f%% %6.0f/s  p50 %.2f  p99 %.1f  p99.9 %.1f ms  %zu errors  %.0f MB",
             100.0 * (double)tick / (double)run->ticks,
             (double)run->answered * SECOND / (double)(last_shown - run->began + 1),
             latencies_quantile(most, 0.5), latencies_quantile(most, 0.99),
             latencies_quantile(most, 0.999), (size_t)run->errors,
             (double)run_traffic(run).bytes_received / 1e6);
    progress_say(line);
}

static int64_t due_at(const Run *run, uint64_t tick)
{
    return run->began + (int64_t)((double)tick / run->rate * SECOND);
}

static void follow_schedule(Run *run, int poller)
{
    run->began = clock_now();
    const int64_t deadline = due_at(run, run->ticks) + LAST_WAIT;
    uint64_t tick = 0;
    while (tick < run->ticks && clock_now() < deadline && cli_ok(run->cli)) {
        for (int i = 0; i < TICKS_AT_ONCE && tick < run->ticks && due_at(run, tick) <= clock_now();
             i++) {
            Agent *agent = &run->agents[tick % (uint64_t)run->agent_count];
            run->due = due_at(run, tick);
            run->scenario->tick(run, agent, tick++);
            serve(run, poller, agent);
        }
        serve_until(run, poller, due_at(run, tick));
        show_progress(run, tick);
    }
    progress_end();
    while (run->answered < run->sent && clock_now() < deadline && cli_ok(run->cli))
        serve_until(run, poller, deadline);
    run->ended = MAX(clock_now(), due_at(run, run->ticks));
    count_errors(run, run->ticks - tick,
                 &(TerrainError){TERRAIN_TIMED_OUT, "the harness was too slow to send it"});
    count_errors(run, run->sent - run->answered,
                 &(TerrainError){TERRAIN_TIMED_OUT, "no reply came by the end"});
}

/* Makes a client ask for the run's format, and decode no more than the run needs. */
static void set_format(Run *run, TerrainClient *client)
{
    cli_set_lattice(run->cli, client, run->is_lattice);
    if (!run->verifies)
        client_skip_meshes(client);
}

static void connect_agents(Run *run, int poller)
{
    Cli *cli = run->cli;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    for (int32_t i = 0; i < run->agent_count && cli_ok(cli); i++) {
        run->agents[i].client = cli_new_client(cli);
        run->agents[i].socket = -1;
        if (!run->agents[i].client)
            continue;
        set_format(run, run->agents[i].client);
        update_poller(run, poller, &run->agents[i]);
    }
}

TerrainTraffic run_traffic(const Run *run)
{
    TerrainTraffic all = {0};
    for (int32_t i = 0; i < run->agent_count; i++) {
        const TerrainTraffic traffic = terrain_traffic(run->agents[i].client);
        all.connections += traffic.connections;
        all.bytes_sent += traffic.bytes_sent;
        all.bytes_received += traffic.bytes_received;
    }
    return all;
}

void run_load(Run *run)
{
    int poller = epoll_create1(EPOLL_CLOEXEC);
    run->agents = calloc((size_t)run->agent_count, sizeof *run->agents);
    if (poller >= 0 && run->agents) {
        set_format(run, run->cli->client);
        run->scenario->prepare(run);
        connect_agents(run, poller);
        follow_schedule(run, poller);
    } else {
        cli_fail(run->cli, TERRAIN_OTHER, "cannot start: %s", strerror(errno));
    }
    if (poller >= 0)
        close(poller);
}

void run_free(Run *run)
{
    for (int32_t i = 0; run->agents && i < run->agent_count; i++) {
        terrain_close(run->agents[i].client);
        tdestroy(run->agents[i].pending, free);
        seams_free(&run->agents[i].seams);
    }
    free(run->agents);
    free(run->places);
}
