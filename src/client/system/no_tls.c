/* tls.h for a build with no TLS library. No Tls can be made, so the other calls never come. */
#include "client/system/tls.h"

bool tls_is_built(void)
{
    return false;
}

Tls *tls_create(const char *host, Cause *cause)
{
    (void)host;
    *cause = (Cause){"this build of libterrain has no TLS; build it with OpenSSL"};
    return NULL;
}

void tls_destroy(Tls *tls)
{
    (void)tls;
}

bool tls_trust(Tls *tls, const char *base64, size_t size)
{
    (void)tls, (void)base64, (void)size;
    return false;
}

bool tls_begin(Tls *tls, const TlsBuffers *buffers, Cause *cause)
{
    (void)tls, (void)buffers, (void)cause;
    return false;
}

TlsState tls_state(const Tls *tls)
{
    (void)tls;
    return TLS_UNTRUSTED;
}

bool tls_encrypt(Tls *tls, const TlsBuffers *buffers, Cause *cause)
{
    (void)tls, (void)buffers, (void)cause;
    return false;
}

bool tls_decrypt(Tls *tls, const TlsBuffers *buffers, Cause *cause)
{
    (void)tls, (void)buffers, (void)cause;
    return false;
}
