/* Keeps the connection going. It always reads while it writes, because the daemon stops reading a
 * client whose replies pile up. */
#include "client/client.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* After that, another address or another daemon behind the balancer may do better. */
#define GREETING_TIME (5 * SECOND)

enum {
    DEFAULT_TIMEOUT_MS = 30000
};

void fail_with(TerrainError *error, TerrainCode code, const char *format, ...)
{
    if (!error)
        return;
    va_list args;
    va_start(args, format);
    vsnprintf(error->message, sizeof error->message, format, args);
    va_end(args);
    error->code = code;
}

void client_fail(TerrainClient *client, const char *cause)
{
    if (client_has_failed(client))
        return;
    if (client->info)
        fail_with(&client->failure, TERRAIN_DISCONNECTED, "lost the connection: %s", cause);
    else
        fail_with(&client->failure, TERRAIN_DISCONNECTED, "cannot connect to terraind at %s: %s",
                  client->address, cause);
    shutdown(client->link.socket, SHUT_RDWR);
}

int64_t client_deadline(const TerrainClient *client)
{
    return client->timeout_ms < 0 ? NEVER : clock_now() + client->timeout_ms * MILLISECOND;
}

static void destroy_list(Reply *reply)
{
    while (reply) {
        Reply *next = reply->next;
        reply_destroy(reply);
        reply = next;
    }
}

static void lose(TerrainClient *client, const char *cause)
{
    if (client->link.state == LINK_UP)
        client->give_up_at = client_deadline(client);
    const bool tries_again = client->info ? client->reconnects : client->link.next != NULL;
    if (!tries_again || clock_now() >= client->give_up_at) {
        client_fail(client, cause);
        return;
    }
    link_hang_up(&client->link);
    client->heartbeat = (Heartbeat){.wanted = client->heartbeat.wanted, .due = NEVER};
    client->scanner = (FrameScanner){0};
    destroy_list(client->gathered);
    client->gathered = NULL;
    backlog_recall(client);
}

static void dial(TerrainClient *client)
{
    const int64_t limit = client->info ? clock_now() + GREETING_TIME : NEVER;
    const char *cause =
        link_dial(&client->link, MIN(limit, MAX(client->give_up_at, clock_now() + SECOND)));
    if (cause) {
        lose(client, cause);
        return;
    }
    Buffer *out = request_begin(client, VERB_HELLO, TO_CALLER);
    pack_map(out, client->token != NULL);
    if (client->token)
        put_string(out, "token", client->token);
    request_send_once(client);
}

static bool same_world(const TerrainInfo *a, const TerrainInfo *b)
{
    bool same = strcmp(a->epoch, b->epoch) == 0;
    for (size_t id = 0; id < COUNT_OF(a->materials); id++)
        same &= !a->materials[id].name == !b->materials[id].name;
    return same;
}

void client_greet(TerrainClient *client, Reply *hello, const Value *token)
{
    TerrainInfo *info = (void *)hello->result;
    Text pass;
    if (hello->error) {
        client->failure = *hello->error;
        client->failure.code = client->info ? TERRAIN_DISCONNECTED : hello->error->code;
        reply_destroy(hello);
        return;
    }
    /* A ticket works once, and is traded for this. */
    if (value_text(token, &pass)) {
        free(client->token);
        client->token = strndup(pass.bytes, pass.size);
    }
    client->heartbeat.longest_interval =
        (int64_t)MIN(limit_of(info, "heartbeat_ms", 0), INT32_MAX) * MILLISECOND;
    const bool is_new_epoch = !client->info || strcmp(info->epoch, client->info->epoch) != 0;
    client->revision_seen =
        is_new_epoch ? info->revision : MAX(client->revision_seen, info->revision);
    if (client->info && same_world(info, client->info)) {
        reply_destroy(hello);
    } else {
        /* The user may still hold the earlier ones. */
        hello->earlier = client->hello;
        client->hello = hello;
        client->info = info;
    }
    subscriptions_resume(client, is_new_epoch);
    link_establish(&client->link);
    heartbeat_start(client);
    backlog_send(client);
}

static int64_t next_due(const TerrainClient *client)
{
    return client_has_failed(client) ? NEVER : MIN(client->link.due, client->backlog.resend_at);
}

static int64_t next_wake(const TerrainClient *client)
{
    return client_has_failed(client) ? NEVER : MIN(next_due(client), client->heartbeat.due);
}

static void do_what_is_due(TerrainClient *client)
{
    if (next_due(client) == NEVER || clock_now() < next_due(client))
        return;
    if (client->link.state == LINK_RESTING)
        dial(client);
    else if (client->link.state == LINK_GREETING)
        lose(client, "no reply to hello");
    else
        backlog_send(client);
}

static int milliseconds_until(int64_t time)
{
    return time == NEVER ? -1 : (int)((MAX(time - clock_now(), 0) + MILLISECOND - 1) / MILLISECOND);
}

static void exchange(TerrainClient *client, int64_t until)
{
    Link *link = &client->link;
    /* Taken first, so that a pause after poll() does not count as silence. */
    const int64_t now = clock_now();
    struct pollfd socket = {link->socket, POLLIN | (link_wants_write(link) ? POLLOUT : 0), 0};
    if (poll(&socket, 1, milliseconds_until(until)) < 0 && errno != EINTR)
        client_fail(client, strerror(errno));
    if (socket.revents & ~POLLOUT) {
        const char *cause = link_receive(link);
        heartbeat_hear(&client->heartbeat);
        if (cause)
            lose(client, cause);
        else
            client_take_messages(client);
    } else if (heartbeat_miss(&client->heartbeat, now)) {
        lose(client, "the daemon has gone silent");
    }
    if (!client_has_failed(client) && (link->state == LINK_UP || socket.revents & POLLOUT))
        link_transmit(link);
}

