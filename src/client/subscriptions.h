/* A client's views and watches, kept so that a new connection can go on where the last one stopped.
 * They belong to their client. */
#pragma once

#include "client/lattice.h"
#include "client/requests.h"

/* What a view's request says if it asks for the lattice format. */
typedef struct LatticeArgs {
    bool restarts;
    uint32_t keep;
    bool has_keep;
    const uint64_t *have; /* the etags of primaries */
    size_t have_count;
} LatticeArgs;

/* A decoded `lattice` notification. Its commit has only an `id` so far. */
typedef struct LatticeUpdate {
    TerrainCommit commit; /* first, since it becomes the user's result */
    Bytes data;           /* points into the message */
} LatticeUpdate;

/* With no `lattice`, it asks for the view's own format. */
typedef void ViewWriter(Requests *requests, const TerrainView *view, const LatticeArgs *lattice,
                        Recipient recipient);

/* How subscriptions are written and read. Each writer begins a request and writes its arguments. */
typedef struct SubscriptionCoding {
    ViewWriter *write_view;
    void (*write_watch)(Requests *requests, const TerrainWatch *watch, Recipient recipient);
    const Method *update, *lattice, *changed; /* the notifications */
} SubscriptionCoding;

typedef struct Subscription Subscription;

typedef struct Subscriptions {
    Requests *requests;
    LatticeReader *lattice;
    const SubscriptionCoding *coding;
    Subscription *first; /* owned */
    uint64_t tokens;     /* how many newer tokens the daemon has taken on a live connection */
} Subscriptions;

/* Begins a request for a view, in the format that suits this connection. */
void subscriptions_write_view(Subscriptions *all, const TerrainView *view, Recipient recipient);

/* Notes any request that succeeded at `revision`. Returns false when out of memory. */
bool subscriptions_note_success(Subscriptions *all, Request *request, const TerrainInfo *info,
                                uint64_t revision);

/* Notes any request that failed, and tells the user if it was resuming a subscription. */
void subscriptions_note_failure(Subscriptions *all, const Request *request,
                                const TerrainError *error);

/* Takes a decoded notification, and delivers the event that it completes, if any. */
void subscriptions_take_notification(Subscriptions *all, const Method *method, Reply *notification);

/* Sends again each view that is damaged, and each that rests as unauthorized, once for each newer
 * token. */
void subscriptions_wake_views(Subscriptions *all);
void subscriptions_note_new_token(Subscriptions *all);

void subscriptions_note_disconnect(Subscriptions *all);

/* See view_state_forget_meshes(). */
void subscriptions_forget_meshes(Subscriptions *all);

/* Requires a link that is not yet up, so that these requests go out ahead of all others. */
void subscriptions_resume(Subscriptions *all, bool is_new_epoch);

void subscriptions_clear(Subscriptions *all);
