/* Reads and compares the settings that a daemon gives in `hello`. Safe on any thread. */
#pragma once

#include <terrain/terrain.h>

/* The revision and the spawn do not count, since they may differ in every hello. */
bool settings_are_same(const TerrainInfo *a, const TerrainInfo *b);

/* Returns `otherwise` if the daemon names no such limit. */
uint64_t settings_limit(const TerrainInfo *info, const char *name, uint64_t otherwise);
