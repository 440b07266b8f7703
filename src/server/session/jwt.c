#include "server/session/jwt.h"

#include <cjson/cJSON.h>
#include <nettle/base64.h>
#include <nettle/memops.h>
#include <stdio.h>
#include <stdlib.h>
#include <unictype.h>
#include <unistr.h>

#define GRANTED_AFTER "terraind_after"
#define MICROSECONDS 1e6
#define LATEST_SECONDS 9e12 /* keeps microseconds within 63 bits */

enum {
    SIGNATURE_SIZE = 43 /* of a SHA-256 digest in base64url */
};

#define REFUSE(error, ...) FAIL(error, ERROR_UNAUTHORIZED, __VA_ARGS__)

SigningKey signing_key_of(Bytes secret)
{
    SigningKey key;
    hmac_sha256_set_key(&key.hmac, secret.size, secret.data);
    return key;
}

/* Tokens leave out the padding. Returns the size without it. */
static size_t encode(char *text, Bytes bytes)
{
    struct base64_encode_ctx encoder;
    base64url_encode_init(&encoder);
    size_t size = base64_encode_update(&encoder, text, bytes.size, bytes.data);
    size += base64_encode_final(&encoder, text + size);
    while (size > 0 && text[size - 1] == '=')
        size--;
    return size;
}

typedef struct Signature {
    char text[BASE64_ENCODE_RAW_LENGTH(SHA256_DIGEST_SIZE)];
} Signature;

static Signature sign(const SigningKey *key, Bytes message)
{
    struct hmac_sha256_ctx hmac = key->hmac;
    uint8_t digest[SHA256_DIGEST_SIZE];
    hmac_sha256_update(&hmac, message.size, message.data);
    hmac_sha256_digest(&hmac, sizeof digest, digest);
    Signature signature;
    encode(signature.text, (Bytes){digest, sizeof digest});
    return signature;
}

bool signing_keys_match(const SigningKey *a, const SigningKey *b)
{
    const Bytes nothing = {"", 0};
    return memeql_sec(sign(a, nothing).text, sign(b, nothing).text, SIGNATURE_SIZE);
}

/* Reading. */

typedef struct Parts {
    Bytes header, payload, signature;
} Parts;

static bool split(Bytes token, Parts *parts)
{
    const char *start = token.data;
    const char *first = token.size > 0 ? memchr(start, '.', token.size) : NULL;
    const char *last = first ? memrchr(start, '.', token.size) : NULL;
    if (first == last || memchr(first + 1, '.', (size_t)(last - first - 1)))
        return false;
    *parts = (Parts){{start, (size_t)(first - start)},
                     {first + 1, (size_t)(last - first - 1)},
                     {last + 1, (size_t)(start + token.size - last - 1)}};
    return true;
}

bool jwt_has_shape(Bytes token)
{
    return split(token, &(Parts){0});
}

/* Returns the JSON object in a part, which the caller deletes; or NULL. */
static cJSON *parse_part(Bytes part)
{
    char *json = malloc(BASE64_DECODE_LENGTH(part.size) + 1);
    struct base64_decode_ctx decoder;
    base64url_decode_init(&decoder);
    size_t size = 0;
    cJSON *object = NULL;
    if (json && base64_decode_update(&decoder, &size, (uint8_t *)json, part.size, part.data)) {
        json[size] = '\0';
        /* cJSON ends a string at a NUL, which would make two players' names the same. So each
         * escaped one becomes a character that no subject may hold. */
        for (char *at = json; (at = strchr(at, '\\')) && at[1]; at += 2) {
            if (strncmp(at, "\\u0000", 6) == 0)
                at[5] = '1';
        }
        object = strlen(json) == size ? cJSON_ParseWithOpts(json, NULL, true) : NULL;
    }
    free(json);
    if (cJSON_IsObject(object))
        return object;
    cJSON_Delete(object);
    return NULL;
}

/* A claim that is null counts as missing. */
static const cJSON *find(const cJSON *object, const char *name)
{
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(object, name);
    return cJSON_IsNull(item) ? NULL : item;
}

static bool is_text(const cJSON *item, const char *text)
{
    return cJSON_IsString(item) && strcmp(item->valuestring, text) == 0;
}

static bool check_header(const cJSON *header, Error *error)
{
    if (!is_text(find(header, "alg"), "HS256"))
        return REFUSE(error, "the token's alg must be HS256");
    return !find(header, "crit") || REFUSE(error, "the token's header must have no crit");
}

