/* The [server] section and the command-line flags. terrainctl reads them too, to find a daemon and
 * its tokens, so nothing here may need the engine. Made at start, then read by any thread. */
#pragma once

#include "base/text.h"
#include "config/ini.h"
#include "core/simd.h"
#include "wire/protocol.gen.h"

enum {
    MAX_WORKERS = 1024
};

/* Each flag as it was typed, or NULL if it was not given. */
typedef struct Flags {
    const char *config;
    const char *listen;
    const char *data;
    const char *workers;
} Flags;

typedef struct ServerConfig {
    Address listen;
    char *data; /* owned */
    int workers;
    size_t cache_bytes;
    double history_seconds;
    size_t history_bytes;
    size_t client_bytes;
    double timeout_seconds;
    Simd simd;
    bool anonymous_given;
    Role anonymous;
    char *token_files[ROLE_COUNT]; /* owned; none for ROLE_NONE */
    char *signing_key_file;        /* owned */
    bool signing_key_given;
    char *allowed_hosts, *allowed_origins; /* owned; lists, or NULL */
} ServerConfig;

/* Reads [server] from the file that the flags name, and then applies the other flags.
 * Call server_config_free() whether or not this fails. */
bool server_config_load(ServerConfig *server, const Flags *flags, Error *error);
void server_config_free(ServerConfig *server);

/* Does the same with a file that has been read already. It also refuses unknown sections. */
bool server_config_read(ServerConfig *server, const Flags *flags, Ini *ini);

/* Whether the file sets edit_token_file. */
bool server_config_names_edit_token(Ini *ini);
