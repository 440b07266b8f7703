#include "server/tokens.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "config/token.h"

static TokenHash hash_of(const char *token, size_t size)
{
    TokenHash hash;
    crypto_generichash(hash.bytes, sizeof hash.bytes, (const unsigned char *)token, size, NULL, 0);
    return hash;
}

/* Written under another name first, so that a crash leaves no empty token. */
static bool create_token(const char *path, Error *error)
{
    unsigned char random[32];
    char text[2 * sizeof random + 1];
    randombytes_buf(random, sizeof random);
    sodium_bin2hex(text, sizeof text, random, sizeof random);

    char *partial = text_format("%s.XXXXXX", path);
    if (!partial)
        return error_no_memory(error);
    int fd = mkstemp(partial);
    bool ok = (fd >= 0 && dprintf(fd, "%s\n", text) > 0) || file_failed(error, "make", path);
    ok = ok && file_install(partial, path, error);
    if (fd >= 0) {
        close(fd);
        unlink(partial);
    }
    free(partial);
    if (ok)
        log_write(LOG_INFO, "made a new token in %s", path);
    return ok;
}

bool tokens_load(Tokens *tokens, char *const files[ROLE_COUNT], Error *error)
{
    if (sodium_init() < 0)
        return FAIL(error, ERROR_INTERNAL, "cannot start libsodium");
    *tokens = (Tokens){0};
    for (Role role = ROLE_VIEW; role < ROLE_COUNT; role++) {
        Token token;
        bool missing = access(files[role], F_OK) != 0 && errno == ENOENT;
        if ((missing && !create_token(files[role], error)) ||
            !token_read(files[role], &token, error))
            return false;
        Role twin = tokens_role(tokens, token.text, strlen(token.text));
        if (twin != ROLE_NONE) {
            return FAIL(error, ERROR_BAD_REQUEST,
                        "the %s and %s tokens must differ, but %s and %s agree", role_names[twin],
                        role_names[role], files[twin], files[role]);
        }
        tokens->by_role[role] = hash_of(token.text, strlen(token.text));
    }
    return true;
}

Role tokens_role(const Tokens *tokens, const char *token, size_t size)
{
    TokenHash hash = hash_of(token, size);
    Role found = ROLE_NONE;
    for (Role role = ROLE_VIEW; role < ROLE_COUNT; role++) {
        if (sodium_memcmp(hash.bytes, tokens->by_role[role].bytes, sizeof hash.bytes) == 0)
            found = role;
    }
    return found;
}
