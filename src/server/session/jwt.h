/* Players' tokens: JSON Web Tokens (RFC 7519), signed with HS256. docs/players.md lists the claims.
 * Nothing of a token is parsed until its signature has been checked. Pure functions; any thread. */
#pragma once

#include <nettle/hmac.h>

#include "engine/revocation.h"
#include "server/session/bounds.h"
#include "wire/protocol.gen.h"

/* How far a signer's clock may be ahead of the daemon's, in microseconds. */
#define CLOCK_SKEW ((int64_t)30 * 1000000)

typedef struct SigningKey {
    struct hmac_sha256_ctx hmac;
} SigningKey;

/* Times are microseconds since 1970. */
typedef struct Claims {
    char subject[MAX_SUBJECT_BYTES + 1];
    int64_t issued_at, expires_at;
    int64_t granted_after; /* the subject's cutoff when `grant` made the token, or 0 */
    Role role;
    Bounds bounds;
} Claims;

SigningKey signing_key_of(Bytes secret);
bool signing_keys_match(const SigningKey *a, const SigningKey *b);

/* Whether it has three parts, as a JSON Web Token has. */
bool jwt_has_shape(Bytes token);

/* Fails with `unauthorized` unless the token is signed with the key, is well formed, and is good at
 * that time. The error never repeats the token. */
bool jwt_read(const SigningKey *key, Bytes token, int64_t now, Claims *claims, Error *error);

/* Appends a token. The buffer keeps note of a failure. */
void jwt_write(const SigningKey *key, const Claims *claims, Buffer *out);

#define SUBJECT_RULE "text of 1 to 256 bytes, with no control character"
bool subject_is_plain_text(Bytes subject);

/* Checks the rules between the role and the bounds. It fails with the given code. */
bool claims_agree(const Claims *claims, ErrorCode code, Error *error);

static inline Bytes claims_subject(const Claims *claims)
{
    return (Bytes){claims->subject, strlen(claims->subject)};
}
