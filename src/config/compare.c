/* Tells what a new reading of a config has changed, for --watch. */
#include "config/config.h"

static bool same_spawn(const SpawnSettings *a, const SpawnSettings *b)
{
    return a->has_position == b->has_position && a->radius == b->radius &&
           vec3_length(vec3_sub(a->position, b->position)) == 0 &&
           vec3_length(vec3_sub(a->look, b->look)) == 0;
}

bool config_same_world(const WorldConfig *a, const WorldConfig *b)
{
    return definition_same_ground(&a->definition, &b->definition, &(Error){0}) &&
           memcmp(&a->definition.materials, &b->definition.materials, sizeof(Materials)) == 0 &&
           a->transition_width == b->transition_width && same_spawn(&a->spawn, &b->spawn);
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_access(const ServerConfig *a, const ServerConfig *b)
{
    bool same = a->anonymous_given == b->anonymous_given && a->anonymous == b->anonymous &&
                same_text(a->signing_key_file, b->signing_key_file) &&
                same_text(a->allowed_hosts, b->allowed_hosts) &&
                same_text(a->allowed_origins, b->allowed_origins);
    for (Role role = 0; role < ROLE_COUNT; role++)
        same &= same_text(a->token_files[role], b->token_files[role]);
    return same;
}

static bool same_resources(const ServerConfig *a, const ServerConfig *b)
{
    return same_text(a->listen.host, b->listen.host) && same_text(a->listen.port, b->listen.port) &&
           same_text(a->data, b->data) && a->workers == b->workers && a->simd == b->simd &&
           a->cache_bytes == b->cache_bytes && a->history_seconds == b->history_seconds &&
           a->history_bytes == b->history_bytes && a->client_bytes == b->client_bytes &&
           a->timeout_seconds == b->timeout_seconds;
}

bool config_same_server(const Config *a, const Config *b)
{
    return same_access(&a->server, &b->server) && same_resources(&a->server, &b->server) &&
           same_text(a->store.postgres, b->store.postgres) &&
           same_text(a->store.world, b->store.world);
}
