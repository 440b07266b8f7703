/* A player's token. If the input has a newline, it is a header and a payload on either side of
 * that, which are encoded and signed here, or nothing would get past the signature. */
#include <nettle/base64.h>

#include "fuzz/fuzz.h"
#include "server/session/jwt.h"

#define NOW ((int64_t)1700000000 * 1000000)

static void append_encoded(Buffer *out, const uint8_t *bytes, size_t size)
{
    struct base64_encode_ctx encoder;
    base64url_encode_init(&encoder);
    REQUIRE(buffer_reserve(out, BASE64_ENCODE_RAW_LENGTH(size) + 1));
    out->size += base64_encode_update(&encoder, (char *)out->data + out->size, size, bytes);
    out->size += base64_encode_final(&encoder, (char *)out->data + out->size);
    while (out->size > 0 && out->data[out->size - 1] == '=')
        out->size--;
}

static Buffer sign(SigningKey key, const uint8_t *data, size_t size, size_t header_size)
{
    Buffer token = {0};
    append_encoded(&token, data, header_size);
    buffer_append(&token, ".", 1);
    append_encoded(&token, data + header_size + 1, size - header_size - 1);
    uint8_t digest[SHA256_DIGEST_SIZE];
    hmac_sha256_update(&key.hmac, token.size, token.data);
    hmac_sha256_digest(&key.hmac, sizeof digest, digest);
    buffer_append(&token, ".", 1);
    append_encoded(&token, digest, sizeof digest);
    return token;
}

static void check_accepted(const SigningKey *key, const Claims *claims)
{
    REQUIRE(subject_is_plain_text(claims_subject(claims)) && claims->expires_at > NOW);
    REQUIRE(claims->role == ROLE_VIEW || (claims->role == ROLE_READ && !claims->bounds.has_box));
    REQUIRE(claims->bounds.max_rate >= 1 && claims->bounds.max_radius >= 0);

    Buffer token = {0};
    Claims again;
    jwt_write(key, claims, &token);
    if (jwt_read(key, (Bytes){token.data, token.size}, NOW, &again, &(Error){0}))
        REQUIRE(strcmp(again.subject, claims->subject) == 0 && again.role == claims->role);
    buffer_free(&token);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const SigningKey key = signing_key_of((Bytes){"key", 3});
    Claims claims;
    REQUIRE(!jwt_read(&key, (Bytes){data, size}, NOW, &claims, &(Error){0}));
    const uint8_t *newline = size > 0 ? memchr(data, '\n', size) : NULL;
    if (!newline)
        return 0;
    Buffer token = sign(key, data, size, (size_t)(newline - data));
    if (jwt_read(&key, (Bytes){token.data, token.size}, NOW, &claims, &(Error){0}))
        check_accepted(&key, &claims);
    buffer_free(&token);
    return 0;
}
