#include "server/session/tokens.h"

#include <errno.h>
#include <nettle/base16.h>
#include <nettle/memops.h>
#include <nettle/sha2.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "config/token.h"
#include "server/limits.h"

static TokenHash hash_of(const char *token, size_t size)
{
    TokenHash hash;
    struct sha256_ctx hashing;
    sha256_init(&hashing);
    sha256_update(&hashing, size, (const uint8_t *)token);
    sha256_digest(&hashing, sizeof hash.bytes, hash.bytes);
    return hash;
}

static bool hashes_match(const TokenHash *a, const TokenHash *b)
{
    return memeql_sec(a->bytes, b->bytes, sizeof a->bytes);
}

static Role role_of(const Tokens *tokens, TokenHash hash)
{
    Role found = ROLE_NONE;
    for (Role role = ROLE_VIEW; role < ROLE_COUNT; role++)
        found = hashes_match(&hash, &tokens->by_role[role]) ? role : found;
    return found;
}

static Secret random_secret(void)
{
    Secret secret = {""};
    unsigned char random[sizeof secret.text / 2];
    /* It fails only on a kernel with no randomness to give, where no token would be safe. */
    if (getentropy(random, sizeof random) != 0)
        abort();
    base16_encode_update(secret.text, sizeof random, random);
    return secret;
}

/* Written under another name first, so that a crash leaves no empty token. */
static bool create_token(const char *path, Error *error)
{
    char *partial = text_format("%s.XXXXXX", path);
    if (!partial)
        return error_no_memory(error);
    int fd = mkstemp(partial);
    bool ok = (fd >= 0 && dprintf(fd, "%s\n", random_secret().text) > 0) ||
              file_failed(error, "make", path);
    /* Of several daemons that start with one such file, the first makes it. */
    ok = ok && file_install_if_new(partial, path, error);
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
    *tokens = (Tokens){0};
    for (Role role = ROLE_VIEW; role < ROLE_COUNT; role++) {
        Token token;
        bool missing = access(files[role], F_OK) != 0 && errno == ENOENT;
        if ((missing && !create_token(files[role], error)) ||
            !token_read(files[role], &token, error))
            return false;
        TokenHash hash = hash_of(token.text, strlen(token.text));
        Role twin = role_of(tokens, hash);
        if (twin != ROLE_NONE) {
            return FAIL(error, ERROR_BAD_REQUEST,
                        "the %s and %s tokens must differ, but %s and %s agree", role_names[twin],
                        role_names[role], files[twin], files[role]);
        }
        tokens->by_role[role] = hash;
    }
    return true;
}

static Secret renew(Pass *pass, bool is_ticket)
{
    Secret secret = random_secret();
    *pass = (Pass){hash_of(secret.text, strlen(secret.text)), is_ticket,
                   clock_now() + TICKET_MS * MILLISECOND};
    return secret;
}

Secret tokens_issue_ticket(Tokens *tokens)
{
    return renew(&tokens->passes[tokens->passes_issued++ % MAX_PASSES], true);
}

Role tokens_accept(Tokens *tokens, const char *token, size_t size, Secret *pass)
{
    TokenHash hash = hash_of(token, size);
    *pass = (Secret){""};
    for (size_t i = 0; i < MIN(tokens->passes_issued, MAX_PASSES); i++) {
        Pass *known = &tokens->passes[i];
        if (!hashes_match(&hash, &known->hash) ||
            (known->is_ticket && clock_now() > known->expires_at))
            continue;
        if (known->is_ticket)
            *pass = renew(known, false);
        return ROLE_EDIT;
    }
    return role_of(tokens, hash);
}

Role tokens_role(const Tokens *tokens, const char *token)
{
    return role_of(tokens, hash_of(token, strlen(token)));
}

bool tokens_replace(Tokens *tokens, const Tokens *fresh, Role role)
{
    bool differs = !hashes_match(&tokens->by_role[role], &fresh->by_role[role]);
    tokens->by_role[role] = fresh->by_role[role];
    if (differs && role == ROLE_EDIT)
        tokens->passes_issued = 0;
    return differs;
}
