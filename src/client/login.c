#include "client/login.h"

#include <stdlib.h>

#include "base/util.h"
#include "client/replies.gen.h"

#define SOONEST_RENEWAL (250 * MILLISECOND)
#define LONGEST_ASK_BACKOFF (30 * SECOND)
#define LONGEST_LIFE_SECONDS 1e9

enum {
    /* One fresh token may fail by chance, as when a fleet is changing its key. */
    MOST_REFUSALS = 3
};

bool login_init(Login *login, Requests *requests, const Method *hello, const char *token)
{
    *login =
        (Login){requests, hello, .token = token ? text_format("%s", token) : NULL, .ask_at = NEVER};
    return login->token || !token;
}

void login_free(Login *login)
{
    free(login->token);
    free(login->newer);
}

void login_present(Login *login)
{
    const char *token = login->newer ? login->newer : login->token;
    Buffer *out = request_begin(login->requests, login->hello, TO_LIBRARY);
    wire_pack_hello_args(out, &(WireHelloArgs){text_or_none(token), token != NULL});
    login->request = request_send(login->requests);
}

void login_set_token(Login *login, const char *token)
{
    Link *link = login->requests->link;
    free(login->newer);
    login->newer = text_format("%s", token);
    login->request = 0;
    if (!login->newer) {
        link_fail(link, "out of memory");
    } else if (link->state == LINK_UP) {
        login_present(login);
    } else if (login_is_refused(login) && !link_has_failed(link)) {
        login->refusal.code = TERRAIN_OK;
        login->ask_at = NEVER;
        link->due = login->connect_at;
    }
}

void login_check(Login *login)
{
    if (!login->is_player || login->request || clock_now() < login->check_at)
        return;
    login->check_at = clock_now() + SECOND;
    login_present(login);
}

static void replace_token(Login *login, char *token)
{
    free(login->token);
    login->token = token;
}

static void plan_renewal(Login *login, double seconds_left)
{
    const double wait = CLAMP(seconds_left, 0, LONGEST_LIFE_SECONDS) * 2 / 3 * SECOND;
    login->ask_at = login->is_player ? clock_now() + MAX((int64_t)wait, SOONEST_RENEWAL) : NEVER;
    login->ask_backoff = 0;
}

bool login_note_success(Login *login, Reply *hello, const Value *body)
{
    const bool is_newest = hello->request == login->request;
    const bool is_newer = is_newest && login->newer;
    const bool is_check = login->requests->link->state == LINK_UP && is_newest && !is_newer;
    if (is_newest)
        login->request = 0;
    if (is_check)
        return false;
    if (is_newer) {
        replace_token(login, login->newer);
        login->newer = NULL;
    }
    WireInfo info;
    wire_decode_info(hello, body, &info);
    /* A ticket works only once, so the daemon gives a token to reconnect with. */
    if (info.has_token)
        replace_token(login, text_format("%.*s", (int)info.token.size, info.token.bytes));
    login->is_player = info.has_player;
    login->max_rate = info.has_player && info.player.has_max_rate ? info.player.max_rate : 0;
    login->refusals = 0;
    plan_renewal(login, info.has_player ? info.player.expires_in : 0);
    return is_newer;
}

bool login_note_failure(Login *login, uint32_t request)
{
    if (request != login->request)
        return false;
    const bool was_check = !login->newer;
    free(login->newer);
    login->newer = NULL;
    login->request = 0;
    return was_check;
}

bool login_note_refusal(Login *login, uint32_t request, const TerrainError *error)
{
    if (login->newer && request != login->request)
        return true;
    login->refusal = *error;
    login->ask_at = clock_now() + login->refusals * SECOND;
    login->ask_backoff = 0;
    return login->wanted && ++login->refusals < MOST_REFUSALS;
}

void login_ask(Login *login, TerrainClient *client)
{
    login->ask_backoff = CLAMP(2 * login->ask_backoff, SECOND, LONGEST_ASK_BACKOFF);
    login->ask_at = clock_now() + login->ask_backoff;
    login->wanted(client, login->context);
}

int64_t login_time_to_send(const Login *login, size_t size)
{
    return login->max_rate >= 1 ? (int64_t)((double)size / login->max_rate * SECOND) : 0;
}
