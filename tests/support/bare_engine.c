/* A world with no server, which the end-to-end tests drive through standard input. Its arguments
 * are a config and a data folder. It prints "ready", and then answers each line with one line:
 *
 *     revoke SUBJECT PROPOSAL    the result of world_revoke(), or the name of its error
 *     cutoff SUBJECT             the result of world_cutoff()
 *
 * With KILL_AFTER_WRITES in the environment, it dies after that many of SQLite's writes and syncs.
 */
#include <inttypes.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

#include "config/config.h"
#include "engine/revocation.h"
#include "support/disk.h"

static sem_t work_ended;
static bool has_ended;

static void post(void *signal)
{
    sem_post(signal);
}

static void print_result(Revocation *revocation)
{
    has_ended = true;
    if (revocation->error.code == ERROR_NONE)
        printf("%" PRId64 "\n", revocation->cutoff);
    else
        puts(error_code_name(revocation->error.code));
}

static void revoke_and_wait(World *world, Bytes subject, int64_t proposal)
{
    Revocation revocation = {.subject = subject, .cutoff = proposal, .ended = print_result};
    world_revoke(world, &revocation);
    for (has_ended = false; !has_ended; world_dispatch(world)) {
        const int64_t due = clock_now() + 100 * MILLISECOND;
        sem_clockwait(&work_ended, CLOCK_MONOTONIC,
                      &(struct timespec){(time_t)(due / SECOND), (long)(due % SECOND)});
        world_check_deadlines(world);
    }
}

static void answer_lines(World *world)
{
    setlinebuf(stdout);
    puts("ready");
    for (char line[512]; fgets(line, sizeof line, stdin);) {
        char *rest;
        const char *command = strtok_r(line, " ", &rest);
        const char *name = strtok_r(NULL, " \n", &rest);
        const Bytes subject = {name, strlen(name)};
        if (strcmp(command, "revoke") == 0)
            revoke_and_wait(world, subject, strtoll(rest, NULL, 10));
        else
            printf("%" PRId64 "\n", world_cutoff(world, subject));
    }
}

int main(int count, char **arguments)
{
    if (count != 3)
        return EXIT_FAILURE;
    const char *writes = getenv("KILL_AFTER_WRITES");
    if (writes)
        disk_kill_after((int)strtol(writes, NULL, 10));
    sem_init(&work_ended, 0, 0);

    Config config;
    Error error;
    World *world = NULL;
    const Flags flags = {.config = arguments[1], .data = arguments[2], .workers = "1"};
    if (config_load(&config, &flags, &error)) {
        const WorldSettings settings = config_world_settings(&config);
        world = world_open(&settings, (Notifier){post, &work_ended}, &error);
    }
    const int status = world ? EXIT_SUCCESS : EXIT_FAILURE;
    if (world)
        answer_lines(world);
    else
        puts(error.message);
    world_close(world);
    config_free(&config);
    return status;
}
