#include "server/net/response.h"

#include <nettle/base64.h>
#include <nettle/sha1.h>
#include <strings.h>

#include "base/util.h"

/* A page may use its own files and its own daemon, and no other page may frame it. */
#define SAFETY_HEADERS                                                                             \
    "Content-Security-Policy: default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; "          \
    "img-src 'self' data:; frame-ancestors 'none'\r\n"                                             \
    "X-Content-Type-Options: nosniff\r\n"                                                          \
    "Referrer-Policy: no-referrer\r\n"

HttpBody http_text(const char *text)
{
    return (HttpBody){"text/plain; charset=utf-8", text, strlen(text)};
}

static void respond(Buffer *out, const char *status, const char *more_headers, HttpBody body,
                    bool is_head)
{
    buffer_printf(out,
                  "HTTP/1.1 %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n"
                  "Cache-Control: no-cache\r\nConnection: close\r\n" SAFETY_HEADERS "%s\r\n",
                  status, body.type, body.size, more_headers);
    buffer_append(out, body.bytes, is_head ? 0 : body.size);
}

void http_respond(Buffer *out, const HttpRequest *request, const char *status,
                  const char *more_headers, HttpBody body)
{
    respond(out, status, more_headers, body, request->is_head);
}

void http_refuse(Buffer *out, FrameStatus status)
{
    _Static_assert(MAX_HTTP_HEAD == 16 * KIB, "the message names the limit");
    if (status == FRAME_TOO_LARGE) {
        respond(out, "431 Request Header Fields Too Large", "",
                http_text("The URL and the headers, with any cookies, must fit in 16 KiB.\n"),
                false);
    } else {
        respond(out, "400 Bad Request", "",
                http_text("This is not an HTTP request that terraind reads.\n"), false);
    }
}

bool http_accept_websocket(Buffer *out, const HttpRequest *request)
{
    static const char guid[] = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
    const char *key = request->headers[HEADER_WEBSOCKET_KEY];
    if (!request->is_get || !request->wants_upgrade || !key[0] ||
        strcasecmp(request->headers[HEADER_UPGRADE], "websocket") != 0 ||
        strcmp(request->headers[HEADER_WEBSOCKET_VERSION], "13") != 0) {
        http_respond(out, request, "426 Upgrade Required",
                     "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n",
                     http_text("/rpc takes a WebSocket.\n"));
        return false;
    }
    struct sha1_ctx hashing;
    uint8_t hash[SHA1_DIGEST_SIZE];
    char accept[BASE64_ENCODE_RAW_LENGTH(SHA1_DIGEST_SIZE) + 1] = "";
    sha1_init(&hashing);
    sha1_update(&hashing, strlen(key), (const uint8_t *)key);
    sha1_update(&hashing, strlen(guid), (const uint8_t *)guid);
    sha1_digest(&hashing, sizeof hash, hash);
    base64_encode_raw(accept, sizeof hash, hash);
    buffer_printf(
        out,
        "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        "Sec-WebSocket-Accept: %s\r\n\r\n",
        accept);
    return true;
}
