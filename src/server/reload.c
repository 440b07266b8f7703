#include "server/reload.h"

#include <stdlib.h>

#include "base/log.h"
#include "server/connection.h"

typedef struct Reload {
    uv_work_t work;
    char *const *files;
    Tokens fresh;
    Error error;
} Reload;

static void read_files(uv_work_t *work)
{
    Reload *reload = CONTAINER_OF(work, Reload, work);
    tokens_load(&reload->fresh, reload->files, &reload->error);
}

static void apply(Server *server, const Tokens *fresh)
{
    for (Role role = ROLE_VIEW; role < ROLE_COUNT; role++) {
        bool changed = tokens_replace(&server->tokens, fresh, role);
        log_write(LOG_INFO, "the %s token %s", role_names[role],
                  changed ? "has changed" : "is the same");
        Connection *each;
        cds_list_for_each_entry (each, &server->connections, link) {
            if (changed && each->has_token && each->role == role)
                connection_revoke(each);
        }
    }
}

static void on_read(uv_work_t *work, int status)
{
    (void)status;
    Server *server = work->loop->data;
    Reload *reload = CONTAINER_OF(work, Reload, work);
    if (reload->error.code == ERROR_NONE)
        apply(server, &reload->fresh);
    else
        log_write(LOG_ERROR, "keeping the old tokens: %s", reload->error.message);
    free(reload);
    bool again = server->reloads_wanted > 1;
    server->reloads_wanted = 0;
    if (again)
        reload_tokens(server);
}

void reload_tokens(Server *server)
{
    /* One at a time, so that an older reading cannot end last. */
    if (server->stopping || server->reloads_wanted++ > 0)
        return;
    Reload *reload = calloc(1, sizeof *reload);
    if (!reload) {
        log_write(LOG_ERROR, "keeping the old tokens: out of memory");
        server->reloads_wanted = 0;
        return;
    }
    reload->files = server->config->server.token_files;
    uv_queue_work(&server->loop, &reload->work, read_files, on_read);
}
