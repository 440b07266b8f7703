#include "client/subscriptions.h"

#include <search.h>
#include <stdlib.h>

#include "client/gather.h"

/* A chunk that the user holds. */
typedef struct Held {
    TerrainChunkKey key; /* first, since it is the key */
    bool is_sent_again;
    char etag[];
} Held;

struct Subscription {
    Subscription *next;
    uint32_t id;
    Request request; /* the latest that succeeded, whose effect is EFFECT_VIEW or EFFECT_WATCH */

    /* Only a view has these. */
    void *held; /* a tsearch() tree of Held */
    size_t held_count;
    bool is_resuming;      /* until the view settles, its commits are gathered into one */
    bool is_unauthorized;  /* it rests, since the token does not allow it */
    uint64_t tokens_tried; /* `tokens` when the library last sent it */
};

static Subscription **link_to(Subscription **list, MethodEffect kind, uint32_t id)
{
    while (*list && ((*list)->request.method->effect != kind || (*list)->id != id))
        list = &(*list)->next;
    return list;
}

static void drop(Subscription **link)
{
    Subscription *ended = *link;
    if (!ended)
        return;
    *link = ended->next;
    tdestroy(ended->held, free);
    free(ended);
}

void subscriptions_note_disconnect(Subscriptions *all)
{
    reply_destroy_list(all->gathered);
    all->gathered = NULL;
}

void subscriptions_clear(Subscriptions *all)
{
    subscriptions_note_disconnect(all);
    while (all->first)
        drop(&all->first);
}

bool subscriptions_note_success(Subscriptions *all, const Request *request, uint64_t revision)
{
    const MethodEffect effect = request->method->effect;
    if (effect == EFFECT_UNWATCH)
        drop(link_to(&all->first, EFFECT_WATCH, request->watch.id));
    Subscription *view =
        effect == EFFECT_VIEW ? *link_to(&all->first, effect, request->view.id) : NULL;
    if (view)
        view->is_unauthorized = false;
    if ((effect != EFFECT_VIEW && effect != EFFECT_WATCH) || request_resumes(request))
        return true;

    const uint32_t id = effect == EFFECT_VIEW ? request->view.id : request->watch.id;
    Subscription **link = link_to(&all->first, effect, id);
    *link = *link ? *link : calloc(1, sizeof **link);
    if (!*link)
        return false;
    (*link)->id = id;
    (*link)->request = *request;
    if (effect == EFFECT_WATCH && !request->watch.has_since) {
        (*link)->request.watch.has_since = true;
        (*link)->request.watch.since = revision;
    }
    return true;
}

/* Returns whether the user has yet to hear of the error. */
static bool note_view_error(Subscription *view, const TerrainError *error)
{
    if (!view || error->code != TERRAIN_UNAUTHORIZED)
        return true;
    const bool is_news = !view->is_unauthorized;
    view->is_unauthorized = true;
    return is_news;
}

void subscriptions_note_failure(Subscriptions *all, const Request *request,
                                const TerrainError *error)
{
    if (!request_resumes(request))
        return;
    if (request->method->effect == EFFECT_VIEW &&
        !note_view_error(*link_to(&all->first, EFFECT_VIEW, request->view.id), error))
        return;
    /* A view reports the error as it does its own. A watch has no way to, so the link fails. */
    Inbox *inbox = all->requests->inbox;
    Reply *reply = request->method->effect == EFFECT_VIEW
                       ? inbox_create_reply(inbox, 0, sizeof(TerrainCommit) + sizeof *error)
                       : NULL;
    if (!reply) {
        link_fail(all->requests->link, error->message);
        return;
    }
    TerrainCommit *commit = (void *)reply->result;
    *commit = (TerrainCommit){request->view.id, .error = memcpy(commit + 1, error, sizeof *error)};
    reply->type = TERRAIN_EVENT_COMMIT;
    inbox_deliver(inbox, reply, TO_POLL);
}

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(TerrainChunkKey));
}

static Held *find_held(const Subscription *view, const TerrainChunkKey *key)
{
    Held **found = tfind(key, &view->held, compare_keys);
    return found ? *found : NULL;
}

static void release(Subscription *view, const TerrainChunkKey *key)
{
    Held *held = find_held(view, key);
    if (held) {
        tdelete(held, &view->held, compare_keys);
        free(held);
        view->held_count--;
    }
}

static bool hold(Subscription *view, const TerrainChunk *chunk)
{
    release(view, &chunk->key);
    Held *held = malloc(sizeof *held + strlen(chunk->etag) + 1);
    if (held) {
        *held = (Held){.key = chunk->key};
        memcpy(held->etag, chunk->etag, strlen(chunk->etag) + 1);
    }
    if (!held || !tsearch(held, &view->held, compare_keys)) {
        free(held);
        return false;
    }
    view->held_count++;
    return true;
}

static void list_if_not_sent_again(const void *node, VISIT visit, void *context)
{
    Held *held = *(Held *const *)node;
    TerrainCommit *commit = context;
    if (visit != leaf && visit != postorder)
        return;
    if (!held->is_sent_again)
        ((TerrainChunkKey *)commit->removed)[commit->removed_count++] = held->key;
    held->is_sent_again = false;
}

/* Rewrites the first commit after resuming as the change from what the user holds. The daemon
 * began from nothing, so its additions are the whole view. */
