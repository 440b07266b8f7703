/* One client's socket, buffers and requests. Loop thread only.
 * A connection frees itself once it is closed and its last task has come back. */
#pragma once

#include "base/buffer.h"
#include "server/transport.h"

typedef struct Connection {
    Server *server;
    uv_tcp_t socket;
    struct cds_list_head link;      /* in the server's connections */
    struct cds_list_head turn_link; /* in its `waiting`, or empty */

    Transport transport;
    Buffer input;
    FrameScanner scanner;
    Buffer output;  /* whole messages; append one, then call connection_wake() */
    Buffer sending; /* with libuv until its callback */
    uv_write_t write;

    JobQueue lanes[JOB_CLASS_COUNT], clerk_lane;
    struct cds_list_head tasks;
    struct cds_list_head queued; /* those of them that wait to go to the loading lane */
    size_t queued_count, loading_count;
    size_t task_count;
    size_t task_bytes;

    Role role;
    bool has_token, is_local;

    /* For quota.h. A time is 0 while there is nothing to wait for. */
    size_t buffer_bytes, work_bytes;
    size_t unread_bytes;
    int64_t stranger_since, input_since, output_since;

    /* For keepalive.h. The interval is 0 unless the client has asked for heartbeats. */
    int64_t checked_at, heartbeat_at, heartbeat_interval;

    struct cds_list_head watches;
    size_t watch_count;
    struct cds_list_head views;
    size_t view_count; /* with ended ones whose jobs are still out */
    bool wants_room;   /* a watch or a view is waiting for the output to drain */
    Backup backup;     /* being fetched, unless its fd is −1 */

    bool reading;
    bool input_ended;
    bool closing;
    bool socket_closed;
} Connection;

/* Takes a connection from the server's listener. */
void connection_accept(Server *server);

/* For a token that it has shown. */
void connection_grant(Connection *connection, Role role);

/* For a token that has been changed. */
void connection_revoke(Connection *connection);

/* For socket options and queries; −1 once it is closing. */
int connection_descriptor(const Connection *connection);

size_t connection_unsent(const Connection *connection);

/* The kernel would take megabytes more for a slow reader, which would be stale on arrival. */
void connection_keep_kernel_queue_short(Connection *connection);

/* Its replies have piled up, so nothing that can wait should be added to them. */
bool connection_is_clogged(const Connection *connection);

/* Asks for a turn, in which it sends its output and goes on with its input. */
void connection_wake(Connection *connection);
void connections_take_turns(Server *server);

/* Takes no more requests, and closes once it has sent the replies that it owes. */
void connection_wind_down(Connection *connection);

/* Drops whatever is unsent, and cancels its tasks. */
void connection_close(Connection *connection, Parting reason);

/* Likewise, and frees its buffers at once. Not while it is taking requests. */
void connection_evict(Connection *connection);

/* `visit` may close the connection. */
void connections_each(Server *server, void (*visit)(Connection *connection));
