#include "support/trickle.h"

#include "support/test.h"

static const char *trickle_connect(void *context, const char *address)
{
    Trickle *trickle = context;
    assert_int_equal(trickle->connects++, trickle->closes);
    snprintf(trickle->asked_for, sizeof trickle->asked_for, "%s", address);
    return tcp_transport(&trickle->tcp).connect(&trickle->tcp, address);
}

static const char *trickle_send(void *context, const void *bytes, size_t count, size_t *size)
{
    Trickle *trickle = context;
    const char *failure = trickle->send_failure;
    trickle->send_failure = NULL;
    *size = 0;
    return failure ? failure
                   : tcp_transport(&trickle->tcp)
                         .send(&trickle->tcp, bytes, MIN(count, trickle->most), size);
}

static const char *trickle_receive(void *context, void *bytes, size_t capacity, size_t *size)
{
    Trickle *trickle = context;
    return tcp_transport(&trickle->tcp)
        .receive(&trickle->tcp, bytes, MIN(capacity, trickle->most), size);
}

static void trickle_wait(void *context, bool wants_write, int timeout_ms)
{
    Trickle *trickle = context;
    tcp_transport(&trickle->tcp).wait(&trickle->tcp, wants_write, timeout_ms);
}

static void trickle_close(void *context)
{
    Trickle *trickle = context;
    assert_int_equal(++trickle->closes, trickle->connects);
    tcp_transport(&trickle->tcp).close(&trickle->tcp);
}

TerrainTransport trickle_start(Trickle *trickle, const char *address, size_t most)
{
    Address parts;
    *trickle = (Trickle){.most = most};
    tcp_init(&trickle->tcp);
    REQUIRE(text_address(address, &parts, &(Error){0}) && !tcp_start(&trickle->tcp, &parts, false));
    return (TerrainTransport){trickle,         trickle_connect, trickle_send,
                              trickle_receive, trickle_wait,    trickle_close};
}
