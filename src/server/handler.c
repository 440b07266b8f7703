#include "server/handler.h"

#include "server/dispatch.h"
#include "server/session/task.h"
#include "server/site.h"

static Connection *create(void *service)
{
    Session *session = session_create(service);
    return session ? &session->connection : NULL;
}

static void opened(Connection *connection)
{
    session_open(session_of(connection));
}

static void begin_turn(Connection *connection)
{
    Session *session = session_of(connection);
    subscriptions_send_light(&session->subscriptions);
    tasks_resume(session);
}

static bool is_behind(const Connection *connection)
{
    return tasks_are_behind(session_of(connection));
}

static bool take_message(Connection *connection, const uint8_t *message, size_t size)
{
    return dispatch(session_of(connection), message, size);
}

static void end_turn(Connection *connection)
{
    subscriptions_send(&session_of(connection)->subscriptions);
}

static bool has_more_to_do(const Connection *connection)
{
    const Session *session = session_of(connection);
    return tasks_can_resume(session) ||
           (session->subscriptions.needs_room && connection_unsent(connection) == 0);
}

static bool is_finished(const Connection *connection)
{
    const Session *session = session_of(connection);
    return session->tasks.count == 0 && !subscriptions_are_busy(&session->subscriptions);
}

static void winding_down(Connection *connection)
{
    subscriptions_wind_down(&session_of(connection)->subscriptions);
}

static void closing(Connection *connection)
{
    Session *session = session_of(connection);
    subscriptions_end_above(&session->subscriptions, ROLE_NONE);
    tasks_abandon(session);
}

static void destroy(Connection *connection)
{
    session_destroy(session_of(connection));
}

static bool respond(void *service, const HttpRequest *request, const struct sockaddr_storage *local,
                    Buffer *out)
{
    return site_respond(service, request, local, out);
}

const Handler session_handler = {
    .create = create,
    .opened = opened,
    .begin_turn = begin_turn,
    .is_behind = is_behind,
    .take_message = take_message,
    .end_turn = end_turn,
    .has_more_to_do = has_more_to_do,
    .is_finished = is_finished,
    .winding_down = winding_down,
    .closing = closing,
    .destroy = destroy,
    .respond = respond,
};
