/* tls.h on Schannel, which is part of Windows. It needs Windows 10 of 2018, or later. */
#include "client/system/certificate.h"
#include "client/system/tls.h"

#define SECURITY_WIN32
#define SCHANNEL_USE_BLACKLISTS /* declares SCH_CREDENTIALS, without which there is no TLS 1.3 */
#include <stdlib.h>
#include <subauth.h>
/* These need the header above to come first. */
#include <schannel.h>
#include <security.h>

#include "core/macros.h"

struct Tls {
    CredHandle credentials;
    CtxtHandle session; /* of the latest connection */
    bool has_session;
    TlsState state;
    SecPkgContext_StreamSizes sizes;
    HCERTSTORE authorities; /* NULL for the system's */
    char host[256];
    wchar_t wide_host[256];
};

static bool fail(Cause *cause, SECURITY_STATUS status)
{
    Cause words;
    windows_fail(&words, (DWORD)status);
    snprintf(cause->text, sizeof cause->text, "TLS failed: %.200s", words.text);
    return false;
}

bool tls_is_built(void)
{
    return true;
}

static SECURITY_STATUS acquire_credentials(Tls *tls)
{
    TLS_PARAMETERS versions = {.grbitDisabledProtocols = SP_PROT_SSL2_CLIENT | SP_PROT_SSL3_CLIENT |
                                                         SP_PROT_TLS1_0_CLIENT |
                                                         SP_PROT_TLS1_1_CLIENT};
    SCH_CREDENTIALS wanted = {
        .dwVersion = SCH_CREDENTIALS_VERSION,
        /* finish_handshake() checks the certificate. */
        .dwFlags =
            SCH_CRED_MANUAL_CRED_VALIDATION | SCH_CRED_NO_DEFAULT_CREDS | SCH_USE_STRONG_CRYPTO,
        .cTlsParameters = 1,
        .pTlsParameters = &versions,
    };
    return AcquireCredentialsHandleW(NULL, UNISP_NAME_W, SECPKG_CRED_OUTBOUND, NULL, &wanted, NULL,
                                     NULL, &tls->credentials, NULL);
}

Tls *tls_create(const char *host, Cause *cause)
{
    Tls *tls = calloc(1, sizeof *tls);
    SECURITY_STATUS status = SEC_E_INSUFFICIENT_MEMORY;
    if (tls) {
        snprintf(tls->host, sizeof tls->host, "%s", host);
        status = windows_widen(host, tls->wide_host, COUNT_OF(tls->wide_host))
                     ? acquire_credentials(tls)
                     : SEC_E_TARGET_UNKNOWN;
    }
    if (status == SEC_E_OK)
        return tls;
    fail(cause, status);
    free(tls);
    return NULL;
}

static void end_session(Tls *tls)
{
    if (tls->has_session)
        DeleteSecurityContext(&tls->session);
    tls->has_session = false;
    tls->state = TLS_HANDSHAKING;
}

void tls_destroy(Tls *tls)
{
    if (!tls)
        return;
    end_session(tls);
    FreeCredentialsHandle(&tls->credentials);
    if (tls->authorities)
        CertCloseStore(tls->authorities, 0);
    free(tls);
}

bool tls_trust(Tls *tls, const char *base64, size_t size)
{
    return certificate_add(&tls->authorities, base64, size);
}

static const SecBuffer *find_part(const SecBufferDesc *parts, ULONG type)
{
    for (ULONG i = 0; i < parts->cBuffers; i++) {
        if (parts->pBuffers[i].BufferType == type)
            return &parts->pBuffers[i];
    }
    return NULL;
}

/* How many bytes at the end of its input Schannel has left for the next call. */
static size_t unused_size(const SecBufferDesc *parts)
{
    const SecBuffer *extra = find_part(parts, SECBUFFER_EXTRA);
    return extra ? extra->cbBuffer : 0;
}

/* Gives Schannel the input from `*used` on, and adds its answer to `cipher_out`. */
static SECURITY_STATUS shake_hands(Tls *tls, const TlsBuffers *buffers, size_t *used)
{
    const ULONG flags = ISC_REQ_ALLOCATE_MEMORY | ISC_REQ_CONFIDENTIALITY | ISC_REQ_REPLAY_DETECT |
                        ISC_REQ_SEQUENCE_DETECT | ISC_REQ_STREAM | ISC_REQ_USE_SUPPLIED_CREDS;
    const Buffer *cipher = buffers->cipher_in;
    SecBuffer input[2] = {{(ULONG)(cipher->size - *used), SECBUFFER_TOKEN, cipher->data + *used}};
    SecBuffer output = {0, SECBUFFER_TOKEN, NULL};
    SecBufferDesc inputs = {SECBUFFER_VERSION, COUNT_OF(input), input};
    const SECURITY_STATUS status = InitializeSecurityContextW(
        &tls->credentials, tls->has_session ? &tls->session : NULL, tls->wide_host, flags, 0, 0,
        tls->has_session ? &inputs : NULL, 0, &tls->session,
        &(SecBufferDesc){SECBUFFER_VERSION, 1, &output}, &(ULONG){0}, NULL);
    tls->has_session |= SUCCEEDED(status);
    if (SUCCEEDED(status))
        *used = cipher->size - unused_size(&inputs);
    if (output.pvBuffer) {
        buffer_append(buffers->cipher_out, output.pvBuffer, output.cbBuffer);
        FreeContextBuffer(output.pvBuffer);
    }
    return buffers->cipher_out->failed ? SEC_E_INSUFFICIENT_MEMORY : status;
}

