/* tls.h on OpenSSL, through a pair of memory BIOs. */
#include <limits.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <stdlib.h>

#include "client/system/tls.h"

enum {
    RECORD_SIZE = 16384
};

struct Tls {
    SSL_CTX *context;
    bool has_authorities; /* in the context's store */
    SSL *session;         /* of the latest connection; it owns its BIOs */
    char host[256];
};

/* The system's authorities take tens of milliseconds to read, so all clients share one store. */
static X509_STORE *system_store;

static void read_system_store(void)
{
    system_store = X509_STORE_new();
    if (system_store)
        X509_STORE_set_default_paths(system_store);
}

/* OpenSSL keeps errors for each thread, where the game's own calls of it would find these. */
static bool fail(Cause *cause, const char *step)
{
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    snprintf(cause->text, sizeof cause->text, "%s: %s", step, reason ? reason : "out of memory");
    ERR_clear_error();
    return false;
}

bool tls_is_built(void)
{
    return true;
}

Tls *tls_create(const char *host, Cause *cause)
{
    Tls *tls = calloc(1, sizeof *tls);
    if (tls)
        tls->context = SSL_CTX_new(TLS_client_method());
    if (!tls || !tls->context || !SSL_CTX_set_min_proto_version(tls->context, TLS1_2_VERSION)) {
        fail(cause, "cannot start TLS");
        tls_destroy(tls);
        return NULL;
    }
    SSL_CTX_set_verify(tls->context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_options(tls->context, SSL_OP_NO_RENEGOTIATION);
    snprintf(tls->host, sizeof tls->host, "%s", host);
    return tls;
}

void tls_destroy(Tls *tls)
{
    if (!tls)
        return;
    SSL_free(tls->session);
    SSL_CTX_free(tls->context);
    free(tls);
}

bool tls_trust(Tls *tls, const char *base64, size_t size)
{
    uint8_t *der = size < INT_MAX ? malloc(size + 1) : NULL;
    EVP_ENCODE_CTX *decoder = EVP_ENCODE_CTX_new();
    X509 *certificate = NULL;
    int most = 0;
    int rest = 0;
    if (der && decoder) {
        EVP_DecodeInit(decoder);
        if (EVP_DecodeUpdate(decoder, der, &most, (const uint8_t *)base64, (int)size) >= 0 &&
            EVP_DecodeFinal(decoder, der + most, &rest) > 0)
            certificate = d2i_X509(NULL, &(const uint8_t *){der}, most + rest);
    }
    const bool ok =
        certificate && X509_STORE_add_cert(SSL_CTX_get_cert_store(tls->context), certificate);
    tls->has_authorities = true;
    X509_free(certificate);
    EVP_ENCODE_CTX_free(decoder);
    free(der);
    ERR_clear_error();
    return ok;
}

static bool trust_system(Tls *tls)
{
    static CRYPTO_ONCE once = CRYPTO_ONCE_STATIC_INIT;
    if (!CRYPTO_THREAD_run_once(&once, read_system_store) || !system_store)
        return false;
    SSL_CTX_set1_cert_store(tls->context, system_store);
    tls->has_authorities = true;
    return true;
}

/* An IP address is matched as one, and is not sent as the server's name. */
static bool expect_host(Tls *tls)
{
    SSL_set_hostflags(tls->session, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls->session), tls->host) ||
           (SSL_set1_host(tls->session, tls->host) &&
            SSL_set_tlsext_host_name(tls->session, tls->host));
}

bool tls_begin(Tls *tls, const TlsBuffers *buffers, Cause *cause)
{
    SSL_free(tls->session);
    tls->session = tls->has_authorities || trust_system(tls) ? SSL_new(tls->context) : NULL;
    if (!tls->session)
        return fail(cause, "cannot start TLS");
    SSL_set_bio(tls->session, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    if (!SSL_get_rbio(tls->session) || !SSL_get_wbio(tls->session) || !expect_host(tls))
        return fail(cause, "cannot start TLS");
    SSL_set_connect_state(tls->session);
    return tls_decrypt(tls, buffers, cause);
}

TlsState tls_state(const Tls *tls)
{
    if (!tls->session)
        return TLS_HANDSHAKING;
    if (SSL_get_verify_result(tls->session) != X509_V_OK)
        return TLS_UNTRUSTED;
    return SSL_is_init_finished(tls->session) ? TLS_READY : TLS_HANDSHAKING;
}

static bool take_output(const Tls *tls, Buffer *cipher_out)
{
    BIO *written = SSL_get_wbio(tls->session);
    char *bytes;
    const long size = BIO_get_mem_data(written, &bytes);
    return size <= 0 || (buffer_append(cipher_out, bytes, (size_t)size) && BIO_reset(written) > 0);
}

bool tls_encrypt(Tls *tls, const TlsBuffers *buffers, Cause *cause)
{
    Buffer *plain = buffers->plain_out;
    ERR_clear_error();
    const bool ok = SSL_write_ex(tls->session, plain->data, plain->size, &(size_t){0}) &&
                    take_output(tls, buffers->cipher_out);
    plain->size = 0;
    return ok || fail(cause, "TLS failed");
}

static bool explain(const Tls *tls, int error, Cause *cause)
{
    const long verdict = SSL_get_verify_result(tls->session);
    if (verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH) {
        snprintf(cause->text, sizeof cause->text, "its certificate is not for the name %.200s",
                 tls->host);
    } else if (verdict != X509_V_OK) {
        snprintf(cause->text, sizeof cause->text, "its certificate is not trusted: %s",
                 X509_verify_cert_error_string(verdict));
    } else if (error == SSL_ERROR_ZERO_RETURN) {
        *cause = (Cause){"the daemon closed it"};
    } else {
        return fail(cause, "TLS failed");
    }
    ERR_clear_error();
    return false;
}

bool tls_decrypt(Tls *tls, const TlsBuffers *buffers, Cause *cause)
{
    Buffer *cipher = buffers->cipher_in;
    Buffer *plain = buffers->plain_in;
    size_t size = 0;
    ERR_clear_error();
    if (cipher->size > 0 &&
        !BIO_write_ex(SSL_get_rbio(tls->session), cipher->data, cipher->size, &size))
        return fail(cause, "TLS failed");
    cipher->size = 0;
    while (buffer_reserve(plain, RECORD_SIZE) &&
           SSL_read_ex(tls->session, plain->data + plain->size, RECORD_SIZE, &size))
        plain->size += size;
    const int error = SSL_get_error(tls->session, 0);
    if (plain->failed || !take_output(tls, buffers->cipher_out))
        return fail(cause, "TLS failed");
    return error == SSL_ERROR_WANT_READ || explain(tls, error, cause);
}
