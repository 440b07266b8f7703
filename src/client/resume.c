#include <search.h>
#include <stdlib.h>

#include "client/client.h"

/* A chunk that the user holds. */
typedef struct Held {
    TerrainChunkKey key; /* first, since it is the key */
    bool is_sent_again;
    char etag[];
} Held;

struct Subscription {
    Subscription *next;
    Verb verb;
    uint32_t id;
    Purpose purpose;

    /* Of a view. */
    void *held; /* a tsearch() tree of Held */
    size_t held_count;
    bool is_resuming;
};

static Subscription **link_to(Subscription **list, Verb verb, uint32_t id)
{
    while (*list && ((*list)->verb != verb || (*list)->id != id))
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

void subscriptions_free(Subscription **list)
{
    while (*list)
        drop(list);
}

bool subscriptions_note_reply(Subscription **list, const Pending *request, uint64_t revision)
{
    const Verb verb = verb_of(request->id);
    const Purpose *purpose = &request->purpose;
    if (verb == VERB_UNWATCH)
        drop(link_to(list, VERB_WATCH, purpose->watch.id));
    if ((verb != VERB_VIEW && verb != VERB_WATCH) || delivery_of(request->id) == TO_RESUME)
        return true;

    const uint32_t id = verb == VERB_VIEW ? purpose->view.id : purpose->watch.id;
    Subscription **link = link_to(list, verb, id);
    *link = *link ? *link : calloc(1, sizeof **link);
    if (!*link)
        return false;
    (*link)->verb = verb;
    (*link)->id = id;
    (*link)->purpose = *purpose;
    if (verb == VERB_WATCH && !purpose->watch.has_since) {
        (*link)->purpose.watch.has_since = true;
        (*link)->purpose.watch.since = revision;
    }
    return true;
}

void subscriptions_note_change(Subscription *list, const TerrainChange *change)
{
    Subscription *watch = *link_to(&list, VERB_WATCH, change->id);
    if (watch)
        watch->purpose.watch.since = change->revision;
}

bool subscriptions_view_is_resuming(Subscription *list, uint32_t id)
{
    const Subscription *view = *link_to(&list, VERB_VIEW, id);
    return view && view->is_resuming;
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

static void let_go(Subscription *view, const TerrainChunkKey *key)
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
    let_go(view, &chunk->key);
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

/* The daemon began from nothing, so its additions are the whole view. */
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

void subscriptions_note_commit(Subscription **list, Reply *reply)
{
    TerrainCommit *commit = (void *)reply->result;
    Subscription **link = link_to(list, VERB_VIEW, commit->id);
    Subscription *view = *link;
    if (!view || reply->malformed || commit->error)
        return;
    if (view->is_resuming)
        reduce_to_changes(view, reply, commit);
    view->is_resuming = false;
    for (size_t i = 0; i < commit->removed_count; i++)
        let_go(view, &commit->removed[i]);
    for (size_t i = 0; i < commit->added_count; i++)
        reply->malformed |= !hold(view, &commit->added[i]);
    if (commit->settled && view->purpose.view.radius == 0 && view->held_count == 0)
        drop(link);
}

static void list_etag(const void *node, VISIT visit, void *etags)
{
    const char *etag = (*(Held *const *)node)->etag;
    if (visit == leaf || visit == postorder)
        buffer_append(etags, &etag, sizeof etag);
}

static void resume_view(TerrainClient *client, Subscription *view)
{
    /* With none listed for want of memory, they are all sent again. */
    Buffer etags = {0};
    twalk_r(view->held, list_etag, &etags);
    TerrainView request = view->purpose.view;
    request.have = BUFFER_ITEMS(&etags, const char *);
    request.have_count = BUFFER_COUNT(&etags, const char *);
    write_view(client, &request, TO_RESUME);
    request_send(client);
    view->is_resuming = view->held_count > 0;
    buffer_free(&etags);
}

static void resume_watch(TerrainClient *client, TerrainWatch *watch, bool is_new_epoch)
{
    /* In another history, anything in the box may have changed. */
    Reply *reply = is_new_epoch ? client_reply(client, 0, sizeof(TerrainChange)) : NULL;
    if (reply) {
        watch->since = client->revision_seen;
        reply->type = TERRAIN_EVENT_CHANGED;
        *(TerrainChange *)(void *)reply->result =
            (TerrainChange){watch->id, watch->since, watch->box};
        client_deliver(client, reply);
    }
    write_watch(client, watch, TO_RESUME);
    request_send(client);
}

void subscriptions_resume(TerrainClient *client, bool is_new_epoch)
{
    for (Subscription *each = client->subscriptions; each; each = each->next) {
        if (each->verb == VERB_VIEW)
            resume_view(client, each);
        else
            resume_watch(client, &each->purpose.watch, is_new_epoch);
    }
}
