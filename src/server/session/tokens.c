#include "server/session/tokens.h"

#include <errno.h>
#include <inttypes.h>
#include <nettle/base16.h>
#include <nettle/memops.h>
#include <nettle/sha2.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "config/token.h"
#include "server/limits.h"

enum {
    DATE_DIGITS = 16,
    STRONG_KEY_BYTES = 32 /* RFC 7518 asks for as many as the hash has */
};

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

/* Written under another name first, so that a crash leaves no empty file. */
static bool create_secret(const char *path, Error *error)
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
        log_write(LOG_INFO, "made a new secret in %s", path);
    return ok;
}

/* It fails if the secret is the token of a role that is loaded already. */
static bool load_secret(const Tokens *tokens, const ServerConfig *config, const char *path,
                        Token *secret, Error *error)
{
    const bool is_missing = access(path, F_OK) != 0 && errno == ENOENT;
    if ((is_missing && !create_secret(path, error)) || !token_read(path, secret, error))
        return false;
    const Role twin = tokens_role(tokens, secret->text);
    return twin == ROLE_NONE ||
           FAIL(error, ERROR_BAD_REQUEST,
                "the tokens and the signing key must all differ, but %s and %s agree",
                config->token_files[twin], path);
}

bool tokens_load(Tokens *tokens, const ServerConfig *config, Error *error)
{
    *tokens = (Tokens){0};
    Token secret;
    for (Role role = ROLE_VIEW; role < ROLE_COUNT; role++) {
        if (!load_secret(tokens, config, config->token_files[role], &secret, error))
            return false;
        tokens->by_role[role] = hash_of(secret.text, strlen(secret.text));
    }
    if (!load_secret(tokens, config, config->signing_key_file, &secret, error))
        return false;
    tokens->signing_key = signing_key_of((Bytes){secret.text, strlen(secret.text)});
    if (strlen(secret.text) < STRONG_KEY_BYTES) {
        log_write(LOG_WARNING, "the key in %s is under %d bytes, so a player could guess it",
                  config->signing_key_file, STRONG_KEY_BYTES);
    }
    return true;
}

Secret tokens_issue_ticket(Tokens *tokens)
{
    const Secret secret = random_secret();
    tokens->tickets[tokens->tickets_issued++ % MAX_TICKETS] =
        (Ticket){hash_of(secret.text, strlen(secret.text)), clock_now() + TICKET_MS * MILLISECOND};
    return secret;
}

static bool spend_ticket(Tokens *tokens, TokenHash hash)
{
    for (size_t i = 0; i < MIN(tokens->tickets_issued, MAX_TICKETS); i++) {
        Ticket *ticket = &tokens->tickets[i];
        if (hashes_match(&hash, &ticket->hash) && clock_now() <= ticket->expires_at) {
            ticket->expires_at = INT64_MIN;
            return true;
        }
    }
    return false;
}

/* A pass is the date of its end, and then a signature of that date by the edit token. So it needs
 * no record, and outlasts a restart. */
static Secret sign_pass(const Tokens *tokens, const char date[DATE_DIGITS])
{
    Secret pass = {""};
    uint8_t signature[(sizeof pass.text - DATE_DIGITS) / 2];
    struct hmac_sha256_ctx signing;
    hmac_sha256_set_key(&signing, sizeof(TokenHash), tokens->by_role[ROLE_EDIT].bytes);
    hmac_sha256_update(&signing, DATE_DIGITS, (const uint8_t *)date);
    hmac_sha256_digest(&signing, sizeof signature, signature);
    memcpy(pass.text, date, DATE_DIGITS);
    base16_encode_update(pass.text + DATE_DIGITS, sizeof signature, signature);
    return pass;
}

/* Dates in this form sort as text. */
static Secret date_in(int64_t days)
{
    Secret date;
    snprintf(date.text, sizeof date.text, "%0*" PRIx64, DATE_DIGITS,
             (uint64_t)(clock_date() + days * 86400 * 1000000));
    return date;
}

static bool is_pass(const Tokens *tokens, const char *token, size_t size)
{
    return size == sizeof(Secret) - 1 && memeql_sec(token, sign_pass(tokens, token).text, size) &&
           memcmp(token, date_in(0).text, DATE_DIGITS) > 0;
}

Role tokens_accept(Tokens *tokens, const char *token, size_t size, Secret *pass)
{
    const TokenHash hash = hash_of(token, size);
    const bool is_ticket = spend_ticket(tokens, hash);
    *pass = is_ticket ? sign_pass(tokens, date_in(PASS_DAYS).text) : (Secret){""};
    return is_ticket || is_pass(tokens, token, size) ? ROLE_EDIT : role_of(tokens, hash);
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
        tokens->tickets_issued = 0;
    return differs;
}
