#include "server/web/site.h"

#include <sha1.h>
#include <sodium.h>
#include <strings.h>

#include "server/web/assets.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"

/* The page may use its own files and its own daemon, and no other page may frame it. */
#define SAFETY_HEADERS                                                                             \
    "Content-Security-Policy: default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; "          \
    "img-src 'self' data:; frame-ancestors 'none'\r\n"                                             \
    "X-Content-Type-Options: nosniff\r\n"                                                          \
    "Referrer-Policy: no-referrer\r\n"

static void respond(Buffer *out, const char *status, const char *more_headers, Asset body,
                    bool is_head)
{
    buffer_printf(out,
                  "HTTP/1.1 %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n"
                  "Cache-Control: no-cache\r\nConnection: close\r\n" SAFETY_HEADERS "%s\r\n",
                  status, body.type, body.size, more_headers);
    buffer_append(out, body.bytes, is_head ? 0 : body.size);
}

static Asset text_body(const char *text)
{
    return (Asset){PLAIN_TEXT, text, strlen(text)};
}

void site_refuse(FrameStatus status, Buffer *out)
{
    _Static_assert(MAX_HTTP_HEAD == 16 * KIB, "the message names the limit");
    if (status == FRAME_TOO_LARGE)
        respond(out, "431 Request Header Fields Too Large", "",
                text_body("The URL and the headers, with any cookies, must fit in 16 KiB.\n"),
                false);
    else
        respond(out, "400 Bad Request", "",
                text_body("This is not an HTTP request that terraind reads.\n"), false);
}

/* `list` is set apart by spaces or commas, and may be NULL. */
static bool is_listed(const char *list, const char *name)
{
    for (const char *item = list; item && *item; item += strspn(item, " \t,")) {
        size_t size = strcspn(item, " \t,");
        size_t compared = size - (size > 0 && item[size - 1] == '/');
        if ((size == 1 && *item == '*') ||
            (compared == strlen(name) && !strncasecmp(item, name, compared)))
            return true;
        item += size;
    }
    return false;
}

/* Any site can point a name of its own at this machine, so a name must be known. */
static bool host_is_ours(const ServerConfig *config, const char *header,
                         const struct sockaddr_storage *local)
{
    char with_port[2 * sizeof(Address)]; /* what is cut short here is too long to be an address */
    const char *colon = strrchr(header, ':');
    snprintf(with_port, sizeof with_port, colon && !strchr(colon, ']') ? "%s" : "%s:80", header);
    Address host;
    Address reached;
    Error unused;
    if (!text_address(with_port, &host, &unused) ||
        !text_address(endpoint_of(local).text, &reached, &unused))
        return false;
    const char *mapped = "::ffff:";
    const char *own =
        reached.host + (strncmp(reached.host, mapped, strlen(mapped)) ? 0 : strlen(mapped));
    return is_listed("localhost 127.0.0.1 ::1", host.host) || strcasecmp(host.host, own) == 0 ||
           strcasecmp(host.host, config->listen.host) == 0 ||
           is_listed(config->allowed_hosts, host.host) || is_listed(config->allowed_hosts, header);
}

static bool origin_is_ours(const ServerConfig *config, const char *origin, const char *host)
{
    const char *scheme_end = strstr(origin, "://");
    bool is_web = strncmp(origin, "http://", 7) == 0 || strncmp(origin, "https://", 8) == 0;
    return (is_web && host[0] && strcasecmp(scheme_end + 3, host) == 0) ||
           is_listed(config->allowed_origins, origin);
}

/* Browsers always send Host, and send Origin with every WebSocket; other programs need neither. */
static const char *reason_to_forbid(const ServerConfig *config, const HttpRequest *request,
                                    const struct sockaddr_storage *local)
{
    const char *host = request->headers[HEADER_HOST];
    const char *origin = request->headers[HEADER_ORIGIN];
    if (host[0] && !host_is_ours(config, host, local))
        return "This Host is not allowed. List it in allowed_hosts, under [server].\n";
    if (origin[0] && !origin_is_ours(config, origin, host))
        return "This Origin is not allowed. List it in allowed_origins, under [server].\n";
    return NULL;
}

