/* A client's bytes, through a whole daemon. One corpus is bare messages, and one is HTTP. */
#include "fuzz/fuzz.h"
#include "support/host.h"

static Server *server;

static void close_host(void)
{
    host_close(server);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t reply[1 << 20];
    if (!server) {
        server = host_open("[server]\ncache = 16MiB\nhistory = 1\n[world]\nsource = plane\n");
        atexit(close_host);
    }
    host_exchange(server, (Bytes){data, size}, reply, sizeof reply, 20 * MILLISECOND);
    REQUIRE(host_bytes_held(server) == 0);
    return 0;
}
