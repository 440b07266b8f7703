/* The daemon's settings, from the file and the flags. Made at start, then read by any thread. */
#pragma once

#include <stdio.h>

#include "config/server.h"
#include "engine/world.h"

typedef struct StoreConfig {
    char *postgres; /* owned; a secret; NULL for SQLite */
    char *world;    /* owned */
} StoreConfig;

/* The source's heightmap, or a recipe's first one. All zeros if there is none. */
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
    SpawnSettings spawn;
    bool is_recipe;
    bool recipe_materials[MATERIAL_COUNT]; /* those that its rules give */
} WorldConfig;

typedef struct Config {
    ServerConfig server;
    StoreConfig store;
    WorldConfig world;
    /* An error that is waived if the stored world already has edits and the same definition.
     * Its code is ERROR_NONE if the config has no such error. */
    Error unless_stored;
    /* Of char *, owned: the files that loading read or tried to read, even if it failed. A path
     * with a `*` may name a set of tiles. */
    Buffer files;
    bool is_empty; /* there is no file, or it has no section */
} Config;

/* Reads the file and whatever it names. Call config_free() whether or not this fails. */
bool config_load(Config *config, const Flags *flags, Error *error);
void config_free(Config *config);

/* Adds a copy of the path to `files`, unless it is there. Running out of memory fails the load. */
void config_add_file(Config *config, const char *path);
bool config_has_file(const Config *config, const char *path);

/* Whether no client could tell the two worlds apart. */
bool config_same_world(const WorldConfig *a, const WorldConfig *b);

/* Whether [server] and [store] agree, but for `log`, which loading itself applies. */
bool config_same_server(const Config *a, const Config *b);

/* The result borrows from the config. */
WorldSettings config_world_settings(const Config *config);

/* Prints the settings as they were understood, for --check. */
void config_report(const Config *config, FILE *out);
