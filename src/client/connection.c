#include "client/connection.h"

#include <stdlib.h>

#include "base/util.h"
#include "client/error.h"
#include "client/settings.h"
#include "wire/rpc.h"

/* After this long, another address or another daemon behind the balancer may do better. */
#define HELLO_TIME (5 * SECOND)

enum {
    /* These are generous sizes, for working out how long a token's `max_rate` delays each. */
    HELLO_BYTES = 4096,
    HEARTBEAT_BYTES = 64,
};

static const FrameLimits reply_limits = {256 * MIB, 16 * MIB};

TerrainClient *client_create(const TerrainOptions *options, const Coding *coding)
{
    TerrainClient *client = calloc(1, sizeof *client);
    if (!client || !msgpack_zone_init(&client->zone, MSGPACK_ZONE_CHUNK_SIZE)) {
        free(client);
        return NULL;
    }
    const bool has_link = link_init(&client->link, options);
    inbox_init(&client->inbox, &client->link);
    requests_init(&client->requests, &client->link, &client->inbox);
    client->subscriptions =
        (Subscriptions){&client->requests, &client->lattice, .coding = &coding->subscriptions};
    client->heartbeat =
        (Heartbeat){.wanted = DEFAULT_HEARTBEAT_TIMEOUT_MS * MILLISECOND, .due = NEVER};
    client->coding = coding;
    client->give_up_at = link_deadline(&client->link);
    if (login_init(&client->login, &client->requests, coding->hello, options->token) && has_link)
        return client;
    client_destroy(client);
    return NULL;
}

void client_destroy(TerrainClient *client)
{
    subscriptions_clear(&client->subscriptions);
    lattice_reader_free(&client->lattice);
    requests_free(&client->requests);
    inbox_free(&client->inbox);
    link_free(&client->link);
    reply_destroy(client->hello);
    buffer_free(&client->greeting);
    msgpack_zone_destroy(&client->zone);
    login_free(&client->login);
    free(client);
}

/* Tells the user of a client from terrain_open() that a connection is up, or else why not. */
static void report_state(TerrainClient *client, const char *loss)
{
    Reply *reply =
        client->is_patient ? inbox_create_reply(&client->inbox, 0, sizeof(TerrainError)) : NULL;
    if (!reply)
        return;
    reply->type = loss ? TERRAIN_EVENT_OFFLINE : TERRAIN_EVENT_CONNECTED;
    if (loss) {
        TerrainError *error = (void *)reply->result;
        link_describe_loss(&client->link, loss, error);
        if (login_is_refused(&client->login))
            *error = client->login.refusal;
        reply->error = error;
    }
    inbox_deliver(&client->inbox, reply, TO_POLL);
}

/* Whether a failure to connect may be followed by another try. */
static bool tries_again(const TerrainClient *client)
{
    const Link *link = &client->link;
    if (client->info)
        return link->reconnects;
    /* A certificate that is wrong from the first is a mistake, which waiting will not mend. */
    return !link_is_untrusted(link) &&
           (tcp_has_untried_address(&link->tcp) || (client->is_patient && link->reconnects));
}

static void lose_connection(TerrainClient *client, const char *cause)
{
    Link *link = &client->link;
    if (link->state == LINK_UP)
        client->give_up_at = link_deadline(link);
    if (!tries_again(client) || clock_now() >= client->give_up_at) {
        link_fail(link, cause);
        return;
    }
    if (!tcp_has_untried_address(&link->tcp))
        report_state(client, cause);
    link_hang_up(link);
    client->scanner = (FrameScanner){0};
    heartbeat_stop(&client->heartbeat);
    subscriptions_note_disconnect(&client->subscriptions);
    requests_note_disconnect(&client->requests);
}

/* Ends the link for good, with the daemon's reason for not taking it. */
static void fail_with(TerrainClient *client, const TerrainError *error)
{
    client->link.failure = *error;
    if (client->info)
        client->link.failure.code = TERRAIN_DISCONNECTED;
}

static void begin_connection(TerrainClient *client)
{
    if (login_is_refused(&client->login)) {
        fail_with(client, &client->login.refusal);
        return;
    }
    const int64_t patience = HELLO_TIME + login_time_to_send(&client->login, HELLO_BYTES);
    const int64_t limit = client->info || client->is_patient ? clock_now() + patience : NEVER;
    const char *cause =
        link_connect(&client->link, MIN(limit, MAX(client->give_up_at, clock_now() + SECOND)));
    if (cause) {
        lose_connection(client, cause);
        return;
    }
    login_present(&client->login);
}

