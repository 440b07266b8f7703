/* Reads the sections that describe the world. Each function adds the settings that it reads to the
 * world's definition. Private to config/. */
#pragma once

#include "config/config.h"
#include "engine/field/heightmap.h"

void config_read_world(Config *config, Ini *ini);
Source *config_read_recipe(Config *config, Section section);
void config_read_materials(Materials *materials, Ini *ini);
void config_read_shapes(WorldConfig *world, Ini *ini);

extern const char *const heightmap_keys[];

/* Returns a map that the caller owns, or NULL. `unless_stored` is as in Config. */
Heightmap *config_read_heightmap(Config *config, Section section, Definition *definition,
                                 MapFacts *facts, Error *unless_stored);

/* Makes some of the world's chunks, and prints how long they took. */
void config_report_cost(const Config *config, FILE *out);
