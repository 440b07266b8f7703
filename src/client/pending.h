/* The requests that have no reply yet, kept so that they can be sent again. */
#pragma once

#include <sys/queue.h>
#include <terrain/terrain.h>

/* What is known of a request besides its bytes. */
typedef struct Purpose {
    size_t floor_at; /* where its min_revision stands, as 8 bytes; or 0 */
    uint64_t floor;  /* what the caller asked for there */
    union {
        TerrainView view; /* with no `have` */
        TerrainWatch watch;
    };
} Purpose;

typedef struct Pending {
    uint32_t id; /* first, since it is the key */
    TAILQ_ENTRY(Pending) link;
    Purpose purpose;
    int64_t deadline; /* for sending it again */
    int times_sent, losses;
    bool is_out; /* on this connection */
    bool is_cancelled;
    size_t size;
    uint8_t bytes[];
} Pending;

typedef struct Backlog {
    TAILQ_HEAD(, Pending) in_order;
    void *by_id;       /* a tsearch() tree */
    int64_t resend_at; /* for those that the daemon could not take just now, or NEVER */
} Backlog;

void backlog_init(Backlog *backlog);
void backlog_free(Backlog *backlog);

/* Keeps the request that was just written, and sends it if it can. */
void backlog_add(TerrainClient *client);

Pending *backlog_find(const Backlog *backlog, uint32_t id);
void backlog_remove(Backlog *backlog, Pending *pending);

/* Sends those that are not out, in order. */
void backlog_send(TerrainClient *client);

/* For a request that was refused: whether it will be sent again. If not, it may change the code. */
bool backlog_retries(TerrainClient *client, Pending *pending, TerrainError *error);

/* After the connection was lost: ends those that are not worth sending again. */
void backlog_recall(TerrainClient *client);

/* Returns whether the daemon has it, and so must be asked to cancel it. */
bool backlog_cancel(TerrainClient *client, uint32_t id);