static void reduce_to_changes(const Subscription *view, Reply *reply, TerrainCommit *commit)
{
    TerrainChunk *added = (TerrainChunk *)commit->added;
    size_t count = 0;
    for (size_t i = 0; i < commit->added_count; i++) {
        Held *held = find_held(view, &added[i].key);
        if (held && strcmp(held->etag, added[i].etag) == 0)
            held->is_sent_again = true;
        else
            added[count++] = added[i];
    }
    commit->added_count = count;
    commit->removed_count = 0;
    commit->removed = reply_allocate(reply, view->held_count, sizeof *commit->removed);
    if (commit->removed)
        twalk_r(view->held, list_if_not_sent_again, commit);
}

/* Running out of memory marks the reply as malformed. */
static void note_commit(Subscription **link, Reply *reply)
{
    TerrainCommit *commit = (void *)reply->result;
    Subscription *view = *link;
    if (!view || reply->malformed || commit->error)
        return;
    if (view->is_resuming)
        reduce_to_changes(view, reply, commit);
    view->is_resuming = false;
    for (size_t i = 0; i < commit->removed_count; i++)
        release(view, &commit->removed[i]);
    for (size_t i = 0; i < commit->added_count; i++)
        reply->malformed |= !hold(view, &commit->added[i]);
    if (commit->settled && view->request.view.radius == 0 && view->held_count == 0)
        drop(link);
}

/* Returns the whole commit once there is one, or NULL. */
static Reply *take_update(Subscriptions *all, Reply *update)
{
    const TerrainCommit *commit = (void *)update->result;
    Subscription **link = link_to(&all->first, EFFECT_VIEW, commit->id);
    if (commit->error) {
        note_view_error(*link, commit->error);
        subscriptions_wake_views(all);
    }
    update->is_partial |= !commit->settled && *link && (*link)->is_resuming;
    Reply *whole = gather_update(&all->gathered, update);
    if (whole)
        note_commit(link, whole);
    return whole;
}

static Reply *take_change(Subscriptions *all, Reply *reply)
{
    const TerrainChange *change = (void *)reply->result;
    Subscription *watch = *link_to(&all->first, EFFECT_WATCH, change->id);
    if (watch)
        watch->request.watch.since = change->revision;
    return reply;
}

void subscriptions_take_notification(Subscriptions *all, Reply *notification)
{
    Reply *event = notification->type == TERRAIN_EVENT_CHANGED ? take_change(all, notification)
                                                               : take_update(all, notification);
    if (event)
        inbox_deliver(all->requests->inbox, event, TO_POLL);
}

static void list_etag(const void *node, VISIT visit, void *etags)
{
    const char *etag = (*(Held *const *)node)->etag;
    if (visit == leaf || visit == postorder)
        buffer_append(etags, &etag, sizeof etag);
}

static void resume_view(Subscriptions *all, Subscription *view)
{
    /* If memory runs out here, the daemon just sends the unlisted chunks again. */
    Buffer etags = {0};
    twalk_r(view->held, list_etag, &etags);
    TerrainView request = view->request.view;
    request.have = BUFFER_ITEMS(&etags, const char *);
    request.have_count = BUFFER_COUNT(&etags, const char *);
    all->coding->write_view(all->requests, &request, TO_LIBRARY);
    request_send(all->requests);
    view->is_resuming = view->held_count > 0;
    view->tokens_tried = all->tokens;
    buffer_free(&etags);
}

static bool is_being_sent(const Subscriptions *all, const Subscription *view)
{
    const Pending *pending;
    TAILQ_FOREACH (pending, &all->requests->in_order, order) {
        if (pending->request.method->effect == EFFECT_VIEW && pending->request.view.id == view->id)
            return true;
    }
    return false;
}

void subscriptions_wake_views(Subscriptions *all)
{
    for (Subscription *view = all->first; view; view = view->next) {
        /* The library must not undo a move that the user has sent. */
        if (!view->is_unauthorized || view->tokens_tried == all->tokens || is_being_sent(all, view))
            continue;
        if (view->is_resuming) {
            resume_view(all, view);
            continue;
        }
        view->tokens_tried = all->tokens;
        all->coding->write_view(all->requests, &view->request.view, TO_LIBRARY);
        request_send(all->requests);
    }
}

void subscriptions_note_new_token(Subscriptions *all)
{
    all->tokens++;
    subscriptions_wake_views(all);
}

static void resume_watch(Subscriptions *all, TerrainWatch *watch, bool is_new_epoch)
{
    /* In another history, anything in the box may have changed. */
    Reply *reply =
        is_new_epoch ? inbox_create_reply(all->requests->inbox, 0, sizeof(TerrainChange)) : NULL;
    if (reply) {
        watch->since = all->requests->revision_seen;
        reply->type = TERRAIN_EVENT_CHANGED;
        *(TerrainChange *)(void *)reply->result =
            (TerrainChange){watch->id, watch->since, watch->box};
        inbox_deliver(all->requests->inbox, reply, TO_POLL);
    }
    all->coding->write_watch(all->requests, watch, TO_LIBRARY);
    request_send(all->requests);
}

void subscriptions_resume(Subscriptions *all, bool is_new_epoch)
{
    for (Subscription *each = all->first; each; each = each->next) {
        if (each->request.method->effect == EFFECT_VIEW)
            resume_view(all, each);
        else
            resume_watch(all, &each->request.watch, is_new_epoch);
    }
}
