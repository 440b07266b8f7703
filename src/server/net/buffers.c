#include "server/net/buffers.h"

/* Its bytes, weighed by how long they have stood still. */
static double burden(const Connection *connection, int64_t now)
{
    const int64_t input_since = connection->half_sent_since;
    const int64_t output_since = connection->socket.stuck_since;
    const int64_t since = MIN(input_since ? input_since : now, output_since ? output_since : now);
    return (double)connection->buffer_bytes * (double)(now - since + MILLISECOND);
}

static Connection *greatest_burden(Connections *shared)
{
    const int64_t now = clock_now();
    Connection *worst = NULL;
    Connection *each;
    cds_list_for_each_entry (each, &shared->all, link) {
        if (each->buffer_bytes > 0 && (!worst || burden(each, now) > burden(worst, now)))
            worst = each;
    }
    return worst;
}

static size_t bytes_held(const Connection *connection)
{
    return connection->input.capacity + transport_pending(&connection->transport) +
           connection->output.capacity + connection->transport.wire.capacity +
           connection->socket.sending.capacity;
}

void connection_count_buffers(Connection *connection)
{
    Connections *shared = connection->shared;
    const size_t bytes = connection->is_closing ? 0 : bytes_held(connection);
    shared->buffer_bytes += bytes - connection->buffer_bytes;
    connection->buffer_bytes = bytes;
    for (Connection *worst; !connection->is_closing &&
                            shared->buffer_bytes > shared->buffer_budget &&
                            (worst = greatest_burden(shared));) {
        connection_close(worst, CLOSE_MEMORY);
        connection_free_buffers(worst);
    }
}
