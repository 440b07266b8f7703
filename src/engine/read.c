#include "engine/read.h"

#include <inttypes.h>

#include "engine/internal.h"

/* A ray over cached terrain ends well within this; one that does not moves to a worker. */
#define TIME_ON_OWNER (50 * MICROSECOND)

void account_init(Account *account)
{
    for (JobClass job_class = 0; job_class < JOB_CLASS_COUNT; job_class++)
        job_queue_init(&account->queues[job_class], job_class);
    job_queue_init(&account->store_queue, JOB_QUERY);
    fair_queue_init(&account->edit_queue);
    account->under_way = 0;
}

static Outcome run_with(Read *read, Scratch *scratch, int64_t deadline)
{
    Reader reader = {&read->world->chunks, read->snapshot, scratch, &read->job.waiter,
                     &read->bricks};
    return read->run(read, &reader, deadline);
}

static Outcome run_on_worker(Job *job, Scratch *scratch, int64_t deadline)
{
    return run_with(CONTAINER_OF(job, Read, job), scratch, deadline);
}

static void finish(Read *read, Outcome outcome)
{
    read->succeeded = outcome == OUTCOME_DONE;
    read->account->under_way--;
    read->ended(read);
}

static void on_job_ended(Job *job)
{
    finish(CONTAINER_OF(job, Read, job), job->outcome);
}

void read_cancel(Read *read)
{
    job_cancel(&read->job);
    for (Read *part = read->first_part; part; part = part->next_part)
        job_cancel(&part->job);
    /* One that waits for its revision has no job to bring it back. */
    if (read->wait_until)
        read->world->notifier.notify(read->world->notifier.context);
}

static void on_part_ended(Job *job)
{
    Read *part = CONTAINER_OF(job, Read, job);
    Read *whole = part->whole;
    brickset_clear(&part->bricks);
    if (job->outcome == OUTCOME_FAILED && whole->job.outcome == OUTCOME_DONE) {
        whole->job.outcome = OUTCOME_FAILED;
        whole->error = part->error;
        read_cancel(whole);
    }
    if (--whole->parts_out == 0)
        finish(whole, whole->job.outcome);
}

void read_add_part(Read *read, Read *part)
{
    part->whole = read;
    part->next_part = read->first_part;
    read->first_part = part;
    read->parts_out++;
}

static void submit(Pool *pool, JobQueue *queue, Read *read)
{
    read->job.run = run_on_worker;
    read->job.ended = read->whole ? on_part_ended : on_job_ended;
    pool_submit(pool, queue, &read->job);
}

static void try_on_owner(Read *read)
{
    const Outcome outcome = run_with(read, NULL, clock_now() + TIME_ON_OWNER);
    if (outcome != OUTCOME_YIELDED) {
        finish(read, outcome);
    } else if (read->defer && read->defer(read)) {
        /* Its revision might expire meanwhile, so it takes one anew. */
        snapshot_release(read->snapshot);
        read->snapshot = NULL;
        read->account->under_way--;
    } else {
        submit(read->world->workers, &read->account->queues[read->job_class], read);
    }
}

/* Requires that the read's revision has come. */
static void launch(Read *read)
{
    World *world = read->world;
    read->snapshot = read->moment.exactly ? timeline_at(world->timeline, read->moment.revision)
                                          : timeline_latest(world->timeline);
    if (!read->snapshot) {
        error_set(&read->error, ERROR_EXPIRED,
                  "revision %" PRIu64 " is no longer kept; at_revision reaches back to %" PRIu64,
                  read->moment.revision, timeline_oldest(world->timeline));
        finish(read, OUTCOME_FAILED);
    } else if (read->first_part) {
        for (Read *part = read->first_part; part; part = part->next_part) {
            part->world = world;
            part->snapshot = read->snapshot;
            submit(world->workers, &read->account->queues[read->job_class], part);
        }
    } else if (read->uses_store) {
        submit(world->store_thread, &read->account->store_queue, read);
    } else {
        try_on_owner(read);
    }
}

void world_read(World *world, Account *account, Read *read)
{
    read->world = world;
    read->account = account;
    account->under_way++;
    if (read->moment.revision <= timeline_revision(world->timeline)) {
        launch(read);
        return;
    }
    read->wait_until = clock_now() + REVISION_WAIT_MS * MILLISECOND;
    cds_list_add_tail(&read->link, &world->waiting_reads);
}

void read_free(Read *read)
{
    brickset_clear(&read->bricks);
    snapshot_release(read->snapshot);
}

void revision_is_late(Error *error, uint64_t wanted, uint64_t present)
{
    error_set(error, ERROR_UNAVAILABLE,
              "revision %" PRIu64 " did not come within %d ms; the world is at %" PRIu64, wanted,
              REVISION_WAIT_MS, present);
}

void reads_resume_waiting(World *world)
{
    const uint64_t revision = timeline_revision(world->timeline);
    const int64_t now = clock_now();
    Read *read;
    Read *next;
    cds_list_for_each_entry_safe (read, next, &world->waiting_reads, link) {
        const bool has_come = read->moment.revision <= revision;
        const bool is_cancelled = read->job.cancelled;
        if (!has_come && !is_cancelled && now < read->wait_until)
            continue;
        cds_list_del(&read->link);
        read->wait_until = 0;
        if (has_come && !is_cancelled) {
            launch(read);
        } else {
            revision_is_late(&read->error, read->moment.revision, revision);
            finish(read, OUTCOME_FAILED);
        }
    }
}

bool read_back_up(Read *read, Backup *backup)
{
    return store_back_up(read->world->store_reader, &read->job.cancelled, backup, &read->error);
}
