#include "server/handler.h"

#include "server/dispatch.h"
#include "server/session/access.h"
#include "server/session/quota.h"
#include "server/session/task.h"
#include "server/site.h"

/* For each tenant, in one round of the loop. */
#define TURN_TIME (500 * MICROSECOND)

static Connection *create(void *service)
{
    Session *session = session_create(service);
    return session ? &session->connection : NULL;
}

static void opened(Connection *connection)
{
    access_open(session_of(connection));
}

static int64_t begin_turn(Connection *connection)
{
    Session *session = session_of(connection);
    subscriptions_send_light(&session->subscriptions);
    tasks_resume(session);
    return TURN_TIME / (int64_t)session->tenant->session_count;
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

static void after_turn(Connection *connection)
{
    Session *session = session_of(connection);
    tasks_measure(session);
    session_measure(session);
    quota_enforce(session->service);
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
    access_close(session);
    tasks_abandon(session);
}

static void destroy(Connection *connection)
{
    session_destroy(session_of(connection));
}

static bool respond(Connection *connection, const HttpRequest *request, Buffer *out)
{
    Session *session = session_of(connection);
    if (request->is_forwarded)
        access_note_forwarded(session);
    return site_respond(session, request, out);
}

const Handler session_handler = {
    .create = create,
    .opened = opened,
    .begin_turn = begin_turn,
    .is_behind = is_behind,
    .take_message = take_message,
    .end_turn = end_turn,
    .after_turn = after_turn,
    .has_more_to_do = has_more_to_do,
    .is_finished = is_finished,
    .winding_down = winding_down,
    .closing = closing,
    .destroy = destroy,
    .respond = respond,
};
