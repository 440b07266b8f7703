/* The head of an HTTP request. The only file that knows the parser. */
#pragma once

#include <stdbool.h>

#include "wire/frame.h"

enum {
    MAX_HTTP_HEAD = 16 * 1024
};

typedef enum HttpHeader {
    HEADER_HOST,
    HEADER_ORIGIN,
    HEADER_AUTHORIZATION,
    HEADER_UPGRADE,
    HEADER_WEBSOCKET_KEY,
    HEADER_WEBSOCKET_VERSION,
    HEADER_COUNT
} HttpHeader;

/* Its strings point into its own `text`, so it must not be copied. */
typedef struct HttpRequest {
    bool is_get, is_head, wants_upgrade;
    bool is_forwarded;                 /* it has a header that proxies add */
    const char *path;                  /* without the query */
    const char *headers[HEADER_COUNT]; /* empty if missing */
    char text[MAX_HTTP_HEAD];
} HttpRequest;

/* Reads the start of a stream. FRAME_WHOLE sets `length`. If one of the headers above is repeated,
 * that is FRAME_FOREIGN. The authority of a target such as http://localhost/ replaces Host. */
FrameStatus http_read(const uint8_t *data, size_t size, HttpRequest *request, size_t *length);