static bool finish_handshake(Tls *tls, Cause *cause)
{
    const CERT_CONTEXT *certificate = NULL;
    SECURITY_STATUS status =
        QueryContextAttributesW(&tls->session, SECPKG_ATTR_STREAM_SIZES, &tls->sizes);
    if (status == SEC_E_OK)
        status = QueryContextAttributesW(&tls->session, SECPKG_ATTR_REMOTE_CERT_CONTEXT,
                                         (void *)&certificate);
    if (status != SEC_E_OK)
        return fail(cause, status);
    const bool is_trusted = certificate_check(certificate, tls->authorities, tls->host, cause);
    CertFreeCertificateContext(certificate);
    tls->state = is_trusted ? TLS_READY : TLS_UNTRUSTED;
    return is_trusted;
}

bool tls_begin(Tls *tls, const TlsBuffers *buffers, Cause *cause)
{
    end_session(tls);
    const SECURITY_STATUS status = shake_hands(tls, buffers, &(size_t){0});
    return status == SEC_I_CONTINUE_NEEDED || fail(cause, status);
}

TlsState tls_state(const Tls *tls)
{
    return tls->state;
}

static SECURITY_STATUS encrypt_record(Tls *tls, const uint8_t *plain, ULONG size, Buffer *cipher)
{
    const SecPkgContext_StreamSizes *sizes = &tls->sizes;
    if (!buffer_reserve(cipher, (size_t)sizes->cbHeader + size + sizes->cbTrailer))
        return SEC_E_INSUFFICIENT_MEMORY;
    uint8_t *header = cipher->data + cipher->size;
    uint8_t *body = memcpy(header + sizes->cbHeader, plain, size);
    SecBuffer parts[4] = {
        {sizes->cbHeader, SECBUFFER_STREAM_HEADER, header},
        {size, SECBUFFER_DATA, body},
        {sizes->cbTrailer, SECBUFFER_STREAM_TRAILER, body + size},
    };
    const SECURITY_STATUS status = EncryptMessage(
        &tls->session, 0, &(SecBufferDesc){SECBUFFER_VERSION, COUNT_OF(parts), parts}, 0);
    if (status == SEC_E_OK)
        cipher->size += (size_t)parts[0].cbBuffer + parts[1].cbBuffer + parts[2].cbBuffer;
    return status;
}

bool tls_encrypt(Tls *tls, const TlsBuffers *buffers, Cause *cause)
{
    Buffer *plain = buffers->plain_out;
    SECURITY_STATUS status = SEC_E_OK;
    for (size_t at = 0; at < plain->size && status == SEC_E_OK; at += tls->sizes.cbMaximumMessage) {
        const ULONG size = (ULONG)MIN(plain->size - at, tls->sizes.cbMaximumMessage);
        status = encrypt_record(tls, plain->data + at, size, buffers->cipher_out);
    }
    plain->size = 0;
    return status == SEC_E_OK || fail(cause, status);
}

/* Decrypts the record that starts at `*used`. */
static SECURITY_STATUS decrypt_record(Tls *tls, const TlsBuffers *buffers, size_t *used)
{
    const Buffer *cipher = buffers->cipher_in;
    SecBuffer part[4] = {{(ULONG)(cipher->size - *used), SECBUFFER_DATA, cipher->data + *used}};
    SecBufferDesc parts = {SECBUFFER_VERSION, COUNT_OF(part), part};
    const SECURITY_STATUS status = DecryptMessage(&tls->session, &parts, 0, NULL);
    if (status != SEC_E_OK && status != SEC_I_RENEGOTIATE)
        return status;
    *used = cipher->size - unused_size(&parts);
    const SecBuffer *plain = find_part(&parts, SECBUFFER_DATA);
    if (status == SEC_E_OK && plain &&
        !buffer_append(buffers->plain_in, plain->pvBuffer, plain->cbBuffer))
        return SEC_E_INSUFFICIENT_MEMORY;
    return status;
}

bool tls_decrypt(Tls *tls, const TlsBuffers *buffers, Cause *cause)
{
    size_t used = 0;
    SECURITY_STATUS status = SEC_E_OK;
    /* TLS 1.3 sends tickets after the handshake, which Schannel takes as the start of another. */
    while (status == SEC_I_RENEGOTIATE ||
           (used < buffers->cipher_in->size &&
            (status == SEC_E_OK || status == SEC_I_CONTINUE_NEEDED))) {
        if (status == SEC_I_RENEGOTIATE)
            tls->state = TLS_HANDSHAKING;
        const bool is_ready = tls->state == TLS_READY;
        status = is_ready ? decrypt_record(tls, buffers, &used) : shake_hands(tls, buffers, &used);
        if (!is_ready && status == SEC_E_OK && !finish_handshake(tls, cause))
            return false;
    }
    buffer_consume(buffers->cipher_in, used);
    if (status == SEC_I_CONTEXT_EXPIRED) {
        *cause = (Cause){"the daemon closed it"};
        return false;
    }
    return status == SEC_E_OK || status == SEC_I_CONTINUE_NEEDED ||
           status == SEC_E_INCOMPLETE_MESSAGE || fail(cause, status);
}
