#include "engine/edit/editor.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* A batch takes in edits for as long as they keep coming, up to this. */
#define BATCH_TIME (20 * MILLISECOND)

/* It passes, since no edit would come to a daemon that was taken out of service for it. */
#define FAILURE_LASTS (30 * SECOND)

enum {
    IDLE_MS = 1000
};

struct Editor {
    Batch batch;
    Notifier notifier;
    pthread_t thread;
    int bell; /* an eventfd, so that the thread can wait for it and the store at once */

    pthread_mutex_t lock;
    struct cds_list_head waiting, ended, events;
    bool stopping;
};

static Edit *take_next(Editor *editor)
{
    Edit *edit = NULL;
    pthread_mutex_lock(&editor->lock);
    if (!cds_list_empty(&editor->waiting)) {
        edit = CONTAINER_OF(editor->waiting.next, Edit, link);
        edit->started = true;
        cds_list_del(&edit->link);
    }
    pthread_mutex_unlock(&editor->lock);
    return edit;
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
    int64_t deadline = clock_now() + BATCH_TIME;
    for (Edit *edit; clock_now() < deadline && (edit = take_next(editor));)
        batch_add(&editor->batch, edit);
    CDS_LIST_HEAD(ended);
    batch_commit(&editor->batch, &ended);
    if (cds_list_empty(&ended))
        return;
    pthread_mutex_lock(&editor->lock);
    cds_list_splice(&ended, editor->ended.prev);
    pthread_mutex_unlock(&editor->lock);
    editor->notifier.notify(editor->notifier.context);
}

/* Wakes each second in any case, to let go of the past. False when it is time to stop. */
static bool await_work(Editor *editor)
{
    Follower *follower = &editor->batch.follower;
    pthread_mutex_lock(&editor->lock);
    const bool is_idle = cds_list_empty(&editor->waiting) && !editor->stopping;
    pthread_mutex_unlock(&editor->lock);
    if (is_idle && (follower->is_cut_off || !follower_is_due(follower))) {
        struct pollfd bells[] = {{editor->bell, POLLIN, 0},
                                 {store_wake_descriptor(follower->store), POLLIN, 0}};
        if (poll(bells, COUNT_OF(bells), IDLE_MS) > 0 && bells[0].revents)
            eventfd_read(editor->bell, &(eventfd_t){0});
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
    if (editor->bell >= 0)
        close(editor->bell);
    batch_free(&editor->batch);
    free(editor);
}

Editor *editor_start(const BatchSettings *settings, const Buffer *obsolete, Notifier notifier,
                     Error *error)
{
    Editor *editor = malloc(sizeof *editor);
    if (!editor) {
        error_no_memory(error);
        return NULL;
    }
    *editor = (Editor){.notifier = notifier,
                       .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    CDS_INIT_LIST_HEAD(&editor->waiting);
    CDS_INIT_LIST_HEAD(&editor->ended);
    CDS_INIT_LIST_HEAD(&editor->events);
    if ((editor->bell >= 0 ||
         FAIL(error, ERROR_INTERNAL, "cannot start the editor: %s", strerror(errno))) &&
        (batch_init(&editor->batch, settings, (RevisionListener){announce, editor, notifier},
                    obsolete) ||
         error_no_memory(error)) &&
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
    eventfd_write(editor->bell, 1);
    pthread_join(editor->thread, NULL);
    editor_free(editor);
}

void editor_submit(Editor *editor, Edit *edit)
{
    pthread_mutex_lock(&editor->lock);
    cds_list_add_tail(&edit->link, &editor->waiting);
    pthread_mutex_unlock(&editor->lock);
    eventfd_write(editor->bell, 1);
}

bool editor_withdraw(Editor *editor, Edit *edit)
{
    pthread_mutex_lock(&editor->lock);
    bool in_time = !edit->started;
    if (in_time) {
        edit->started = true;
        error_set(&edit->error, ERROR_CANCELLED, "the edit was cancelled");
        cds_list_del(&edit->link);
        cds_list_add_tail(&edit->link, &editor->ended);
    }
    pthread_mutex_unlock(&editor->lock);
    if (in_time)
        editor->notifier.notify(editor->notifier.context);
    return in_time;
}

void editor_collect(Editor *editor, void (*hear)(void *context, const RevisionEvent *event),
                    void (*receive)(Edit *edit), void *context)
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
        hear(context, event);
        free(event);
    }
    Edit *edit;
    Edit *next;
    cds_list_for_each_entry_safe (edit, next, &ended, link)
        receive(edit);
}

const BatchStats *editor_stats(const Editor *editor)
{
    return &editor->batch.stats;
}

uint64_t editor_revisions_followed(const Editor *editor)
{
    return editor->batch.follower.revisions;
}

const char *editor_problem(const Editor *editor)
{
    const int64_t failed_at = editor->batch.stats.failed_at;
    if (store_has_diverged(editor->batch.settings.store))
        return "The database has another history. Bring the right one back, or restart it.\n";
    if (follower_is_behind(&editor->batch.follower))
        return "It has fallen behind: it cannot follow the database.\n";
    if (failed_at && clock_now() - failed_at < FAILURE_LASTS)
        return "The last edit could not be stored.\n";
    return NULL;
}