/* Takes the reply. */
static void keep_info(TerrainClient *client, Reply *hello, const Value *body)
{
    TerrainInfo *info = (void *)hello->result;
    client->greeting.size = 0;
    pack_value(&client->greeting, body);
    if (client->greeting.failed)
        link_fail(&client->link, "out of memory");
    client->heartbeat.slack = login_time_to_send(&client->login, HEARTBEAT_BYTES);
    if (client->info && settings_are_same(info, client->info)) {
        client->info->spawn = info->spawn;
        reply_destroy(hello);
        return;
    }
    /* The user may still hold an earlier TerrainInfo. */
    hello->earlier = client->hello;
    client->hello = hello;
    client->info = info;
    client->requests.size_limit = settings_limit(info, "message_bytes", UINT64_MAX);
}

/* The requests were written for an earlier connection, whose daemon had the lattice format. */
static void ask_for_packed(Requests *requests)
{
    for (Pending *pending = requests->pending.first; pending; pending = pending->next) {
        if (pending->request.is_lattice)
            requests_ask_for_packed(requests, pending);
    }
}

/* Drops what was meant for the last epoch's ground, if the new epoch has other ground. */
static void leave_ground(TerrainClient *client, const TerrainInfo *last, const TerrainInfo *info)
{
    if (!last->ground[0] || !info->ground[0] || strcmp(last->ground, info->ground) == 0)
        return;
    requests_refuse_edits(&client->requests);
    subscriptions_forget_meshes(&client->subscriptions);
}

/* Takes the reply to hello, and goes on from where the last connection ended. */
static void finish_connection(TerrainClient *client, Reply *hello, const Value *body)
{
    const TerrainInfo *info = (void *)hello->result;
    Requests *requests = &client->requests;
    const int64_t heartbeat_ms = (int64_t)MIN(settings_limit(info, "heartbeat_ms", 0), INT32_MAX);
    const bool is_new_epoch = !client->info || strcmp(info->epoch, client->info->epoch) != 0;
    requests->revision_seen =
        is_new_epoch ? info->revision : MAX(requests->revision_seen, info->revision);
    if (client->info && is_new_epoch)
        leave_ground(client, client->info, info);
    login_note_success(&client->login, hello, body);
    keep_info(client, hello, body);
    report_state(client, NULL);
    lattice_note_connection(&client->lattice, client->info);
    if (!client->lattice.is_offered)
        ask_for_packed(requests);
    subscriptions_resume(&client->subscriptions, is_new_epoch);
    link_establish(&client->link);
    heartbeat_start(&client->heartbeat, requests, heartbeat_ms * MILLISECOND);
    if (client->login.newer)
        login_present(&client->login);
    requests_resend(requests);
}

/* Acts on an error from a new connection's hello. */
static void take_refusal(TerrainClient *client, uint32_t request, const TerrainError *error)
{
    Link *link = &client->link;
    Login *login = &client->login;
    if (error->code == TERRAIN_BUSY && (client->info || tries_again(client))) {
        lose_connection(client, error->message);
    } else if (error->code == TERRAIN_UNAUTHORIZED && login_note_refusal(login, request, error)) {
        client->give_up_at = link_deadline(link);
        lose_connection(client, error->message);
        /* The link waits for a token, which brings the next try forward again. */
        login->connect_at = link->due;
        if (login_is_refused(login))
            link->due = client->give_up_at;
    } else {
        fail_with(client, error);
    }
}

/* Takes the reply to a hello on a live connection. */
static void finish_renewal(TerrainClient *client, Reply *hello, const Value *body)
{
    if (!hello->error) {
        const bool is_newer = login_note_success(&client->login, hello, body);
        keep_info(client, hello, body);
        heartbeat_hear(&client->heartbeat);
        if (is_newer)
            subscriptions_note_new_token(&client->subscriptions);
    } else if (login_note_failure(&client->login, hello->request)) {
        lose_connection(client, hello->error->message);
        reply_destroy(hello);
    } else {
        hello->request = 0;
        inbox_deliver(&client->inbox, hello, TO_POLL);
    }
}