static bool upgrade(const HttpRequest *request, Buffer *out)
{
    static const char guid[] = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
    const char *key = request->headers[HEADER_WEBSOCKET_KEY];
    if (!request->is_get || !request->wants_upgrade || !key[0] ||
        strcasecmp(request->headers[HEADER_UPGRADE], "websocket") != 0 ||
        strcmp(request->headers[HEADER_WEBSOCKET_VERSION], "13") != 0) {
        respond(out, "426 Upgrade Required", "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n",
                text_body("/rpc takes a WebSocket.\n"), request->is_head);
        return false;
    }
    SHA1_CTX hashing;
    uint8_t hash[SHA1_DIGEST_LENGTH];
    char accept[sodium_base64_ENCODED_LEN(SHA1_DIGEST_LENGTH, sodium_base64_VARIANT_ORIGINAL)];
    SHA1Init(&hashing);
    SHA1Update(&hashing, (const uint8_t *)key, strlen(key));
    SHA1Update(&hashing, (const uint8_t *)guid, strlen(guid));
    SHA1Final(hash, &hashing);
    sodium_bin2base64(accept, sizeof accept, hash, sizeof hash, sodium_base64_VARIANT_ORIGINAL);
    buffer_printf(
        out,
        "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        "Sec-WebSocket-Accept: %s\r\n\r\n",
        accept);
    return true;
}

static void respond_with_metrics(const Server *server, const HttpRequest *request, Buffer *out)
{
    static const char scheme[] = "Bearer ";
    const char *header = request->headers[HEADER_AUTHORIZATION];
    Role role = server->anonymous;
    if (strncasecmp(header, scheme, strlen(scheme)) == 0)
        role = tokens_role(&server->tokens, header + strlen(scheme));
    if (role < ROLE_READ) {
        respond(out, "401 Unauthorized", "WWW-Authenticate: Bearer\r\n",
                text_body("Give the read token as a bearer token.\n"), request->is_head);
        return;
    }
    Buffer text = {0};
    metrics_write(server, &text);
    Asset body = {"text/plain; version=0.0.4; charset=utf-8", (const char *)text.data, text.size};
    respond(out, "200 OK", "", body, request->is_head);
    out->failed |= text.failed;
    buffer_free(&text);
}

bool site_respond(const Server *server, const HttpRequest *request,
                  const struct sockaddr_storage *local, Buffer *out)
{
    const char *forbidden = reason_to_forbid(&server->config->server, request, local);
    bool is_head = request->is_head;
    const char *problem = server_problem(server);
    Asset asset = asset_find(request->path);
    if (forbidden)
        respond(out, "403 Forbidden", "", text_body(forbidden), is_head);
    else if (!request->is_get && !is_head)
        respond(out, "405 Method Not Allowed", "Allow: GET, HEAD\r\n", text_body("Use GET.\n"),
                false);
    else if (strcmp(request->path, "/rpc") == 0)
        return upgrade(request, out);
    else if (strcmp(request->path, "/healthz") == 0)
        respond(out, problem ? "503 Service Unavailable" : "200 OK", "",
                text_body(problem ? problem : "ok\n"), is_head);
    else if (strcmp(request->path, "/metrics") == 0)
        respond_with_metrics(server, request, out);
    else if (asset.bytes)
        respond(out, "200 OK", "", asset, is_head);
    else if (strcmp(request->path, "/") == 0)
        respond(out, "404 Not Found", "",
                text_body("This terraind was built without its viewer.\n"), is_head);
    else
        respond(out, "404 Not Found", "", text_body("Not found.\n"), is_head);
    return false;
}
