/* A client's views and watches, so that a new connection can go on where the last one stopped. */
#pragma once

#include "client/pending.h"
#include "client/reply.h"

typedef struct Subscription Subscription;

/* For the result of a view, a watch or an unwatch. False when out of memory. */
bool subscriptions_note_reply(Subscription **list, const Pending *request, uint64_t revision);

void subscriptions_note_change(Subscription *list, const TerrainChange *change);

/* Whether the view was resumed and has yet to settle. Until then its commits count as one. */
bool subscriptions_view_is_resuming(Subscription *list, uint32_t id);

/* Takes a whole commit. After a resumption it rewrites it as the change from what the user holds.
 * Running out of memory marks the reply as malformed. */
void subscriptions_note_commit(Subscription **list, Reply *reply);

/* Requires a link that is not yet up, so that these requests go out ahead of all others. */
void subscriptions_resume(TerrainClient *client, bool is_new_epoch);

void subscriptions_free(Subscription **list);
