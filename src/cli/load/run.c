#include <errno.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/progress.h"
#include "cli/load/load.h"

#define LAST_WAIT (10 * SECOND) /* for replies, after the last tick */

enum {
    MAX_UNANSWERED = 1000000,
    TICKS_AT_ONCE = 64, /* when it is behind, so that replies are still read */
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

static void count_error(Run *run, const TerrainError *error)
{
    if (run->errors++ == 0)
        run->first_error = *error;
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
        count_error(run, error);
    else if (run->scenario->take)
        run->scenario->take(run, agent, event);
}

static void watch(Run *run, int poller, Agent *agent, int operation)
{
    agent->waits_to_write = terrain_wants_write(agent->client);
    struct epoll_event wanted = {EPOLLIN | (agent->waits_to_write ? EPOLLOUT : 0), {.ptr = agent}};
    if (epoll_ctl(poller, operation, terrain_socket(agent->client), &wanted) != 0)
        cli_fail(run->cli, TERRAIN_OTHER, "cannot watch a socket: %s", strerror(errno));
}

static void serve(Run *run, int poller, Agent *agent)
{
    for (TerrainEvent event; terrain_poll(agent->client, 0, &event); terrain_free(event.result))
        take_event(run, agent, &event);
    if (agent->waits_to_write != terrain_wants_write(agent->client))
        watch(run, poller, agent, EPOLL_CTL_MOD);
}

static void serve_until(Run *run, int poller, int64_t deadline)
{
    /* epoll alone would round the wait up to a millisecond, which would pass for latency. */
    int64_t wait = CLAMP(deadline - clock_now(), 0, 100 * MILLISECOND);
    ppoll(&(struct pollfd){poller, POLLIN, 0}, 1, &(struct timespec){0, wait}, NULL);
    struct epoll_event ready[64];
    int count = epoll_wait(poller, ready, COUNT_OF(ready), 0);
    for (int i = 0; i < count; i++)
        serve(run, poller, ready[i].data.ptr);
}

static void show_progress(const Run *run, uint64_t tick)
{
    static int64_t last_shown;
    if (clock_now() - last_shown < 200 * MILLISECOND)
        return;
    last_shown = clock_now();
    const Latencies *most =
        &run->latencies[run->latencies[MEASURE_RAY].count ? MEASURE_RAY : MEASURE_CHUNK];
    char label[80];
    snprintf(label, sizeof label, "%7.0f/s  p99 %7.2f ms  %zu errors",
             (double)run->answered * SECOND / (double)(last_shown - run->began + 1),
             latencies_quantile(most, 0.99), (size_t)run->errors);
    progress_show(label, tick, run->ticks);
}

static int64_t due_at(const Run *run, uint64_t tick)
{
    return run->began + (int64_t)((double)tick / run->rate * SECOND);
}

static void follow_schedule(Run *run, int poller)
{
    run->began = clock_now();
    for (uint64_t tick = 0; tick < run->ticks && cli_ok(run->cli);) {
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
    const int64_t deadline = clock_now() + LAST_WAIT;
    while (run->answered < run->sent && clock_now() < deadline && cli_ok(run->cli))
        serve_until(run, poller, deadline);
    run->ended = MAX(clock_now(), due_at(run, run->ticks));
    for (uint64_t i = run->answered; i < run->sent; i++)
        count_error(run, &(TerrainError){TERRAIN_TIMED_OUT, "no reply came by the end"});
}

static void connect_agents(Run *run, int poller)
{
    Cli *cli = run->cli;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    TerrainOptions options = {cli->address, cli->token.text[0] ? cli->token.text : NULL, 0};
    for (int32_t i = 0; i < run->agent_count && cli_ok(cli); i++) {
        run->agents[i].client = terrain_connect(&options, &cli->error);
        if (run->agents[i].client)
            watch(run, poller, &run->agents[i], EPOLL_CTL_ADD);
    }
}

static void count_bytes(Run *run, const Agent *agent)
{
    struct tcp_info info = {0};
    getsockopt(terrain_socket(agent->client), IPPROTO_TCP, TCP_INFO, &info,
               &(socklen_t){sizeof info});
    run->bytes_in += info.tcpi_bytes_received;
    run->bytes_out += info.tcpi_bytes_acked;
}

void run_load(Run *run)
{
    int poller = epoll_create1(EPOLL_CLOEXEC);
    run->agents = calloc((size_t)run->agent_count, sizeof *run->agents);
    if (poller < 0 || !run->agents)
        cli_fail(run->cli, TERRAIN_OTHER, "cannot start: %s", strerror(errno));
    else
        run->scenario->prepare(run);
    if (poller >= 0 && run->agents) {
        connect_agents(run, poller);
        follow_schedule(run, poller);
        for (int32_t i = 0; cli_ok(run->cli) && i < run->agent_count; i++)
            count_bytes(run, &run->agents[i]);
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
