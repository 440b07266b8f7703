#include "server/net/http.h"

#include <http_parser.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/util.h"

/* The parser is given all the bytes at once, so each piece comes in one callback. */
typedef struct Reading {
    HttpRequest *request;
    size_t text_size;
    const char *target;
    size_t target_size;
    int header;
    unsigned seen;
    bool complete;
} Reading;

/* The pieces always fit, since the names and spaces that are left out outnumber their NULs. */
static const char *keep(Reading *reading, const char *piece, size_t size)
{
    char *copy = reading->request->text + reading->text_size;
    memcpy(copy, piece, size);
    copy[size] = '\0';
    reading->text_size += size + 1;
    return copy;
}

static int on_url(http_parser *parser, const char *url, size_t size)
{
    Reading *reading = parser->data;
    reading->target = url;
    reading->target_size = size;
    return 0;
}

static bool has_part(const struct http_parser_url *url, enum http_parser_url_fields part)
{
    return url->field_set >> part & 1;
}

static bool read_target(Reading *reading)
{
    static const char *const schemes[] = {"http", "https", "ws", "wss", NULL};
    const char *target = reading->target;
    struct http_parser_url url = {0};
    if (http_parser_parse_url(target, reading->target_size, false, &url) != 0)
        return false;
    if (has_part(&url, UF_PATH)) {
        reading->request->path =
            keep(reading, target + url.field_data[UF_PATH].off, url.field_data[UF_PATH].len);
    }
    if (!has_part(&url, UF_SCHEMA))
        return true;

    /* A user's name before the host serves only to disguise it. */
    const size_t scheme_size = url.field_data[UF_SCHEMA].len;
    if (text_find(schemes, target, scheme_size) < 0 || has_part(&url, UF_USERINFO))
        return false;
    const char *authority = target + scheme_size + strlen("://");
    size_t size = 0;
    while (authority + size < target + reading->target_size && !strchr("/?#", authority[size]))
        size++;
    reading->request->headers[HEADER_HOST] = keep(reading, authority, size);
    return true;
}

static bool is_added_by_proxies(const char *name, size_t size)
{
    static const char *const names[] = {"forwarded",        "via", "x-real-ip", "true-client-ip",
                                        "cf-connecting-ip", NULL};
    static const char prefix[] = "x-forwarded-";
    return text_find(names, name, size) >= 0 ||
           (size >= strlen(prefix) && strncasecmp(name, prefix, strlen(prefix)) == 0);
}

static int on_field(http_parser *parser, const char *name, size_t size)
{
    static const char *const names[HEADER_COUNT + 1] = {
        "host", "origin", "authorization", "upgrade", "sec-websocket-key", "sec-websocket-version"};
    Reading *reading = parser->data;
    reading->header = text_find(names, name, size);
    reading->request->is_forwarded |= is_added_by_proxies(name, size);
    return 0;
}

static int on_value(http_parser *parser, const char *value, size_t size)
{
    Reading *reading = parser->data;
    if (reading->header < 0)
        return 0;
    if (reading->seen >> reading->header & 1)
        return -1;
    while (size > 0 && (value[size - 1] == ' ' || value[size - 1] == '\t'))
        size--;
    reading->seen |= 1U << reading->header;
    reading->request->headers[reading->header] = keep(reading, value, size);
    return 0;
}

static int on_head(http_parser *parser)
{
    const int no_body_and_stop = 2;
    Reading *reading = parser->data;
    reading->request->is_get = parser->method == HTTP_GET;
    reading->request->is_head = parser->method == HTTP_HEAD;
    reading->request->wants_upgrade = parser->upgrade;
    reading->complete = true;
    return parser->method == HTTP_CONNECT || read_target(reading) ? no_body_and_stop : -1;
}

FrameStatus http_read(const uint8_t *data, size_t size, HttpRequest *request, size_t *length)
{
    static const http_parser_settings settings = {.on_url = on_url,
                                                  .on_header_field = on_field,
                                                  .on_header_value = on_value,
                                                  .on_headers_complete = on_head};
    request->path = "/";
    request->is_forwarded = false;
    for (int header = 0; header < HEADER_COUNT; header++)
        request->headers[header] = "";
    Reading reading = {.request = request};
    http_parser parser = {.data = &reading};
    http_parser_init(&parser, HTTP_REQUEST);
    *length = http_parser_execute(&parser, &settings, (const char *)data, MIN(size, MAX_HTTP_HEAD));
    if (parser.http_errno != HPE_OK)
        return FRAME_FOREIGN;
    if (reading.complete)
        return FRAME_WHOLE;
    return size >= MAX_HTTP_HEAD ? FRAME_TOO_LARGE : FRAME_PARTIAL;
}
