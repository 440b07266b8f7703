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

typedef struct HttpRequest {
    bool is_get, is_head, wants_upgrade;
    char path[256];                   /* without the query; empty if it is too long */
    char headers[HEADER_COUNT][1040]; /* empty if missing */
} HttpRequest;

/* Reads the start of a stream. FRAME_WHOLE sets `length`. A repeated or overlong header of those
 * above is FRAME_FOREIGN. */
FrameStatus http_read(const uint8_t *data, size_t size, HttpRequest *request, size_t *length);
