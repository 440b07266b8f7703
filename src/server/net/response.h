/* Writes HTTP responses. Each but a WebSocket's handshake ends its connection. Pure functions. */
#pragma once

#include "base/buffer.h"
#include "server/net/http.h"

typedef struct HttpBody {
    const char *type;
    const char *bytes;
    size_t size;
} HttpBody;

HttpBody http_text(const char *text);

/* `status` is as in "200 OK", and each of `more_headers` ends with CRLF. */
void http_respond(Buffer *out, const HttpRequest *request, const char *status,
                  const char *more_headers, HttpBody body);

/* For bytes that http_read() did not take. */
void http_refuse(Buffer *out, FrameStatus status);

/* Accepts a request for a WebSocket, or else refuses it and returns false. */
bool http_accept_websocket(Buffer *out, const HttpRequest *request);