/* Leaves the number as it is if the claim is missing. */
static bool read_number(const cJSON *payload, const char *name, double least, double *number,
                        Error *error)
{
    const cJSON *item = find(payload, name);
    if (item && !(cJSON_IsNumber(item) && item->valuedouble >= least))
        return REFUSE(error, "the token's %s must be a number, of at least %g", name, least);
    *number = item ? item->valuedouble : *number;
    return true;
}

static bool read_time(const cJSON *payload, const char *name, bool is_required, int64_t *time,
                      Error *error)
{
    double seconds = 0;
    if (is_required && !find(payload, name))
        return REFUSE(error, "the token has no %s", name);
    if (!read_number(payload, name, 0, &seconds, error))
        return false;
    *time = llround(MIN(seconds, LATEST_SECONDS) * MICROSECONDS);
    return true;
}

bool subject_is_plain_text(Bytes subject)
{
    const uint8_t *text = subject.data;
    if (!subject_is_valid(subject) || u8_check(text, subject.size))
        return false;
    for (size_t at = 0; at < subject.size;) {
        ucs4_t character;
        at += (size_t)u8_mbtouc(&character, text + at, subject.size - at);
        if (uc_is_cntrl(character))
            return false;
    }
    return true;
}

static bool read_subject(const cJSON *payload, Claims *claims, Error *error)
{
    const char *subject = cJSON_GetStringValue(find(payload, "sub"));
    if (!subject || !subject_is_plain_text((Bytes){subject, strlen(subject)}))
        return REFUSE(error, "the token's sub must be " SUBJECT_RULE);
    memcpy(claims->subject, subject, strlen(subject) + 1);
    return true;
}

static bool read_role(const cJSON *payload, Role *role, Error *error)
{
    const cJSON *item = find(payload, "role");
    *role = is_text(item, role_names[ROLE_READ]) ? ROLE_READ : ROLE_VIEW;
    return !item || is_text(item, role_names[*role]) ||
           REFUSE(error, "the token's role must be view or read");
}

static bool read_box(const cJSON *payload, Bounds *bounds, Error *error)
{
    const cJSON *list = find(payload, "box");
    bounds->has_box = list != NULL;
    bool is_valid = cJSON_IsArray(list) && cJSON_GetArraySize(list) == 6;
    for (int i = 0; i < 6 && is_valid; i++) {
        const cJSON *item = cJSON_GetArrayItem(list, i);
        is_valid = cJSON_IsNumber(item);
        (i < 3 ? &bounds->box.min : &bounds->box.max)->at[i % 3] = item->valuedouble;
    }
    return !list || is_valid ||
           REFUSE(error, "the token's box must be six numbers: x0, y0, z0, x1, y1 and z1");
}

bool claims_agree(const Claims *claims, ErrorCode code, Error *error)
{
    const Bounds *bounds = &claims->bounds;
    if (bounds->has_box && claims->role != ROLE_VIEW)
        return FAIL(error, code,
                    "a token with a box needs the view role, since rays reach anywhere");
    for (int axis = 0; bounds->has_box && axis < 3; axis++) {
        if (bounds->box.min.at[axis] > bounds->box.max.at[axis])
            return FAIL(error, code, "a token's box must give its low corner first");
    }
    return true;
}

static bool read_claims(const cJSON *payload, int64_t now, Claims *claims, Error *error)
{
    *claims = (Claims){.bounds = DEFAULT_BOUNDS};
    Bounds *bounds = &claims->bounds;
    int64_t not_before;
    if (!read_subject(payload, claims, error) ||
        !read_time(payload, "iat", true, &claims->issued_at, error) ||
        !read_time(payload, "exp", true, &claims->expires_at, error) ||
        !read_time(payload, "nbf", false, &not_before, error) ||
        !read_time(payload, GRANTED_AFTER, false, &claims->granted_after, error) ||
        !read_role(payload, &claims->role, error) || !read_box(payload, bounds, error) ||
        !read_number(payload, "max_radius", 0, &bounds->max_radius, error) ||
        !read_number(payload, "max_near", 0, &bounds->max_near, error) ||
        !read_number(payload, "max_views", 0, &bounds->max_views, error) ||
        !read_number(payload, "max_rate", 1, &bounds->max_rate, error) ||
        !claims_agree(claims, ERROR_UNAUTHORIZED, error))
        return false;
    if (MAX(claims->issued_at, not_before) > now + CLOCK_SKEW) {
        return REFUSE(error,
                      "the token's %s is over 30 s ahead of the daemon's clock; it must be in "
                      "seconds since 1970",
                      claims->issued_at > not_before ? "iat" : "nbf");
    }
    return now < claims->expires_at || REFUSE(error, "the token has expired");
}

