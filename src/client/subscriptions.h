/* A client's views and watches, kept so that a new connection can go on where the last one stopped.
 * They belong to their client. */
#pragma once

#include "client/requests.h"

/* How subscriptions are written and read. Each writer begins a request and writes its arguments. */
typedef struct SubscriptionCoding {
    void (*write_view)(Requests *requests, const TerrainView *view, Recipient recipient);
    void (*write_watch)(Requests *requests, const TerrainWatch *watch, Recipient recipient);
    const Method *update, *changed; /* the notifications */
} SubscriptionCoding;

typedef struct Subscription Subscription;

typedef struct Subscriptions {
    Requests *requests;
    const SubscriptionCoding *coding;
    Subscription *first; /* owned */
    Reply *gathered;     /* owned; see gather_update() */
    uint64_t tokens;     /* how many newer tokens the daemon has taken on a live connection */
} Subscriptions;

/* Notes any request that succeeded at `revision`. Returns false when out of memory. */
bool subscriptions_note_success(Subscriptions *all, const Request *request, uint64_t revision);

/* Notes any request that failed, and tells the user if it was resuming a subscription. */
void subscriptions_note_failure(Subscriptions *all, const Request *request,
                                const TerrainError *error);

/* Takes a decoded notification, and delivers the event that it completes, if any. */
void subscriptions_take_notification(Subscriptions *all, Reply *notification);

/* Sends again each view that rests as unauthorized, once for each newer token. */
void subscriptions_wake_views(Subscriptions *all);
void subscriptions_note_new_token(Subscriptions *all);

void subscriptions_note_disconnect(Subscriptions *all);

/* Requires a link that is not yet up, so that these requests go out ahead of all others. */
void subscriptions_resume(Subscriptions *all, bool is_new_epoch);

void subscriptions_clear(Subscriptions *all);
