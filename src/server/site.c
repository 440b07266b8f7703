#include "server/site.h"

#include <strings.h>

#include "base/endpoint.h"
#include "server/assets.h"
#include "server/net/response.h"
#include "server/session/access.h"
#include "server/session/metrics.h"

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

static void respond_with_metrics(const Session *session, const HttpRequest *request, Buffer *out)
{
    static const char scheme[] = "Bearer ";
    const char *header = request->headers[HEADER_AUTHORIZATION];
    const Service *service = session->service;
    Role role = access_anonymous_role(session);
    const bool has_token = strncasecmp(header, scheme, strlen(scheme)) == 0;
    if (has_token)
        role = tokens_role(&service->tokens, header + strlen(scheme));
    if (role < ROLE_READ) {
        http_respond(out, request, "401 Unauthorized", "WWW-Authenticate: Bearer\r\n",
                     http_text("Give the read token as a bearer token.\n"));
        return;
    }
    Buffer text = {0};
    Metrics metrics;
    metrics_take(session, has_token, &metrics);
    metrics_write(service, &metrics, &text);
    HttpBody body = {"text/plain; version=0.0.4; charset=utf-8", (const char *)text.data,
                     text.size};
    http_respond(out, request, "200 OK", "", body);
    out->failed |= text.failed;
    buffer_free(&text);
}

/* Why the daemon cannot do all of its job, or NULL. */
static const char *find_problem(const Service *service)
{
    if (service->connections->is_stopping)
        return "It is stopping.\n";
    return world_problem(service->world);
}

static void respond_with_health(const Service *service, const HttpRequest *request, Buffer *out)
{
    const char *problem = find_problem(service);
    http_respond(out, request, problem ? "503 Service Unavailable" : "200 OK", "",
                 http_text(problem ? problem : "ok\n"));
}

static void respond_with_file(const HttpRequest *request, Buffer *out)
{
    const HttpBody file = asset_find(request->path);
    const bool is_viewer = strcmp(request->path, "/") == 0;
    const char *why_not =
        is_viewer ? "This terraind was built without its viewer.\n" : "Not found.\n";
    if (file.bytes)
        http_respond(out, request, "200 OK", "", file);
    else
        http_respond(out, request, "404 Not Found", "", http_text(why_not));
}

bool site_respond(const Session *session, const HttpRequest *request, Buffer *out)
{
    const Service *service = session->service;
    const struct sockaddr_storage local = socket_local(&session->connection.socket);
    const char *forbidden = reason_to_forbid(&service->config->server, request, &local);
    if (forbidden)
        http_respond(out, request, "403 Forbidden", "", http_text(forbidden));
    else if (!request->is_get && !request->is_head)
        http_respond(out, request, "405 Method Not Allowed", "Allow: GET, HEAD\r\n",
                     http_text("Use GET.\n"));
    else if (strcmp(request->path, "/rpc") == 0)
        return http_accept_websocket(out, request);
    else if (strcmp(request->path, "/healthz") == 0)
        respond_with_health(service, request, out);
    else if (strcmp(request->path, "/metrics") == 0)
        respond_with_metrics(session, request, out);
    else
        respond_with_file(request, out);
    return false;
}
