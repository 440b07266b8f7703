/* Views and watches, as a session holds them: things that go on sending after their request has
 * been answered. Loop thread only. */
#pragma once

#include "config/config.h"
#include "server/net/connection.h"

typedef struct Subscription Subscription;

typedef enum SendResult {
    SEND_DONE,       /* it has sent all that it has, or has ended itself */
    SEND_NEEDS_ROOM, /* the output must drain first */
    SEND_LATER,      /* it has seen to it that the connection gets another turn */
} SendResult;

typedef struct SubscriptionKind {
    Role role; /* the least that may have one */

    /* What it sends is small. So it sends ahead of the replies in a turn, and it goes on while the
     * connection winds down. */
    bool is_light;

    /* Appends what it can to the connection's output. */
    SendResult (*send)(Subscription *subscription);

    /* Optional: whether it still owes something for what was asked. */
    bool (*is_busy)(const Subscription *subscription);

    /* For subscription_end(), which has taken it off the lists. It frees it, now or later. */
    void (*end)(Subscription *subscription);
} SubscriptionKind;

/* Those of one connection. */
typedef struct Subscriptions {
    Connection *connection;
    struct cds_list_head all;
    struct cds_list_head awake; /* those that may have something to send */
    bool needs_room;            /* one of them is waiting for the output to drain */
} Subscriptions;

/* The first member of each kind's own struct. */
struct Subscription {
    const SubscriptionKind *kind;
    Subscriptions *owner;
    int64_t id; /* the client's */
    struct cds_list_head link, awake_link;
};

void subscriptions_init(Subscriptions *subscriptions, Connection *connection);

void subscription_add(Subscriptions *owner, Subscription *subscription,
                      const SubscriptionKind *kind, int64_t id);
void subscription_end(Subscription *subscription);

/* NULL if there is none; `count` is then how many of that kind there are. */
Subscription *subscription_find(Subscriptions *subscriptions, const SubscriptionKind *kind,
                                int64_t id, size_t *count);

/* Has its `send` called in the connection's next turn, or at the end of this one. */
void subscription_wake(Subscription *subscription);

/* For the start of a turn, and for its end. */
void subscriptions_send_light(Subscriptions *subscriptions);
void subscriptions_send(Subscriptions *subscriptions);

bool subscriptions_are_busy(const Subscriptions *subscriptions);

/* Ends those that need more than this role, and returns whether there were any. */
bool subscriptions_end_above(Subscriptions *subscriptions, Role role);

/* Ends all but the light ones. */
void subscriptions_wind_down(Subscriptions *subscriptions);
