/* The daemon's settings, from the file and the flags. Made at start, then read by any thread. */
#pragma once

#include <stdio.h>

#include "base/material.h"
#include "base/text.h"
#include "config/ini.h"
#include "engine/world.h"
#include "wire/role.h"

enum {
    MAX_WORKERS = 1024
};

/* As given on the command line, or NULL. */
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
    char *token_files[ROLE_COUNT];         /* owned; none for ROLE_NONE */
    char *allowed_hosts, *allowed_origins; /* owned; lists, or NULL */
} ServerConfig;

typedef struct StoreConfig {
    char *postgres; /* owned; a secret; NULL for SQLite */
    char *world;    /* owned */
} StoreConfig;

/* All zeros unless the source is a heightmap. */
typedef struct MapFacts {
    int32_t pixels[2];
    Box bounds; /* of its pixels, in metres */
    size_t voids;
} MapFacts;

typedef struct WorldConfig {
    MapFacts map;
    Field field;           /* owned */
    Definition definition; /* owned */
    int transition_width;  /* in position units */
} WorldConfig;

typedef struct Config {
    ServerConfig server;
    StoreConfig store;
    WorldConfig world;
    /* The config is refused with this error, unless the stored world already has edits on this
     * very ground. Its code is ERROR_NONE where there is none. */
    Error unless_stored;
} Config;

/* Reads the file and whatever it names. Call config_free() whether or not this fails. */
bool config_load(Config *config, const Flags *flags, Error *error);
void config_free(Config *config);

/* Likewise, but [server] alone: what a local client needs to find the daemon and its tokens. */
bool config_load_server(Config *config, const Flags *flags, Error *error);

/* It borrows from the config. */
WorldSettings config_world_settings(const Config *config);

/* Writes what was understood, for people. */
void config_report(const Config *config, FILE *out);

/* The parts of config_load(). The first opens `ini`, which the caller frees, and reads [server].
 * The others add what they read to the definition. */
bool config_begin(Config *config, const Flags *flags, Ini *ini, Error *error);
void config_read_store(StoreConfig *store, Ini *ini);
Source *config_read_heightmap(WorldConfig *world, Section section, Error *unless_stored);
void config_read_materials(Materials *materials, Ini *ini);
void config_read_shapes(WorldConfig *world, Ini *ini);
