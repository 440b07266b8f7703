#include "server/net/scheduler.h"

#include "base/util.h"

enum {
    TICK_MS = 10
};

void scheduler_init(Scheduler *scheduler, uv_loop_t *loop, void (*take)(Turn *turn))
{
    scheduler->take = take;
    uv_idle_init(loop, &scheduler->idle);
    uv_timer_init(loop, &scheduler->timer);
    CDS_INIT_LIST_HEAD(&scheduler->ready);
    CDS_INIT_LIST_HEAD(&scheduler->delayed);
}

void turn_init(Turn *turn)
{
    CDS_INIT_LIST_HEAD(&turn->link);
    CDS_INIT_LIST_HEAD(&turn->delayed_link);
}

void turn_cancel(Turn *turn)
{
    cds_list_del_init(&turn->link);
    cds_list_del_init(&turn->delayed_link);
}

void scheduler_run(Scheduler *scheduler)
{
    /* Those that wake meanwhile wait for the next round. */
    CDS_LIST_HEAD(round);
    cds_list_splice(&scheduler->ready, &round);
    CDS_INIT_LIST_HEAD(&scheduler->ready);
    uv_idle_stop(&scheduler->idle);
    while (!cds_list_empty(&round)) {
        Turn *turn = CONTAINER_OF(round.next, Turn, link);
        cds_list_del_init(&turn->link);
        scheduler->take(turn);
    }
}

static void on_idle(uv_idle_t *idle)
{
    scheduler_run(CONTAINER_OF(idle, Scheduler, idle));
}

void scheduler_wake(Scheduler *scheduler, Turn *turn)
{
    if (!cds_list_empty(&turn->link))
        return;
    cds_list_add_tail(&turn->link, &scheduler->ready);
    uv_idle_start(&scheduler->idle, on_idle);
}

static void on_timer(uv_timer_t *timer)
{
    Scheduler *scheduler = CONTAINER_OF(timer, Scheduler, timer);
    const int64_t now = clock_now();
    Turn *turn;
    Turn *next;
    cds_list_for_each_entry_safe (turn, next, &scheduler->delayed, delayed_link) {
        if (turn->due_at <= now) {
            cds_list_del_init(&turn->delayed_link);
            scheduler_wake(scheduler, turn);
        }
    }
    if (cds_list_empty(&scheduler->delayed))
        uv_timer_stop(timer);
}

void scheduler_wake_at(Scheduler *scheduler, Turn *turn, int64_t time)
{
    if (!cds_list_empty(&turn->delayed_link)) {
        turn->due_at = MIN(turn->due_at, time);
        return;
    }
    if (cds_list_empty(&scheduler->delayed))
        uv_timer_start(&scheduler->timer, on_timer, TICK_MS, TICK_MS);
    turn->due_at = time;
    cds_list_add_tail(&turn->delayed_link, &scheduler->delayed);
}
