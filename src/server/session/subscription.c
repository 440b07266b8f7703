#include "server/session/subscription.h"

void subscriptions_init(Subscriptions *subscriptions, Connection *connection)
{
    subscriptions->connection = connection;
    CDS_INIT_LIST_HEAD(&subscriptions->all);
    CDS_INIT_LIST_HEAD(&subscriptions->awake);
}

void subscription_add(Subscriptions *owner, Subscription *subscription,
                      const SubscriptionKind *kind, int64_t id)
{
    *subscription = (Subscription){kind, owner, .id = id};
    CDS_INIT_LIST_HEAD(&subscription->awake_link);
    cds_list_add_tail(&subscription->link, &owner->all);
}

void subscription_end(Subscription *subscription)
{
    cds_list_del(&subscription->link);
    cds_list_del_init(&subscription->awake_link);
    subscription->kind->end(subscription);
}

Subscription *subscription_find(Subscriptions *subscriptions, const SubscriptionKind *kind,
                                int64_t id, size_t *count)
{
    *count = 0;
    Subscription *each;
    cds_list_for_each_entry (each, &subscriptions->all, link) {
        if (each->kind == kind && each->id == id)
            return each;
        *count += each->kind == kind;
    }
    return NULL;
}

void subscription_wake(Subscription *subscription)
{
    if (cds_list_empty(&subscription->awake_link))
        cds_list_add_tail(&subscription->awake_link, &subscription->owner->awake);
    connection_wake(subscription->owner->connection);
}

static void send_awake(Subscriptions *subscriptions, bool light_only)
{
    CDS_LIST_HEAD(round);
    cds_list_splice(&subscriptions->awake, &round);
    CDS_INIT_LIST_HEAD(&subscriptions->awake);
    while (!cds_list_empty(&round)) {
        Subscription *each = CONTAINER_OF(round.next, Subscription, awake_link);
        cds_list_del_init(&each->awake_link);
        if (light_only && !each->kind->is_light) {
            subscription_wake(each);
            continue;
        }
        const SendResult result = each->kind->send(each);
        if (result != SEND_DONE)
            subscription_wake(each);
        subscriptions->needs_room |= result == SEND_NEEDS_ROOM;
    }
}

void subscriptions_send_light(Subscriptions *subscriptions)
{
    if (subscriptions->needs_room)
        send_awake(subscriptions, true);
}

void subscriptions_send(Subscriptions *subscriptions)
{
    subscriptions->needs_room = false;
    send_awake(subscriptions, false);
}

bool subscriptions_are_busy(const Subscriptions *subscriptions)
{
    const Subscription *each;
    cds_list_for_each_entry (each, &subscriptions->all, link) {
        if (each->kind->is_busy && each->kind->is_busy(each))
            return true;
    }
    return false;
}

bool subscriptions_end_above(Subscriptions *subscriptions, Role role)
{
    bool has_ended_any = false;
    Subscription *each;
    Subscription *next;
    cds_list_for_each_entry_safe (each, next, &subscriptions->all, link) {
        if (each->kind->role > role) {
            subscription_end(each);
            has_ended_any = true;
        }
    }
    return has_ended_any;
}

void subscriptions_wind_down(Subscriptions *subscriptions)
{
    Subscription *each;
    Subscription *next;
    cds_list_for_each_entry_safe (each, next, &subscriptions->all, link) {
        if (!each->kind->is_light)
            subscription_end(each);
    }
}
