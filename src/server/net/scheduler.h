/* Gives turns on the loop, round robin, with a poll of the sockets between two rounds.
 * Loop thread only. */
#pragma once

#include <stdbool.h>
#include <urcu/list.h>
#include <uv.h>

/* Part of whatever takes turns. */
typedef struct Turn {
    struct cds_list_head link;         /* among those that are ready, or empty */
    struct cds_list_head delayed_link; /* likewise */
    int64_t due_at;                    /* while it is delayed */
} Turn;

typedef struct Scheduler {
    void (*take)(Turn *turn);
    uv_idle_t idle; /* active while any is ready */
    uv_timer_t timer;
    struct cds_list_head ready, delayed;
} Scheduler;

/* The caller closes the loop's handles at last. */
void scheduler_init(Scheduler *scheduler, uv_loop_t *loop, void (*take)(Turn *turn));

void turn_init(Turn *turn);

/* Takes it off both lists. */
void turn_cancel(Turn *turn);

/* Asks for a turn in the next round. */
void scheduler_wake(Scheduler *scheduler, Turn *turn);

/* Asks for one within a hundredth of a second after that time. Only the earliest time is kept. */
void scheduler_wake_at(Scheduler *scheduler, Turn *turn, int64_t time);

/* Runs a round now, which the loop would otherwise do when it is next idle. */
void scheduler_run(Scheduler *scheduler);