/* Runs until `*wanted` is set, the connection fails for good, or the time is up. */
static void pump(TerrainClient *client, Reply *const *wanted, int64_t deadline)
{
    if (client->link.state == LINK_UP && !client_has_failed(client))
        link_transmit(&client->link);
    for (bool has_time = true; has_time && !*wanted && !client_has_failed(client);) {
        has_time = clock_now() < deadline;
        do_what_is_due(client);
        if (!client_has_failed(client))
            exchange(client, MIN(deadline, next_wake(client)));
    }
}

void *request_wait(TerrainClient *client, TerrainError *error)
{
    client->awaited_id = client->last_id;
    TerrainRequest request = request_send(client);
    pump(client, &client->awaited, client_deadline(client));
    Reply *reply = client->awaited;
    client->awaited = NULL;
    client->awaited_id = 0;
    if (reply && !reply->error) {
        fail_with(error, TERRAIN_OK, "%s", "");
        return reply->result;
    }
    if (!reply && !client_has_failed(client)) {
        fail_with(error, TERRAIN_TIMED_OUT, "no reply within %d ms", client->timeout_ms);
        terrain_cancel(client, request);
        link_transmit(&client->link);
    } else if (error) {
        *error = reply ? *reply->error : client->failure;
    }
    reply_destroy(reply);
    return NULL;
}

bool request_succeeds(TerrainClient *client, TerrainError *error)
{
    void *result = request_wait(client, error);
    bool succeeded = result != NULL;
    terrain_free(result);
    return succeeded;
}

bool terrain_poll(TerrainClient *client, int timeout_ms, TerrainEvent *event)
{
    pump(client, &client->first_event,
         timeout_ms < 0 ? NEVER : clock_now() + timeout_ms * MILLISECOND);
    Reply *reply = client->first_event;
    if (!reply) {
        if (!client_has_failed(client) || client->failure_reported)
            return false;
        *event = (TerrainEvent){.type = TERRAIN_EVENT_CLOSED, .error = client->failure};
        client->failure_reported = true;
        return true;
    }
    client->first_event = reply->next;
    if (!reply->next)
        client->next_event = &client->first_event;
    *event = (TerrainEvent){.type = reply->type, .request = reply->request};
    if (reply->error)
        event->error = *reply->error;
    if (reply->error || reply->type == TERRAIN_EVENT_DONE)
        reply_destroy(reply);
    else
        event->result = reply->result;
    return true;
}

void terrain_cancel(TerrainClient *client, TerrainRequest request)
{
    if (client_has_failed(client) || !backlog_cancel(client, request))
        return;
    pack_counts(request_begin(client, VERB_CANCEL, TO_CALLER), &(Count){"id", request}, 1);
    request_send_once(client);
}

int terrain_socket(const TerrainClient *client)
{
    return client->link.socket;
}

bool terrain_wants_write(const TerrainClient *client)
{
    return !client_has_failed(client) && link_wants_write(&client->link);
}

int terrain_wait_ms(const TerrainClient *client)
{
    return milliseconds_until(next_wake(client));
}

TerrainTraffic terrain_traffic(const TerrainClient *client)
{
    return client->link.traffic;
}

TerrainClient *client_create(const TerrainOptions *options)
{
    TerrainClient *client = calloc(1, sizeof *client);
    if (!client || !msgpack_zone_init(&client->zone, MSGPACK_ZONE_CHUNK_SIZE)) {
        free(client);
        return NULL;
    }
    client->link.socket = -1;
    client->heartbeat =
        (Heartbeat){.wanted = DEFAULT_HEARTBEAT_TIMEOUT_MS * MILLISECOND, .due = NEVER};
    client->next_event = &client->first_event;
    client->timeout_ms = options->timeout_ms ? options->timeout_ms : DEFAULT_TIMEOUT_MS;
    client->reconnects = !options->no_reconnect;
    client->give_up_at = client_deadline(client);
    backlog_init(&client->backlog);
    client->address = strdup(options->address ? options->address : "127.0.0.1:7373");
    client->token = options->token ? strdup(options->token) : NULL;
    if (client->address && (client->token || !options->token))
        return client;
    terrain_close(client);
    return NULL;
}

TerrainClient *terrain_connect(const TerrainOptions *options, TerrainError *error)
{
    TerrainClient *client = client_create(options ? options : &(TerrainOptions){0});
    Error malformed;
    if (!client) {
        fail_with(error, TERRAIN_DISCONNECTED, "out of memory");
        return NULL;
    }
    if (text_address(client->address, &client->link.address, &malformed))
        pump(client, &client->hello, NEVER);
    else
        fail_with(&client->failure, TERRAIN_BAD_REQUEST, "%s", malformed.message);
    if (error)
        *error = client->failure;
    if (client->info)
        return client;
    terrain_close(client);
    return NULL;
}

void terrain_close(TerrainClient *client)
{
    if (!client)
        return;
    link_free(&client->link);
    backlog_free(&client->backlog);
    subscriptions_free(&client->subscriptions);
    destroy_list(client->first_event);
    destroy_list(client->gathered);
    reply_destroy(client->hello);
    buffer_free(&client->request);
    msgpack_zone_destroy(&client->zone);
    free(client->address);
    free(client->token);
    free(client);
}
