/* Decides who a session is, from the token that it shows, and takes that away when the token ends.
 * Loop thread only. */
#pragma once

#include "server/session/session.h"

/* Gives a session the anonymous role, once its connection is open. */
void access_open(Session *session);

/* For a session whose web request a proxy has passed on: its client could be anyone. */
void access_note_forwarded(Session *session);

/* Its role while it has shown no token. */
Role access_anonymous_role(const Session *session);

/* Gives the session the token's role and bounds, and ends the subscriptions that the role may not
 * have. For a ticket it sets `pass`. On failure the session stays as it was. */
bool access_present(Session *session, Bytes token, Secret *pass, Error *error);

/* For a session whose token no longer counts. It is closed if it has subscriptions that the
 * anonymous role may not have. */
void access_withdraw(Session *session);

/* For a session whose connection is closing. */
void access_close(Session *session);

/* Withdraws a token that has expired, and closes a surplus session. Call it every SWEEP_MS. */
void access_check_deadlines(Session *session);

/* Withdraws the tokens that have been revoked since the last call. */
void access_check_revocations(Service *service);
