/* One client's messages, in and out, over any transport. The network layer knows nothing of what
 * the messages mean: it hands them to a Handler. Loop thread only. */
#pragma once

#include "server/net/pacer.h"
#include "server/net/scheduler.h"
#include "server/net/socket.h"
#include "server/net/transport.h"

typedef struct Connection Connection;

typedef enum CloseReason {
    CLOSE_CLIENT, /* it left, or its socket failed */
    CLOSE_PROTOCOL,
    CLOSE_TOO_LARGE,
    CLOSE_FULL,
    CLOSE_STRANGER,
    CLOSE_HALF_SENT,
    CLOSE_STALLED,
    CLOSE_DEAD,
    CLOSE_MEMORY,
    CLOSE_TOKEN,
    CLOSE_STOP,
    CLOSE_REASON_COUNT
} CloseReason;

/* As /metrics names it. */
const char *close_reason_name(CloseReason reason);

/* The layer above. A connection's work is done in turns: begin_turn, any messages, and end_turn.
 * Then whatever was appended to the output is sent, and after_turn is called. */
typedef struct Handler {
    /* Returns a connection of all zeros, within a struct of the handler's; NULL when out of memory.
     */
    Connection *(*create)(void *context);
    void (*opened)(Connection *connection); /* it must call connection_set_trust() */

    /* Returns how long the turn may go on taking messages. It takes at least one. */
    int64_t (*begin_turn)(Connection *connection);
    bool (*is_behind)(const Connection *connection); /* so it takes no message for now */

    /* It borrows the message. False if that is not of the protocol, which closes the connection. */
    bool (*take_message)(Connection *connection, const uint8_t *message, size_t size);
    void (*end_turn)(Connection *connection);
    void (*after_turn)(Connection *connection);           /* it may close any connection */
    bool (*has_more_to_do)(const Connection *connection); /* so it wants another turn */
    bool (*is_finished)(const Connection *connection);    /* it owes the client nothing */

    /* The client or the daemon is about to leave, so only replies are still worth sending. */
    void (*winding_down)(Connection *connection);
    void (*closing)(Connection *connection); /* nothing more can be sent */
    void (*destroy)(Connection *connection); /* once it is closed, and has no holds */

    /* See Receiver. */
    bool (*respond)(Connection *connection, const HttpRequest *request, Buffer *out);
} Handler;

/* All the connections of one loop. */
typedef struct Connections {
    const Handler *handler;
    void *context;   /* the handler's */
    int64_t timeout; /* for a message that is half sent, or output that is not read */
    size_t limit;    /* on `count` */

    struct cds_list_head all;
    struct cds_list_head strangers; /* oldest first; they give way when `count` is at its limit */
    size_t count;                   /* with closed ones that are still held */
    bool is_stopping;               /* the loop ends with the last of them */
    uint64_t accepted, closed[CLOSE_REASON_COUNT];

    Scheduler scheduler;
    Sockets sockets;
} Connections;

struct Connection {
    Buffer output; /* the handler appends whole messages; outside a turn it then wakes */

    /* The rest belongs to this folder. */
    Connections *shared;
    struct cds_list_head link, stranger_link;
    Turn turn;
    Socket socket;
    Transport transport;
    Buffer input;
    FrameScanner scanner;
    FrameLimits limits;
    size_t holds;
    Pace pace;
    size_t wire_sent; /* the start of the transport's `wire`, which a pace lets out in pieces */

    /* A time is 0 while there is nothing to wait for. */
    int64_t stranger_since, half_sent_since;
    int64_t probed_at; /* for a dead peer */

    bool is_stranger, is_probed;
    bool is_in_turn, input_ended, is_closing, socket_is_closed;
};

/* Sets the largest message that it may send. A stranger is closed unless this changes soon. */
void connection_set_trust(Connection *connection, FrameLimits limits, bool is_stranger);

/* Starts or stops the time that a stranger, or an HTTP request, may take. */
void connection_time_stranger(Connection *connection);

/* For a client that is sent something at intervals: closes it if its machine stops acknowledging.
 */
void connection_set_probed(Connection *connection, bool is_probed);

/* On a WebSocket, sends any message longer than this in parts. See websocket_use_parts(). */
void connection_use_parts(Connection *connection, size_t part_bytes);

/* Keeps its output, with that of the pacer's other connections, within `rate` bytes a second.
 * A pacer of NULL lifts the limit. */
void connection_set_pace(Connection *connection, Pacer *pacer, double rate);

/* Asks for a turn, now or soon after that time. */
void connection_wake(Connection *connection);
void connection_wake_at(Connection *connection, int64_t time);

/* For a client whose output goes stale while it waits. */
void connection_keep_queue_short(Connection *connection);

bool connection_is_local(const Connection *connection);

size_t connection_unsent(const Connection *connection);

/* The memory of its messages on their way in or out. */
size_t connection_buffer_bytes(const Connection *connection);

/* The memory that it holds besides, apart from its own struct. */
size_t connection_fixed_bytes(const Connection *connection);

/* How long a message has been half sent, or its output unread. */
int64_t connection_stalled_time(const Connection *connection);

/* Whether the client's machine has acknowledged nothing for that long, though it was sent
 * something. */
bool connection_peer_is_dead(const Connection *connection, int64_t time);

/* Its replies have piled up, so nothing that can wait should be added to them. */
bool connection_is_clogged(const Connection *connection);

/* Nothing at all is waiting to be sent, in the kernel either. */
bool connection_is_quiet(const Connection *connection);

/* Sends what it can of the output, or closes the connection. */
void connection_flush(Connection *connection);

/* Takes no more messages, and closes once the handler has nothing left to do. */
void connection_wind_down(Connection *connection);

/* Drops whatever is unsent. The connection lasts at least until the loop's next iteration. */
void connection_close(Connection *connection, CloseReason reason);

/* Requires that it is closing, and that no message of its own is being handled. */
void connection_free_buffers(Connection *connection);

/* Keeps a closed connection from being destroyed, while work that points to it is under way. */
void connection_hold(Connection *connection);
void connection_release(Connection *connection);

/* `visit` may close the connection. */
void connections_each(Connections *connections, void (*visit)(Connection *connection));
