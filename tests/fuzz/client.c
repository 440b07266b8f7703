/* A daemon's bytes, as libterrain decodes them once it has said hello. */
#include "client/client.h"

#include <sys/socket.h>
#include <unistd.h>

#include "fuzz/fuzz.h"

/* Only the reply to a request is decoded. The corpus counts on these ids, which start at 1. */
static void request_one_of_each(TerrainClient *client)
{
    const TerrainRequest chunk = terrain_send_chunk(client, &(TerrainChunkQuery){0});
    terrain_send_ray(client, &(TerrainRay){0}, NULL);
    terrain_send_rays(client, NULL, 0, NULL);
    terrain_send_stats(client);
    terrain_cancel(client, chunk);
    terrain_send_edit(client, &(TerrainEdit){.id = "id"});
    terrain_send_watch(client, &(TerrainWatch){0});
    terrain_send_unwatch(client, 0);
    terrain_send_log(client, &(TerrainLogQuery){0});
    terrain_send_backup(client, 0);
    terrain_send_view(client, &(TerrainView){0});
    terrain_send_height(client, &(TerrainHeightQuery){0});
    terrain_send_sample(client, &(TerrainSampleQuery){0});
    terrain_send_sweep(client, &(TerrainSweep){0});
    terrain_send_full_edit(client, &(TerrainFullEdit){.id = "id"});
    terrain_send_copy(client, &(TerrainCopyQuery){0});
    terrain_send_prune(client, 0);
    client->lattice.is_offered = true;
    terrain_send_chunk(client, &(TerrainChunkQuery){0});
    terrain_send_view(client, &(TerrainView){.radius = 1, .id = 1});
    terrain_free(terrain_ticket(client, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int ends[2];
    TerrainClient *client = client_create(&(TerrainOptions){.no_reconnect = true}, &client_coding);
    Reply *hello = reply_create(sizeof(TerrainInfo));
    REQUIRE(client && hello);
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    client->link.tcp.socket = ends[0];
    link_establish(&client->link);
    client->hello = hello;
    client->info = (TerrainInfo *)(void *)hello->result;
    client->info->cell_size = 1;
    client->info->transition_width = 0.25;
    REQUIRE(write(ends[1], data, size) >= 0);
    close(ends[1]);
    request_one_of_each(client);

    TerrainEvent event = {0};
    while (terrain_poll(client, -1, &event))
        terrain_free(event.result);
    REQUIRE(event.type == TERRAIN_EVENT_CLOSED);
    terrain_close(client);
    return 0;
}
