#include "jobs/editor.h"

#include <stdlib.h>

/* A batch takes in edits for as long as they keep coming, up to this. */
#define BATCH_TIME (20 * MILLISECOND)

struct Editor {
    Batch batch;
    Notifier notifier;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t has_work;
    struct cds_list_head waiting, ended;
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

static void run_batch(Editor *editor)
{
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
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec++;
    pthread_mutex_lock(&editor->lock);
    for (int status = 0; status == 0 && cds_list_empty(&editor->waiting) && !editor->stopping;)
        status = pthread_cond_timedwait(&editor->has_work, &editor->lock, &until);
    bool go_on = !editor->stopping;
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
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .has_work = PTHREAD_COND_INITIALIZER};
    CDS_INIT_LIST_HEAD(&editor->waiting);
    CDS_INIT_LIST_HEAD(&editor->ended);
    if ((batch_init(&editor->batch, settings, obsolete) || error_no_memory(error)) &&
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
    pthread_cond_signal(&editor->has_work);
    pthread_join(editor->thread, NULL);
    editor_free(editor);
}

void editor_submit(Editor *editor, Edit *edit)
{
    pthread_mutex_lock(&editor->lock);
    cds_list_add_tail(&edit->link, &editor->waiting);
    pthread_mutex_unlock(&editor->lock);
    pthread_cond_signal(&editor->has_work);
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

void editor_collect(Editor *editor, void (*receive)(Edit *edit))
{
    CDS_LIST_HEAD(ended);
    pthread_mutex_lock(&editor->lock);
    cds_list_splice(&editor->ended, &ended);
    CDS_INIT_LIST_HEAD(&editor->ended);
    pthread_mutex_unlock(&editor->lock);

    Edit *edit;
    Edit *next;
    cds_list_for_each_entry_safe (edit, next, &ended, link)
        receive(edit);
}

const BatchStats *editor_stats(const Editor *editor)
{
    return &editor->batch.stats;
}
