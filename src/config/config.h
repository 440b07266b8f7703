/* The daemon's settings, from the file and the flags. Made at start, then read by any thread. */
#pragma once

#include "base/material.h"
#include "base/text.h"
#include "config/ini.h"
#include "field/field.h"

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
    Simd simd;
} ServerConfig;

typedef struct WorldConfig {
    Field field; /* owned */
    Materials materials;
    int transition_width; /* in position units */
} WorldConfig;

typedef struct Config {
    ServerConfig server;
    WorldConfig world;
} Config;

/* Reads the file and whatever it names. Call config_free() whether or not this fails. */
bool config_load(Config *config, const Flags *flags, Error *error);
void config_free(Config *config);

/* The part of config_load() that reads [world] and the sections that describe it. */
void config_read_world(WorldConfig *world, Ini *ini, Simd simd);
