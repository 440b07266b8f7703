/* TLS 1.2 or later, as a filter between buffers: it does no I/O. A Tls serves one connection after
 * another to one host, and belongs to its link. A build has one of openssl.c, schannel.c and
 * no_tls.c. A call that takes a Cause returns false and fills it when it fails. */
#pragma once

#include "base/buffer.h"
#include "client/system/system.h"

typedef struct Tls Tls;

/* The bytes on each side of the filter. Each call consumes what it has used. */
typedef struct TlsBuffers {
    Buffer *plain_in, *plain_out;
    Buffer *cipher_in, *cipher_out;
} TlsBuffers;

typedef enum TlsState {
    TLS_HANDSHAKING,
    TLS_READY,     /* the certificate is good, and plain bytes may flow */
    TLS_UNTRUSTED, /* the certificate was refused */
} TlsState;

bool tls_is_built(void);

/* The certificate must be for `host`, a name or an IP address. Returns NULL on failure. */
Tls *tls_create(const char *host, Cause *cause);

/* Accepts NULL. */
void tls_destroy(Tls *tls);

/* Trusts an authority, whose certificate is in base 64, and from then on not the system's. Returns
 * false if it is no certificate. It must come before the first tls_begin(). */
bool tls_trust(Tls *tls, const char *base64, size_t size);

/* Starts the handshake of a new connection. */
bool tls_begin(Tls *tls, const TlsBuffers *buffers, Cause *cause);

TlsState tls_state(const Tls *tls);

/* Turns all of `plain_out` into `cipher_out`. It requires TLS_READY. */
bool tls_encrypt(Tls *tls, const TlsBuffers *buffers, Cause *cause);

/* Turns every whole record of `cipher_in` into `plain_in`, and answers the handshake. */
bool tls_decrypt(Tls *tls, const TlsBuffers *buffers, Cause *cause);
