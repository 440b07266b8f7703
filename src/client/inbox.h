/* The replies and events that wait for the user to collect them. An inbox belongs to its client. */
#pragma once

#include "client/link.h"
#include "client/reply.h"

typedef enum Recipient {
    TO_POLL,    /* terrain_poll() */
    TO_CALLER,  /* a blocking call; the reply is dropped if the call has given up */
    TO_LIBRARY, /* libterrain sent the request for itself, and the user sees no reply */
} Recipient;

typedef struct Inbox {
    Link *link;
    Reply *first_event, **next_event; /* owned */
    uint32_t awaited_id;              /* the request of the blocking call in progress, or 0 */
    Reply *awaited;                   /* owned; its reply, once that has come */
} Inbox;

void inbox_init(Inbox *inbox, Link *link);
void inbox_free(Inbox *inbox);

/* An `id` of 0 answers no request. Running out of memory fails the link, and returns NULL. */
Reply *inbox_create_reply(Inbox *inbox, uint32_t id, size_t result_size);

/* Takes the reply. A malformed one fails the link. */
void inbox_deliver(Inbox *inbox, Reply *reply, Recipient recipient);

/* The oldest event, which the caller then owns, or NULL. */
Reply *inbox_take_event(Inbox *inbox);
