#include "server/web/http.h"

#include <http_parser.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"

/* The parser is given all the bytes at once, so each piece comes in one callback. */
typedef struct Reading {
    HttpRequest *request;
    int header;
    unsigned seen;
    bool complete;
} Reading;

static int on_url(http_parser *parser, const char *url, size_t size)
{
    HttpRequest *request = ((Reading *)parser->data)->request;
    const char *query = memchr(url, '?', size);
    size = query ? (size_t)(query - url) : size;
    if (size < sizeof request->path)
        memcpy(request->path, url, size);
    return 0;
}

static int on_field(http_parser *parser, const char *name, size_t size)
{
    static const char *const names[HEADER_COUNT + 1] = {
        "host", "origin", "authorization", "upgrade", "sec-websocket-key", "sec-websocket-version"};
    ((Reading *)parser->data)->header = text_find(names, name, size);
    return 0;
}

static int on_value(http_parser *parser, const char *value, size_t size)
{
    Reading *reading = parser->data;
    if (reading->header < 0)
        return 0;
    if (reading->seen >> reading->header & 1 || size >= sizeof reading->request->headers[0])
        return -1;
    while (size > 0 && value[size - 1] == ' ')
        size--;
    reading->seen |= 1U << reading->header;
    memcpy(reading->request->headers[reading->header], value, size);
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
    return no_body_and_stop;
}

FrameStatus http_read(const uint8_t *data, size_t size, HttpRequest *request, size_t *length)
{
    static const http_parser_settings settings = {.on_url = on_url,
                                                  .on_header_field = on_field,
                                                  .on_header_value = on_value,
                                                  .on_headers_complete = on_head};
    *request = (HttpRequest){0};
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
