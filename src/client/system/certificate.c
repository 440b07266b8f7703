#include "client/system/certificate.h"

#include <stdlib.h>

bool certificate_add(HCERTSTORE *store, const char *base64, size_t size)
{
    if (!*store)
        *store = CertOpenStore(CERT_STORE_PROV_MEMORY, 0, 0, 0, NULL);
    BYTE *der = *store && size > 0 ? malloc(size) : NULL;
    DWORD der_size = (DWORD)size;
    const bool ok = der &&
                    CryptStringToBinaryA(base64, (DWORD)size, CRYPT_STRING_BASE64, der, &der_size,
                                         NULL, NULL) &&
                    CertAddEncodedCertificateToStore(*store, X509_ASN_ENCODING, der, der_size,
                                                     CERT_STORE_ADD_USE_EXISTING, NULL);
    free(der);
    return ok;
}

/* Returns the size of the address that `host` spells, or 0 if it is a name. */
static DWORD read_ip_address(const char *host, BYTE address[16])
{
    if (inet_pton(AF_INET, host, address) == 1)
        return 4;
    return inet_pton(AF_INET6, host, address) == 1 ? 16 : 0;
}

/* The system's policy for TLS matches only names. */
static bool lists_ip_address(const CERT_INFO *info, const BYTE *address, DWORD size)
{
    const CERT_EXTENSION *extension =
        CertFindExtension(szOID_SUBJECT_ALT_NAME2, info->cExtension, info->rgExtension);
    CERT_ALT_NAME_INFO *names;
    if (!extension || !CryptDecodeObjectEx(X509_ASN_ENCODING, X509_ALTERNATE_NAME,
                                           extension->Value.pbData, extension->Value.cbData,
                                           CRYPT_DECODE_ALLOC_FLAG, NULL, &names, &(DWORD){0}))
        return false;
    bool is_listed = false;
    for (DWORD i = 0; i < names->cAltEntry; i++) {
        const CERT_ALT_NAME_ENTRY *name = &names->rgAltEntry[i];
        is_listed |= name->dwAltNameChoice == CERT_ALT_NAME_IP_ADDRESS &&
                     name->IPAddress.cbData == size &&
                     memcmp(name->IPAddress.pbData, address, size) == 0;
    }
    LocalFree(names);
    return is_listed;
}

/* Returns 0, or the code of what is wrong. With no `name`, any name will do. */
static DWORD judge_chain(const CERT_CONTEXT *certificate, HCERTCHAINENGINE engine, wchar_t *name)
{
    char *usage = szOID_PKIX_KP_SERVER_AUTH;
    CERT_CHAIN_PARA wanted = {.cbSize = sizeof wanted, .RequestedUsage.Usage = {1, &usage}};
    const CERT_CHAIN_CONTEXT *chain;
    if (!CertGetCertificateChain(engine, certificate, NULL, certificate->hCertStore, &wanted, 0,
                                 NULL, &chain))
        return (DWORD)CERT_E_CHAINING;
    SSL_EXTRA_CERT_CHAIN_POLICY_PARA server = {.dwAuthType = AUTHTYPE_SERVER,
                                               .pwszServerName = name};
    server.cbSize = sizeof server;
    CERT_CHAIN_POLICY_PARA policy = {.cbSize = sizeof policy, .pvExtraPolicyPara = &server};
    CERT_CHAIN_POLICY_STATUS status = {.cbSize = sizeof status};
    if (!CertVerifyCertificateChainPolicy(CERT_CHAIN_POLICY_SSL, chain, &policy, &status))
        status.dwError = (DWORD)TRUST_E_FAIL;
    /* The policy passes over some faults, and none of them is one to accept. */
    if (status.dwError == 0 && chain->TrustStatus.dwErrorStatus != CERT_TRUST_NO_ERROR)
        status.dwError = (DWORD)CERT_E_CHAINING;
    CertFreeCertificateChain(chain);
    return status.dwError;
}

static DWORD judge(const CERT_CONTEXT *certificate, HCERTCHAINENGINE engine, const char *host)
{
    BYTE address[16];
    wchar_t name[256];
    const DWORD address_size = read_ip_address(host, address);
    if (address_size > 0 ? !lists_ip_address(certificate->pCertInfo, address, address_size)
                         : !windows_widen(host, name, ARRAYSIZE(name)))
        return (DWORD)CERT_E_CN_NO_MATCH;
    return judge_chain(certificate, engine, address_size > 0 ? NULL : name);
}

static const char *describe(DWORD verdict, Cause *words)
{
    if (verdict == (DWORD)CERT_E_UNTRUSTEDROOT || verdict == (DWORD)CERT_E_CHAINING)
        return "it leads to no known authority";
    if (verdict == (DWORD)CERT_E_EXPIRED)
        return "it has expired, or is not yet valid";
    windows_fail(words, verdict);
    return words->text;
}

bool certificate_check(const CERT_CONTEXT *certificate, HCERTSTORE authorities, const char *host,
                       Cause *cause)
{
    HCERTCHAINENGINE engine = NULL;
    /* Windows takes the struct without its last field too, and Wine takes it only so. */
    CERT_CHAIN_ENGINE_CONFIG config = {offsetof(CERT_CHAIN_ENGINE_CONFIG, dwExclusiveFlags),
                                       .hExclusiveRoot = authorities};
    if (authorities && !CertCreateCertificateChainEngine(&config, &engine))
        return windows_fail(cause, GetLastError());
    const DWORD verdict = judge(certificate, engine, host);
    if (engine)
        CertFreeCertificateChainEngine(engine);
    if (verdict == (DWORD)CERT_E_CN_NO_MATCH)
        snprintf(cause->text, sizeof cause->text, "its certificate is not for the name %.200s",
                 host);
    else if (verdict != 0)
        snprintf(cause->text, sizeof cause->text, "its certificate is not trusted: %.200s",
                 describe(verdict, &(Cause){0}));
    return verdict == 0;
}
