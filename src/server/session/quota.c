#include "server/session/quota.h"

static size_t budget_of(const Service *service)
{
    return service->config->server.client_bytes / 2;
}

bool quota_admit(const Session *session, Error *error)
{
    const Service *service = session->service;
    const size_t budget = budget_of(service);
    /* The last quarter is kept for those who have asked for little. */
    const bool is_modest = session->work_bytes <= budget / 2 / service->connections->count;
    return service->work_bytes < (is_modest ? budget : budget / 4 * 3) ||
           FAIL(error, ERROR_BUSY,
                "the daemon has all the work that client_memory allows; try again shortly");
}

void quota_charge(Session *session, size_t before, size_t after)
{
    session->work_bytes += after - before;
    session->service->work_bytes += after - before;
}

bool quota_has_plenty(const Service *service)
{
    return service->work_bytes < budget_of(service) / 8;
}

bool quota_is_spent(const Service *service)
{
    return service->work_bytes >= budget_of(service);
}
