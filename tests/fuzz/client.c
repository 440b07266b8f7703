/* A daemon's bytes, as libterrain decodes them once it has said hello. */
#include "client/client.h"

#include <sys/socket.h>
#include <unistd.h>

#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int ends[2];
    TerrainClient *client = client_create(&(TerrainOptions){.no_reconnect = true});
    Reply *hello = reply_create(sizeof(TerrainInfo));
    REQUIRE(client && hello);
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    client->link.socket = ends[0];
    link_establish(&client->link);
    client->hello = hello;
    client->info = (TerrainInfo *)(void *)hello->result;
    client->info->cell_size = 1;
    REQUIRE(write(ends[1], data, size) >= 0);
    close(ends[1]);

    TerrainEvent event = {0};
    while (terrain_poll(client, -1, &event))
        terrain_free(event.result);
    REQUIRE(event.type == TERRAIN_EVENT_CLOSED);
    terrain_close(client);
    return 0;
}