static Reply *decode(TerrainClient *client, const Message *message, const Method *method,
                     const Value *body, bool is_lattice)
{
    Reply *reply = inbox_create_reply(&client->inbox, message->id, method->result_size);
    if (!reply)
        return NULL;
    reply->info = client->info;
    reply->lattice = is_lattice ? &client->lattice : NULL;
    reply->type = message->error ? TERRAIN_EVENT_ERROR : method->event;
    if (message->error)
        reply->error = copy_error(reply, read_wire_error(reply, message->error));
    else if (method->decode)
        method->decode(reply, body, reply->result);
    return reply;
}

static uint64_t note_revision(Requests *requests, const Value *body)
{
    int64_t revision = 0;
    value_integer(value_get(body, "revision"), &revision);
    requests->revision_seen = MAX(requests->revision_seen, (uint64_t)MAX(revision, 0));
    return (uint64_t)revision;
}

static void take_hello(TerrainClient *client, const Message *message)
{
    Pending *pending = pending_find(&client->requests.pending, message->id);
    if (pending && pending->request.method == client->coding->hello) {
        pending_remove(&client->requests.pending, pending);
    } else if (message->id != 0) { /* an error about the whole connection has id 0 */
        link_fail(&client->link, "a reply answers no request");
        return;
    }
    Reply *reply = decode(client, message, client->coding->hello, message->body, false);
    if (!reply)
        return;
    if (reply->malformed) {
        inbox_deliver(&client->inbox, reply, TO_LIBRARY);
    } else if (client->link.state == LINK_UP) {
        finish_renewal(client, reply, message->body);
    } else if (reply->error) {
        take_refusal(client, message->id, reply->error);
        reply_destroy(reply);
    } else {
        finish_connection(client, reply, message->body);
    }
}

static void take_reply(TerrainClient *client, const Message *message)
{
    Requests *requests = &client->requests;
    Pending *pending = pending_find(&requests->pending, message->id);
    if (!pending) {
        link_fail(&client->link, "a reply answers no request");
        return;
    }
    Request *request = &pending->request;
    if (request->method == client->coding->hello) {
        take_hello(client, message);
        return;
    }
    const bool is_view = request->method->effect == EFFECT_VIEW;
    Reply *reply = decode(client, message, request->method, message->body, request->is_lattice);
    if (!reply)
        return;
    if (reply->is_damaged) {
        reply_destroy(reply);
        lattice_note_damage(&client->lattice);
        requests_ask_for_packed(requests, pending);
        requests->resend_at = MIN(requests->resend_at, clock_now());
        return;
    }
    if (!reply->malformed && !reply->error) {
        const uint64_t revision = note_revision(requests, message->body);
        heartbeat_confirm(&client->heartbeat, request->id);
        reply->malformed =
            !subscriptions_note_success(&client->subscriptions, request, client->info, revision);
    } else if (!reply->malformed) {
        if (requests_retry(requests, pending, (TerrainError *)reply->error)) {
            reply_destroy(reply);
            return;
        }
        subscriptions_note_failure(&client->subscriptions, request, reply->error);
        if (reply->error->code == TERRAIN_UNAUTHORIZED)
            login_check(&client->login);
    }
    inbox_deliver(&client->inbox, reply, request->recipient);
    pending_remove(&requests->pending, pending);
    if (is_view)
        subscriptions_wake_views(&client->subscriptions);
}

static const Method *find_notification(const SubscriptionCoding *coding, Text name)
{
    const Method *const known[] = {coding->update, coding->lattice, coding->changed};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (text_is(name, known[i]->name))
            return known[i];
    }
    return NULL;
}

/* Heartbeats, and notifications that are newer than this library, are ignored. */
static void take_notification(TerrainClient *client, const Message *message)
{
    const Method *method = find_notification(&client->coding->subscriptions, message->method);
    List parameters;
    if (!client->info || !method || !value_list(message->body, &parameters) ||
        parameters.count == 0)
        return;
    Reply *reply = decode(client, message, method, parameters.items, false);
    if (!reply)
        return;
    note_revision(&client->requests, parameters.items);
    subscriptions_take_notification(&client->subscriptions, method, reply);
}

