/* The state machine of a client's connection: it connects, says hello, passes each message to the
 * part that wants it, and connects again after a loss. A client belongs to one thread at a time. */
#pragma once

#include "client/heartbeat.h"
#include "client/login.h"
#include "client/subscriptions.h"
#include "wire/frame.h"

/* The messages that the connection itself needs, which the per-method files define. */
typedef struct Coding {
    const Method *hello; /* its result is a TerrainInfo */
    SubscriptionCoding subscriptions;
} Coding;

struct TerrainClient {
    Link link;
    Inbox inbox;
    Requests requests;
    LatticeReader lattice;
    Subscriptions subscriptions;
    Heartbeat heartbeat;
    Login login;

    const Coding *coding;
    Reply *hello;       /* owned; NULL until the first connection is up */
    TerrainInfo *info;  /* the result in `hello` */
    Buffer greeting;    /* the latest result of hello, in MessagePack */
    int64_t give_up_at; /* on connecting, while the link is not up */
    bool is_patient;    /* it is from terrain_open() */
    bool failure_reported;

    FrameScanner scanner;
    msgpack_zone zone; /* holds the message being read */
};

/* The client is not yet connected. Returns NULL when out of memory. */
TerrainClient *client_create(const TerrainOptions *options, const Coding *coding);
void client_destroy(TerrainClient *client);

/* Sends and receives until `*wanted` is set, the link fails for good, or the deadline passes.
 * A wait for the inbox's first event also ends at terrain_wake(). */
void client_run(TerrainClient *client, Reply *const *wanted, int64_t deadline);

/* How long the client may sleep if its socket stays quiet; -1 for ever. */
int client_wait_ms(const TerrainClient *client);

/* Sends the request that was just written, and blocks for its result. Returns NULL on failure. */
void *client_call(TerrainClient *client, TerrainError *error);

/* Does the same for a method that has no result, and returns whether it succeeded. */
bool client_call_succeeds(TerrainClient *client, TerrainError *error);
