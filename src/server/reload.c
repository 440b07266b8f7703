#include "server/reload.h"

#include <stdlib.h>

#include "base/log.h"
#include "server/session/access.h"

typedef struct Reload {
    uv_work_t work;
    Reloader *reloader;
    const ServerConfig *config;
    Tokens fresh;
    Error error;
} Reload;

static void read_files(uv_work_t *work)
{
    Reload *reload = CONTAINER_OF(work, Reload, work);
    tokens_load(&reload->fresh, reload->config, &reload->error);
}

static const char *describe(bool has_changed)
{
    return has_changed ? "has changed" : "is the same";
}

static void apply(Service *service, const Tokens *fresh)
{
    bool has_changed[ROLE_COUNT] = {false};
    for (Role role = ROLE_VIEW; role < ROLE_COUNT; role++) {
        has_changed[role] = tokens_replace(&service->tokens, fresh, role);
        log_write(LOG_INFO, "the %s token %s", role_names[role], describe(has_changed[role]));
    }
    const bool has_new_key = !signing_keys_match(&service->tokens.signing_key, &fresh->signing_key);
    service->tokens.signing_key = fresh->signing_key;
    log_write(LOG_INFO, "the signing key %s", describe(has_new_key));

    Connection *each;
    cds_list_for_each_entry (each, &service->connections->all, link) {
        Session *session = session_of(each);
        if ((session->credential == CREDENTIAL_ROLE_TOKEN && has_changed[session->role]) ||
            (session->credential == CREDENTIAL_PLAYER_TOKEN && has_new_key))
            access_withdraw(session);
    }
}

static void on_read(uv_work_t *work, int status)
{
    (void)status;
    Reload *reload = CONTAINER_OF(work, Reload, work);
    Reloader *reloader = reload->reloader;
    if (reload->error.code == ERROR_NONE)
        apply(reloader->service, &reload->fresh);
    else
        log_write(LOG_ERROR, "keeping the old tokens: %s", reload->error.message);
    free(reload);
    bool again = reloader->wanted > 1;
    reloader->wanted = 0;
    if (again)
        reload_tokens(reloader);
}

void reload_tokens(Reloader *reloader)
{
    /* One at a time, so that an older reading cannot end last. */
    if (reloader->wanted++ > 0)
        return;
    Reload *reload = calloc(1, sizeof *reload);
    if (!reload) {
        log_write(LOG_ERROR, "keeping the old tokens: out of memory");
        reloader->wanted = 0;
        return;
    }
    reload->reloader = reloader;
    reload->config = &reloader->service->config->server;
    uv_queue_work(reloader->loop, &reload->work, read_files, on_read);
}
