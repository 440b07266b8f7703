#include "engine/store/postgres/link.h"

#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

/* The timeout grows with a statement's size, since the server is silent while it reads one. */
#define TIMEOUT_PER_BYTE (SECOND / (int64_t)MIB)

static const char *option_of(const PQconninfoOption *options, const char *keyword)
{
    for (; options && options->keyword; options++) {
        if (strcmp(options->keyword, keyword) == 0 && options->val)
            return options->val;
    }
    return "";
}

bool store_check_postgres(const char *address, Error *error)
{
    /* libpq's own messages would quote the string, so they are not passed on. In a URI, an
     * unescaped password is parsed as a host, a port or a database, which later messages would
     * name. */
    PQconninfoOption *options = PQconninfoParse(address, NULL);
    const char *port = option_of(options, "port");
    const char *host = option_of(options, "host");
    bool ok = options && !port[strspn(port, "0123456789,")] &&
              !(host[0] && strchr(host + 1, '@')) &&
              !(strstr(address, "://") && strchr(option_of(options, "dbname"), '@'));
    PQconninfoFree(options);
    return ok || FAIL(error, ERROR_BAD_REQUEST,
                      "postgres must be a connection string such as host=db dbname=game, or a URI. "
                      "Put a value that has spaces in single quotes; in a URI, percent-encode the "
                      "password");
}

static void note_cause(PgLink *link, const char *message)
{
    PQconninfoOption *options = PQconninfoParse(link->address, NULL);
    const char *password = option_of(options, "password");
    size_t size = 0;
    while (*message && size + 1 < sizeof link->cause) {
        size_t hidden = strncmp(message, password, strlen(password)) == 0 ? strlen(password) : 0;
        size_t blanks = strspn(message, " \t\n");
        link->cause[size++] = (char)(hidden ? '*' : blanks ? ' ' : *message);
        message += hidden ? hidden : MAX(blanks, 1);
    }
    link->cause[size - (size > 0 && link->cause[size - 1] == ' ')] = '\0';
    PQconninfoFree(options);
}

void pg_link_close(PgLink *link)
{
    PQfinish(link->connection);
    link->connection = NULL;
    link->announced = 0;
    link->skipped_standby = false;
    memset(link->prepared, 0, sizeof link->prepared);
}

void pg_link_free(PgLink *link)
{
    pg_link_close(link);
    dial_abandon(link->dial);
}

static bool give_up(PgLink *link, const char *cause)
{
    note_cause(link, cause ? cause : PQerrorMessage(link->connection));
    link->state[0] = '\0';
    pg_link_close(link);
    return false;
}

/* A COMMIT whose wait for the standby is cancelled reports success, with only a warning. The
 * warning may be translated and has no SQLSTATE of its own, so it is recognised by the server
 * function that raised it. */
static void take_notice(void *context, const PGresult *notice)
{
    PgLink *link = context;
    const char *function = PQresultErrorField(notice, PG_DIAG_SOURCE_FUNCTION);
    link->skipped_standby |= function && strcmp(function, "SyncRepWaitForLSN") == 0;
}

static void finish_dialling(PgLink *link)
{
    link->connection = dial_finish(link->dial);
    link->dial = NULL;
    if (PQstatus(link->connection) != CONNECTION_OK || PQsetnonblocking(link->connection, true))
        give_up(link, NULL);
    else
        PQsetNoticeReceiver(link->connection, take_notice, link);
}

bool pg_link_connect(PgLink *link, int64_t time)
{
    pg_link_close(link);
    link->was_sent = false;
    /* An attempt that has failed since the last call is stale, so a new one is started below. */
    if (link->dial && dial_wait(link->dial, 0))
        finish_dialling(link);
    if (pg_link_is_up(link))
        return true;

    if (!link->dial)
        link->dial = dial_start(link->address);
    if (!link->dial)
        return give_up(link, "out of memory or threads");
    if (!dial_wait(link->dial, time))
        return give_up(link, "no host has answered in time");
    finish_dialling(link);
    return link->connection != NULL;
}

