#include "server/quota.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>

#include "server/limits.h"

static size_t half_of_memory(const Server *server)
{
    return server->config->server.client_bytes / 2;
}

bool quota_admit(const Connection *connection, Error *error)
{
    const Server *server = connection->server;
    size_t limit = half_of_memory(server);
    /* The last quarter is kept for those who have asked for little. */
    bool is_modest = connection->work_bytes <= limit / 2 / server->connection_count;
    return server->work_bytes < (is_modest ? limit : limit / 4 * 3) ||
           FAIL(error, ERROR_BUSY,
                "the daemon has all the work that client_memory allows; try again shortly");
}

bool quota_has_plenty(const Server *server)
{
    return server->work_bytes < half_of_memory(server) / 8;
}

void quota_charge(Connection *connection, size_t before, size_t after)
{
    connection->work_bytes += after - before;
    connection->server->work_bytes += after - before;
}

/* Its bytes, weighed by how long they have stood still. */
static double burden(const Connection *connection, int64_t now)
{
    int64_t since = MIN(connection->input_since ? connection->input_since : now,
                        connection->output_since ? connection->output_since : now);
    return (double)connection->buffer_bytes * (double)(now - since + MILLISECOND);
}

static Connection *greatest_burden(Server *server)
{
    const int64_t now = clock_now();
    Connection *worst = NULL;
    Connection *each;
    cds_list_for_each_entry (each, &server->connections, link) {
        if (each->buffer_bytes > 0 && (!worst || burden(each, now) > burden(worst, now)))
            worst = each;
    }
    return worst;
}

static size_t bytes_held(const Connection *connection)
{
    return connection->input.capacity + transport_pending(&connection->transport) +
           connection->output.capacity + connection->transport.wire.capacity +
           connection->sending.capacity;
}

void quota_count_buffers(Connection *connection)
{
    Server *server = connection->server;
    size_t bytes = connection->closing ? 0 : bytes_held(connection);
    server->buffer_bytes += bytes - connection->buffer_bytes;
    connection->buffer_bytes = bytes;
    for (Connection *worst; !connection->closing && server->buffer_bytes > half_of_memory(server) &&
                            (worst = greatest_burden(server));)
        connection_evict(worst);
}

/* With the kernel's share, which a slow reader may take minutes to make room in. */
static size_t bytes_unread(Connection *connection)
{
    int queued = 0;
    ioctl(connection_descriptor(connection), SIOCOUTQ, &queued);
    return uv_stream_get_write_queue_size((uv_stream_t *)&connection->socket) + (size_t)queued;
}

void quota_check_deadlines(Connection *connection)
{
    if (connection->closing ||
        !(connection->stranger_since | connection->input_since | connection->output_since))
        return;
    const int64_t now = clock_now();
    const int64_t timeout = (int64_t)(connection->server->config->server.timeout_seconds * SECOND);
    size_t unread = connection->output_since ? bytes_unread(connection) : 0;
    if (unread > 0 && unread < connection->unread_bytes)
        connection->output_since = now;
    connection->unread_bytes = unread;

    if (connection->stranger_since &&
        now - connection->stranger_since > STRANGER_DEADLINE_MS * MILLISECOND)
        connection_close(connection, PARTING_STRANGER);
    else if (connection->input_since && now - connection->input_since > timeout)
        connection_close(connection, PARTING_HALF_SENT);
    else if (connection->output_since && now - connection->output_since > timeout)
        connection_close(connection, PARTING_STALLED);
}
