#include "server/session/access.h"

#include "server/limits.h"
#include "server/session/quota.h"

/* How long a session that has no place as a guest may take to show a token that gives it one. */
#define SURPLUS_TIME SECOND

#define NO_CLAIMS ((Claims){.bounds = NO_BOUNDS})

/* `player` is NULL unless the claims are a player's. */
static void become(Session *session, Role role, Credential credential, const Claims *claims,
                   Tenant *player)
{
    Connection *connection = &session->connection;
    session_become(session, role, credential, player);
    session->claims = *claims;
    const double rate = claims->bounds.max_rate;
    connection_set_pace(connection, player && isfinite(rate) ? &player->pacer : NULL, rate);

    /* Behind a balancer everyone may look local, and that is when anonymous is none. */
    const bool is_trusted =
        credential != CREDENTIAL_NONE || (session->is_local && role != ROLE_NONE);
    const size_t untrusted = role == ROLE_NONE ? STRANGER_MESSAGE_BYTES : GUEST_MESSAGE_BYTES;
    const FrameLimits limits = {is_trusted ? MAX_MESSAGE_BYTES : untrusted, MAX_MESSAGE_ELEMENTS};
    connection_set_trust(connection, limits, role == ROLE_NONE);
}

Role access_anonymous_role(const Session *session)
{
    const Service *service = session->service;
    const bool is_given = service->config->server.anonymous_given;
    return session->is_forwarded && !is_given ? ROLE_NONE : service->anonymous;
}

static void become_anonymous(Session *session)
{
    const Role role = session->surplus_since ? ROLE_NONE : access_anonymous_role(session);
    become(session, role, CREDENTIAL_NONE, &NO_CLAIMS, NULL);
}

void access_open(Session *session)
{
    session->is_local = connection_is_local(&session->connection);
    if (session->service->anonymous != ROLE_NONE && !quota_admit_guest(session->service, NULL))
        session->surplus_since = clock_now();
    become_anonymous(session);
}

void access_note_forwarded(Session *session)
{
    session->is_forwarded = true;
    session->is_local = false;
    become_anonymous(session);
}

static bool is_revoked(const World *world, const Claims *claims)
{
    const int64_t cutoff = world_cutoff(world, claims_subject(claims));
    return claims->issued_at <= cutoff && claims->granted_after < cutoff;
}

static bool find_place(Session *session, const Tenant *player, Error *error)
{
    return session_is_guest(session) || quota_admit_guest(session->service, player) ||
           FAIL(error, ERROR_BUSY, "the daemon has all the connections that it can serve");
}

static bool present_player_token(Session *session, Bytes token, Error *error)
{
    Service *service = session->service;
    Claims claims;
    if (!jwt_read(&service->tokens.signing_key, token, clock_date(), &claims, error))
        return false;
    if (is_revoked(service->world, &claims))
        return FAIL(error, ERROR_UNAUTHORIZED, "the token has been revoked");
    const Bytes subject = claims_subject(&claims);
    if (!find_place(session, tenants_find_player(&service->tenants, subject), error))
        return false;
    Tenant *player = tenants_player(&service->tenants, subject);
    if (!player)
        return error_no_memory(error);
    become(session, claims.role, CREDENTIAL_PLAYER_TOKEN, &claims, player);
    return true;
}

static bool present(Session *session, Bytes token, Secret *pass, Error *error)
{
    const Role role = tokens_accept(&session->service->tokens, token.data, token.size, pass);
    if (role == ROLE_NONE && jwt_has_shape(token))
        return present_player_token(session, token, error);
    if (role == ROLE_NONE)
        return FAIL(error, ERROR_UNAUTHORIZED, "the token is not one of this world's");
    if (role == ROLE_VIEW && !find_place(session, NULL, error))
        return false;
    become(session, role, CREDENTIAL_ROLE_TOKEN, &NO_CLAIMS, NULL);
    return true;
}

bool access_present(Session *session, Bytes token, Secret *pass, Error *error)
{
    if (!present(session, token, pass, error)) {
        session->service->counters.token_refusals += error->code == ERROR_UNAUTHORIZED;
        return false;
    }
    session->surplus_since = 0;
    subscriptions_end_above(&session->subscriptions, session->role);
    return true;
}

void access_withdraw(Session *session)
{
    become_anonymous(session);
    /* To end them in silence would leave the client with stale terrain. */
    if (subscriptions_end_above(&session->subscriptions, session->role))
        connection_close(&session->connection, CLOSE_TOKEN);
}

void access_close(Session *session)
{
    become(session, ROLE_NONE, CREDENTIAL_NONE, &NO_CLAIMS, &session->service->tenants.closed);
    subscriptions_end_above(&session->subscriptions, ROLE_NONE);
}

void access_check_deadlines(Session *session)
{
    if (session->surplus_since && clock_now() - session->surplus_since > SURPLUS_TIME)
        connection_close(&session->connection, CLOSE_FULL);
    else if (session->credential == CREDENTIAL_PLAYER_TOKEN &&
             clock_date() >= session->claims.expires_at)
        access_withdraw(session);
}

static void check_revocation(Connection *connection)
{
    Session *session = session_of(connection);
    if (session->credential == CREDENTIAL_PLAYER_TOKEN &&
        is_revoked(session->service->world, &session->claims))
        access_withdraw(session);
}

void access_check_revocations(Service *service)
{
    const uint64_t revocations = world_revocations(service->world);
    if (revocations != service->revocations_seen)
        connections_each(service->connections, check_revocation);
    service->revocations_seen = revocations;
}
