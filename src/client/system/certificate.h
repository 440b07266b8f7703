/* Checks a server's certificate with Windows' CryptoAPI, for schannel.c. */
#pragma once

#include "client/system/win32.h"
/* wincrypt.h needs the header above to come first. */
#include <wincrypt.h>

/* Adds a certificate in base 64 to a store, and creates the store if it is NULL. */
bool certificate_add(HCERTSTORE *store, const char *base64, size_t size);

/* Whether the certificate is a server's, is for `host`, and leads to one of `authorities`, or to
 * one of the system's if that is NULL. */
bool certificate_check(const CERT_CONTEXT *certificate, HCERTSTORE authorities, const char *host,
                       Cause *cause);
