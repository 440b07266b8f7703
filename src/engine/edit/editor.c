#include "engine/edit/editor.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* A batch takes in edits for as long as they keep coming, up to this. */
#define BATCH_TIME (20 * MILLISECOND)

/* A failed write counts against the daemon only this long: while it is out of service, no edit
 * comes that could show it to be well again. */
#define FAILURE_LASTS (30 * SECOND)

enum {
    IDLE_MS = 1000
};

struct Editor {
    Batch batch;
    Notifier notifier;
    pthread_t thread;
    int wake_descriptor; /* an eventfd, so that the thread can wait for it and the store at once */

    Edit *put_off; /* the thread's own: it starts the next batch */

    /* The owner's. */
    size_t pending;
    uint64_t applied;

    pthread_mutex_t lock;
    FairShare waiting;
    struct cds_list_head ended, events;
    bool stopping;
};

/* A revert must start a batch: see drafter_add(). If one comes up later, it keeps its turn. */
static Edit *take_next(Editor *editor, bool is_first)
{
    Edit *edit = editor->put_off;
    pthread_mutex_lock(&editor->lock);
    if (!edit && !fair_is_empty(&editor->waiting)) {
        edit = CONTAINER_OF(fair_pop(&editor->waiting), Edit, link);
        edit->started = true;
    }
    pthread_mutex_unlock(&editor->lock);
    editor->put_off = edit && edit->request.reversal && !is_first ? edit : NULL;
    return editor->put_off ? NULL : edit;
}

static void announce(void *context, RevisionEvent *event)
{
    Editor *editor = context;
    pthread_mutex_lock(&editor->lock);
    cds_list_add_tail(&event->link, &editor->events);
    pthread_mutex_unlock(&editor->lock);
}

static void run_batch(Editor *editor)
{
    batch_begin(&editor->batch);
    int64_t now = clock_now();
    const int64_t deadline = now + BATCH_TIME;
    for (Edit *edit;
         now < deadline && (edit = take_next(editor, cds_list_empty(&editor->batch.edits)));) {
        const int64_t began = now;
        batch_add(&editor->batch, edit);
        now = clock_now();
        fair_charge(edit->queue, now - began); /* only this thread uses a queue's debt */
    }
    CDS_LIST_HEAD(ended);
    batch_finish(&editor->batch, &ended);
    if (cds_list_empty(&ended))
        return;
    pthread_mutex_lock(&editor->lock);
    cds_list_splice(&ended, editor->ended.prev);
    pthread_mutex_unlock(&editor->lock);
    editor->notifier.notify(editor->notifier.context);
}

/* Wakes each second in any case, to drop old snapshots and bricks. False when it is time to stop.
 */
static bool await_work(Editor *editor)
{
    Follower *follower = &editor->batch.follower;
    pthread_mutex_lock(&editor->lock);
    const bool is_idle = fair_is_empty(&editor->waiting) && !editor->put_off && !editor->stopping;
    pthread_mutex_unlock(&editor->lock);
    if (is_idle && (follower->is_cut_off || !follower_is_due(follower))) {
        struct pollfd descriptors[] = {{editor->wake_descriptor, POLLIN, 0},
                                       {store_wake_descriptor(follower->store), POLLIN, 0}};
        if (poll(descriptors, COUNT_OF(descriptors), IDLE_MS) > 0 && descriptors[0].revents)
            eventfd_read(editor->wake_descriptor, &(eventfd_t){0});
    }
    pthread_mutex_lock(&editor->lock);
    const bool go_on = !editor->stopping;
    pthread_mutex_unlock(&editor->lock);
    return go_on;
}

static void *edit_forever(void *editor)
{
    cache_thread_begin();
    while (await_work(editor))
        run_batch(editor);
    cache_thread_end();
    return NULL;
}

static void editor_free(Editor *editor)
{
    RevisionEvent *event;
    RevisionEvent *next;
    cds_list_for_each_entry_safe (event, next, &editor->events, link)
        free(event);
    if (editor->wake_descriptor >= 0)
        close(editor->wake_descriptor);
    batch_free(&editor->batch);
    free(editor);
}

