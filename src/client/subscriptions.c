#include "client/subscriptions.h"

#include <stdlib.h>

#include "base/util.h"
#include "client/view_state.h"

struct Subscription {
    Subscription *next;
    uint32_t id;
    Request request; /* the latest that succeeded, whose effect is EFFECT_VIEW or EFFECT_WATCH */

    /* Only a view has these. */
    ViewState state;
    bool wants_restart;    /* it is damaged, and the library has yet to say so to the daemon */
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
    view_state_free(&ended->state);
    free(ended);
}

void subscriptions_note_disconnect(Subscriptions *all)
{
    for (Subscription *each = all->first; each; each = each->next)
        view_state_note_disconnect(&each->state);
}

void subscriptions_clear(Subscriptions *all)
{
    while (all->first)
        drop(&all->first);
}

/* Returns NULL when out of memory. */
static Subscription *remember(Subscriptions *all, const Request *request, uint32_t id)
{
    Subscription **link = link_to(&all->first, request->method->effect, id);
    if (!*link && (*link = malloc(sizeof **link)))
        **link = (Subscription){.id = id, .state.is_unknown = true};
    if (*link) {
        (*link)->request = *request;
        (*link)->request.have = (Buffer){0};
    }
    return *link;
}

static bool note_watch(Subscriptions *all, const Request *request, uint64_t revision)
{
    Subscription *watch = remember(all, request, request->watch.id);
    if (watch && !request->watch.has_since) {
        watch->request.watch.has_since = true;
        watch->request.watch.since = revision;
    }
    return watch != NULL;
}

static bool note_view(Subscriptions *all, Request *request, const TerrainInfo *info)
{
    Subscription *view = remember(all, request, request->view.id);
    if (!view || !view_state_note_request(&view->state, request, all->lattice, info))
        return false;
    view->is_unauthorized = false;
    view->wants_restart &= view->state.is_damaged;
    return true;
}

bool subscriptions_note_success(Subscriptions *all, Request *request, const TerrainInfo *info,
                                uint64_t revision)
{
    const MethodEffect effect = request->method->effect;
    if (effect == EFFECT_UNWATCH)
        drop(link_to(&all->first, EFFECT_WATCH, request->watch.id));
    if (effect == EFFECT_WATCH && !request_resumes(request))
        return note_watch(all, request, revision);
    return effect != EFFECT_VIEW || note_view(all, request, info);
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

/* These return the event that a view's notification completes, or NULL. */

static Reply *take_update(Subscriptions *all, Subscription *view, Reply *update)
{
    const TerrainError *error = ((TerrainCommit *)(void *)update->result)->error;
    if (error) {
        note_view_error(view, error);
        subscriptions_wake_views(all);
    }
    return view_state_take_update(&view->state, update);
}

static Reply *take_lattice(Subscriptions *all, Subscription *view, Reply *update)
{
    const bool was_damaged = view->state.is_damaged;
    const Bytes data = ((LatticeUpdate *)(void *)update->result)->data;
    Reply *event = view_state_take_lattice(&view->state, update, data);
    if (view->state.is_damaged && !was_damaged) {
        lattice_note_damage(all->lattice);
        view->wants_restart = true;
        subscriptions_wake_views(all);
    }
    return event;
}

static Reply *take_for_view(Subscriptions *all, const Method *method, Reply *update)
{
    const TerrainCommit *commit = (void *)update->result;
    Subscription **link = link_to(&all->first, EFFECT_VIEW, commit->id);
    /* An empty view is forgotten at the first settled commit after its end, and the daemon may
     * still send another. */
    Subscription ended = {0};
    Subscription *view = *link ? *link : &ended;
    Reply *event = method == all->coding->lattice ? take_lattice(all, view, update)
                                                  : take_update(all, view, update);
    if (event && !event->malformed && !commit->error) {
        all->requests->revision_seen = MAX(all->requests->revision_seen, commit->revision);
        if (commit->settled && view->request.view.radius == 0 && view->state.held.chunks.count == 0)
            drop(link);
    }
    view_state_free(&ended.state);
    return event;
}

static Reply *take_change(Subscriptions *all, Reply *reply)
{
    const TerrainChange *change = (void *)reply->result;
    Subscription *watch = *link_to(&all->first, EFFECT_WATCH, change->id);
    if (watch)
        watch->request.watch.since = change->revision;
    return reply;
}

void subscriptions_take_notification(Subscriptions *all, const Method *method, Reply *notification)
{
    Reply *event = notification;
    if (!notification->malformed) {
        event = method == all->coding->changed ? take_change(all, notification)
                                               : take_for_view(all, method, notification);
    }
    if (event)
        inbox_deliver(all->requests->inbox, event, TO_POLL);
}

static LatticeArgs lattice_args(const Subscriptions *all, bool restarts)
{
    return (LatticeArgs){restarts, .keep = all->lattice->kept_chunks,
                         .has_keep = all->lattice->has_kept_chunks};
}

void subscriptions_write_view(Subscriptions *all, const TerrainView *view, Recipient recipient)
{
    const Subscription *known = *link_to(&all->first, EFFECT_VIEW, view->id);
    const LatticeArgs args = lattice_args(all, known && known->state.is_damaged);
    const bool is_lattice = lattice_is_wanted(all->lattice, view->format);
    all->coding->write_view(all->requests, view, is_lattice ? &args : NULL, recipient);
}

/* Has the daemon begin a view from what the client holds. */
static void resume_view(Subscriptions *all, Subscription *view)
{
    TerrainView request = view->request.view;
    Buffer etags;
    if (lattice_is_wanted(all->lattice, request.format)) {
        etags = view_state_list_primaries(&view->state);
        LatticeArgs args = lattice_args(all, true);
        args.have = BUFFER_ITEMS(&etags, uint64_t);
        args.have_count = BUFFER_COUNT(&etags, uint64_t);
        all->coding->write_view(all->requests, &request, &args, TO_LIBRARY);
    } else {
        etags = view_state_list_meshes(&view->state);
        request.have = BUFFER_ITEMS(&etags, const char *);
        request.have_count = BUFFER_COUNT(&etags, const char *);
        all->coding->write_view(all->requests, &request, NULL, TO_LIBRARY);
    }
    request_send(all->requests);
    view->wants_restart = false;
    view->tokens_tried = all->tokens;
    buffer_free(&etags);
}

static bool is_being_sent(const Subscriptions *all, const Subscription *view)
{
    for (const Pending *pending = all->requests->pending.first; pending; pending = pending->next) {
        if (pending->request.method->effect == EFFECT_VIEW && pending->request.view.id == view->id)
            return true;
    }
    return false;
}

void subscriptions_wake_views(Subscriptions *all)
{
    for (Subscription *view = all->first; view; view = view->next) {
        const bool has_new_token = view->is_unauthorized && view->tokens_tried != all->tokens;
        /* The library must not undo a move that the user has sent. */
        if (!(has_new_token || view->wants_restart) || is_being_sent(all, view))
            continue;
        if (view->state.is_unknown || view->state.is_damaged) {
            resume_view(all, view);
            continue;
        }
        view->tokens_tried = all->tokens;
        subscriptions_write_view(all, &view->request.view, TO_LIBRARY);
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

void subscriptions_forget_meshes(Subscriptions *all)
{
    for (Subscription *each = all->first; each; each = each->next) {
        if (each->request.method->effect == EFFECT_VIEW)
            view_state_forget_meshes(&each->state);
    }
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