/* Takes the messages that are whole in the link's input. */
static void take_messages(TerrainClient *client)
{
    Link *link = &client->link;
    size_t taken = 0;
    while (!link_has_failed(link)) {
        size_t length = 0;
        Message message;
        const uint8_t *bytes = link->input.data + taken;
        FrameStatus status =
            frame_scan(&client->scanner, bytes, link->input.size - taken, reply_limits, &length);
        if (status == FRAME_PARTIAL)
            break;
        if (status != FRAME_WHOLE || !rpc_read(bytes, length, &client->zone, &message))
            link_fail(link, "the other end does not speak MessagePack-RPC");
        else if (message.type == MESSAGE_REPLY && link->state == LINK_CONNECTING)
            take_hello(client, &message);
        else if (message.type == MESSAGE_REPLY)
            take_reply(client, &message);
        else if (message.type == MESSAGE_NOTIFICATION)
            take_notification(client, &message);
        msgpack_zone_clear(&client->zone);
        if (link->state == LINK_DOWN) /* the input went with the connection */
            return;
        taken += length;
    }
    buffer_consume(&link->input, taken);
}

static int64_t next_due(const TerrainClient *client)
{
    return MIN(client->link.due, client->requests.resend_at);
}

static int64_t next_wake(const TerrainClient *client)
{
    return MIN(next_due(client), MIN(client->heartbeat.due, login_due(&client->login)));
}

static void do_what_is_due(TerrainClient *client)
{
    if (login_due(&client->login) != NEVER && clock_now() >= login_due(&client->login))
        login_ask(&client->login, client);
    if (next_due(client) == NEVER || clock_now() < next_due(client))
        return;
    if (client->link.state == LINK_DOWN)
        begin_connection(client);
    else if (client->link.state == LINK_CONNECTING)
        lose_connection(client, "no reply to hello");
    else
        requests_resend(&client->requests);
}

static int milliseconds_until(int64_t time)
{
    if (time == NEVER)
        return -1;
    return (int)MIN((MAX(time - clock_now(), 0) + MILLISECOND - 1) / MILLISECOND, INT32_MAX);
}

int client_wait_ms(const TerrainClient *client)
{
    if (link_has_failed(&client->link))
        return -1;
    return link_loss(&client->link) ? 0 : milliseconds_until(next_wake(client));
}

/* The client always reads while it writes, because the daemon stops reading from a client whose
 * replies pile up. */
static void exchange(TerrainClient *client, int64_t until)
{
    Link *link = &client->link;
    /* The time is read first, so that a pause after the wait does not count as silence. */
    const int64_t now = clock_now();
    link_wait(link, milliseconds_until(until));
    if (link_receive(link)) {
        heartbeat_hear(&client->heartbeat);
        take_messages(client);
    } else if (link_loss(link)) {
        lose_connection(client, link_loss(link));
    } else if (heartbeat_miss(&client->heartbeat, now)) {
        lose_connection(client, "the daemon has gone silent");
    }
    if (!link_has_failed(link))
        link_transmit(link);
}

void client_run(TerrainClient *client, Reply *const *wanted, int64_t deadline)
{
    Link *link = &client->link;
    if (link->state == LINK_UP && !link_has_failed(link))
        link_transmit(link);
    for (bool has_time = true; has_time && !*wanted && !link_has_failed(link);) {
        if (link->tcp.is_woken && wanted == &client->inbox.first_event)
            deadline = 0;
        has_time = clock_now() < deadline;
        do_what_is_due(client);
        if (!link_has_failed(link))
            exchange(client, MIN(deadline, next_wake(client)));
    }
}

void *client_call(TerrainClient *client, TerrainError *error)
{
    Link *link = &client->link;
    Inbox *inbox = &client->inbox;
    inbox->awaited_id = client->requests.draft.id;
    const TerrainRequest request = request_send(&client->requests);
    client_run(client, &inbox->awaited, link_deadline(link));
    Reply *reply = inbox->awaited;
    inbox->awaited = NULL;
    inbox->awaited_id = 0;
    if (reply && !reply->error) {
        set_error(error, TERRAIN_OK, "%s", "");
        return reply->result;
    }
    if (!reply && !link_has_failed(link)) {
        set_error(error, TERRAIN_TIMED_OUT, "no reply within %d ms", link->timeout_ms);
        requests_cancel(&client->requests, request);
        link_transmit(link);
    } else if (error) {
        *error = reply ? *reply->error : link->failure;
    }
    reply_destroy(reply);
    return NULL;
}

bool client_call_succeeds(TerrainClient *client, TerrainError *error)
{
    void *result = client_call(client, error);
    const bool succeeded = result != NULL;
    terrain_free(result);
    return succeeded;
}