bool jwt_read(const SigningKey *key, Bytes token, int64_t now, Claims *claims, Error *error)
{
    Parts parts;
    if (!split(token, &parts) || parts.signature.size != SIGNATURE_SIZE ||
        !memeql_sec(sign(key, (Bytes){token.data, token.size - SIGNATURE_SIZE - 1}).text,
                    parts.signature.data, SIGNATURE_SIZE))
        return REFUSE(error, "the token is not signed with HS256 and this world's signing key");
    cJSON *header = parse_part(parts.header);
    cJSON *payload = parse_part(parts.payload);
    const bool is_good =
        ((header && payload) || REFUSE(error, "the token's parts must be JSON objects")) &&
        check_header(header, error) && read_claims(payload, now, claims, error);
    cJSON_Delete(header);
    cJSON_Delete(payload);
    return is_good;
}

/* Writing. */

static bool add_bound(cJSON *payload, const char *name, double bound)
{
    return isinf(bound) || cJSON_AddNumberToObject(payload, name, bound);
}

/* Some libraries read only whole seconds. */
static bool add_time(cJSON *payload, const char *name, int64_t time,
                     double (*round_to_second)(double))
{
    return cJSON_AddNumberToObject(payload, name, round_to_second((double)time / MICROSECONDS));
}

/* cJSON would round the number, and a cutoff must come back exactly. */
static bool add_cutoff(cJSON *payload, int64_t cutoff)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.6f", (double)cutoff / MICROSECONDS);
    return cutoff == 0 || cJSON_AddRawToObject(payload, GRANTED_AFTER, digits);
}

static bool add_box(cJSON *payload, Box box)
{
    const double corners[] = {box.min.x, box.min.y, box.min.z, box.max.x, box.max.y, box.max.z};
    cJSON *list = cJSON_CreateDoubleArray(corners, COUNT_OF(corners));
    return cJSON_AddItemToObjectCS(payload, "box", list);
}

/* The caller frees the text. Returns NULL when out of memory. */
static char *print_claims(const Claims *claims)
{
    const Bounds *bounds = &claims->bounds;
    cJSON *payload = cJSON_CreateObject();
    const bool is_whole = cJSON_AddStringToObject(payload, "sub", claims->subject) &&
                          add_time(payload, "iat", claims->issued_at, floor) &&
                          add_time(payload, "exp", claims->expires_at, ceil) &&
                          add_cutoff(payload, claims->granted_after) &&
                          cJSON_AddStringToObject(payload, "role", role_names[claims->role]) &&
                          (!bounds->has_box || add_box(payload, bounds->box)) &&
                          add_bound(payload, "max_radius", bounds->max_radius) &&
                          add_bound(payload, "max_near", bounds->max_near) &&
                          add_bound(payload, "max_views", bounds->max_views) &&
                          add_bound(payload, "max_rate", bounds->max_rate);
    char *json = is_whole ? cJSON_PrintUnformatted(payload) : NULL;
    cJSON_Delete(payload);
    return json;
}

static void append_part(Buffer *out, const char *json)
{
    if (buffer_reserve(out, BASE64_ENCODE_RAW_LENGTH(strlen(json))))
        out->size += encode((char *)out->data + out->size, (Bytes){json, strlen(json)});
}

void jwt_write(const SigningKey *key, const Claims *claims, Buffer *out)
{
    char *payload = print_claims(claims);
    const size_t start = out->size;
    out->failed |= !payload;
    append_part(out, "{\"alg\":\"HS256\",\"typ\":\"JWT\"}");
    buffer_append(out, ".", 1);
    append_part(out, payload ? payload : "");
    cJSON_free(payload);
    if (out->failed)
        return;
    const Signature signature = sign(key, (Bytes){out->data + start, out->size - start});
    buffer_append(out, ".", 1);
    buffer_append(out, signature.text, SIGNATURE_SIZE);
}