Editor *editor_start(const BatchSettings *settings, Notifier notifier, Error *error)
{
    Editor *editor = malloc(sizeof *editor);
    if (!editor) {
        error_no_memory(error);
        return NULL;
    }
    *editor = (Editor){.notifier = notifier,
                       .wake_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    fair_share_init(&editor->waiting);
    CDS_INIT_LIST_HEAD(&editor->ended);
    CDS_INIT_LIST_HEAD(&editor->events);
    if ((editor->wake_descriptor >= 0 ||
         FAIL(error, ERROR_INTERNAL, "cannot start the editor: %s", strerror(errno))) &&
        batch_init(&editor->batch, settings, (RevisionListener){announce, editor, notifier},
                   error) &&
        thread_start(&editor->thread, "editor", edit_forever, editor, error))
        return editor;
    editor_free(editor);
    return NULL;
}

void editor_stop(Editor *editor)
{
    if (!editor)
        return;
    pthread_mutex_lock(&editor->lock);
    editor->stopping = true;
    pthread_mutex_unlock(&editor->lock);
    eventfd_write(editor->wake_descriptor, 1);
    pthread_join(editor->thread, NULL);
    editor_free(editor);
}

void editor_submit(Editor *editor, FairQueue *queue, Edit *edit)
{
    edit->queue = queue;
    editor->pending++;
    pthread_mutex_lock(&editor->lock);
    fair_push(&editor->waiting, queue, &edit->link, false);
    pthread_mutex_unlock(&editor->lock);
    eventfd_write(editor->wake_descriptor, 1);
}

bool editor_withdraw(Editor *editor, Edit *edit)
{
    pthread_mutex_lock(&editor->lock);
    bool in_time = !edit->started;
    if (in_time) {
        edit->started = true;
        error_set(&edit->error, ERROR_CANCELLED, "the edit was cancelled");
        fair_remove(edit->queue, &edit->link);
        cds_list_add_tail(&edit->link, &editor->ended);
    }
    pthread_mutex_unlock(&editor->lock);
    if (in_time)
        editor->notifier.notify(editor->notifier.context);
    return in_time;
}

void editor_collect(Editor *editor, void (*published)(void *context, const RevisionEvent *event),
                    void *context)
{
    CDS_LIST_HEAD(events);
    CDS_LIST_HEAD(ended);
    pthread_mutex_lock(&editor->lock);
    cds_list_splice(&editor->events, &events);
    cds_list_splice(&editor->ended, &ended);
    CDS_INIT_LIST_HEAD(&editor->events);
    CDS_INIT_LIST_HEAD(&editor->ended);
    pthread_mutex_unlock(&editor->lock);

    RevisionEvent *event;
    RevisionEvent *later;
    cds_list_for_each_entry_safe (event, later, &events, link) {
        published(context, event);
        free(event);
    }
    Edit *edit;
    Edit *next;
    cds_list_for_each_entry_safe (edit, next, &ended, link) {
        editor->pending--;
        editor->applied +=
            edit->error.code == ERROR_NONE && !edit->is_repeat && !edit->request.is_dry_run;
        edit->ended(edit);
    }
}

EditorStats editor_stats(const Editor *editor)
{
    const Batch *batch = &editor->batch;
    const WriteCounts *counts = &batch->writer.counts;
    return (EditorStats){.pending = editor->pending,
                         .applied = editor->applied,
                         .transactions = counts->transactions,
                         .conflicts = counts->conflicts,
                         .failures = counts->failures,
                         .bricks_read = batch->drafter.bricks_read,
                         .bricks_written = counts->bricks,
                         .revisions_followed = batch->follower.revisions};
}

const char *editor_problem(const Editor *editor)
{
    const int64_t failed_at = editor->batch.failed_at;
    if (store_has_diverged(editor->batch.follower.store))
        return "The database has another history. Bring the right one back, or restart it.\n";
    if (follower_is_behind(&editor->batch.follower))
        return "It has fallen behind: it cannot follow the database.\n";
    if (failed_at && clock_now() - failed_at < FAILURE_LASTS)
        return "The last edit could not be stored.\n";
    return NULL;
}