static bool await_socket(const PgLink *link, short events, int64_t time)
{
    struct pollfd socket = {PQsocket(link->connection), events, 0};
    int ready;
    do
        ready = poll(&socket, 1, (int)(time / MILLISECOND));
    while (ready < 0 && errno == EINTR);
    return ready > 0;
}

bool pg_link_is_up(PgLink *link)
{
    while (link->connection && await_socket(link, POLLIN, 0)) {
        if (!PQconsumeInput(link->connection))
            give_up(link, NULL);
    }
    for (PGnotify *note; link->connection && (note = PQnotifies(link->connection));) {
        link->is_notified |= note->be_pid != link->backend;
        link->announced = MAX(link->announced, strtoull(note->extra, NULL, 10));
        PQfreemem(note);
    }
    return link->connection != NULL;
}

void pg_link_pause(PgLink *link, int64_t time)
{
    if (link->connection)
        await_socket(link, POLLIN, time);
}

static bool await_result(PgLink *link, int64_t timeout)
{
    for (int unsent; (unsent = PQflush(link->connection)) >= 0;) {
        if (!PQisBusy(link->connection))
            return true;
        if (!await_socket(link, unsent ? POLLIN | POLLOUT : POLLIN, timeout))
            return give_up(link, "it did not answer in time");
        if (!PQconsumeInput(link->connection))
            break;
    }
    return give_up(link, NULL);
}

/* An error that ends the session leaves it unknown whether the statement took effect. */
static bool note_refusal(PgLink *link, const PGresult *result)
{
    const char *severity = PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED);
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (!severity || !state || !message || strcmp(severity, "ERROR") != 0)
        return give_up(link, NULL);
    snprintf(link->state, sizeof link->state, "%s", state);
    note_cause(link, message);
    return false;
}

/* Reads every result, since the transaction can still fail after the last row. */
static bool take_results(PgLink *link, int64_t timeout, RowVisitor *visit, void *context)
{
    bool ok = true;
    while (link->connection && await_result(link, timeout)) {
        PGresult *result = PQgetResult(link->connection);
        if (!result && link->skipped_standby)
            return give_up(link, "a commit's wait for the synchronous standby was cancelled");
        if (!result)
            return ok;
        ExecStatusType status = PQresultStatus(result);
        if (status == PGRES_SINGLE_TUPLE && visit && !visit(context, result))
            visit = NULL;
        else if (status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE)
            ok = note_refusal(link, result);
        PQclear(result);
    }
    return false;
}

static bool prepare(PgLink *link, const char *text, char name[static 16])
{
    int slot = 0;
    while (link->prepared[slot] && link->prepared[slot] != text)
        slot++;
    assert(slot + 1 < MAX_STATEMENTS);
    snprintf(name, 16, "s%d", slot);
    if (link->prepared[slot])
        return true;
    if (!PQsendPrepare(link->connection, name, text, 0, NULL))
        return give_up(link, NULL);
    bool ok = take_results(link, link->timeout, NULL, NULL);
    link->prepared[slot] = ok ? text : NULL;
    return ok;
}

bool pg_link_run(PgLink *link, const PgStatement *statement, RowVisitor *visit, void *context)
{
    const char *values[MAX_PARAMETERS];
    int sizes[MAX_PARAMETERS];
    int binary[MAX_PARAMETERS];
    int64_t timeout = link->timeout;
    link->was_sent = false;
    for (int i = 0; i < statement->count; i++) {
        if (statement->values[i].failed)
            return give_up(link, "out of memory");
        values[i] = (const char *)statement->values[i].data;
        sizes[i] = (int)statement->values[i].size;
        binary[i] = true;
        timeout += sizes[i] * TIMEOUT_PER_BYTE;
    }
    char name[16];
    if (!link->connection || !prepare(link, statement->text, name))
        return false;
    link->was_sent = true;
    if (!PQsendQueryPrepared(link->connection, name, statement->count, values, sizes, binary, true))
        return give_up(link, NULL);
    PQsetSingleRowMode(link->connection);
    return take_results(link, timeout, visit, context);
}

bool pg_link_run_script(PgLink *link, const char *script)
{
    return link->connection && (PQsendQuery(link->connection, script) || give_up(link, NULL)) &&
           take_results(link, link->timeout, NULL, NULL);
}
