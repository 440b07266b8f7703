/* Reads the sections that describe the world. Each function adds the settings that it reads to the
 * world's definition. Private to config/. */
#pragma once

#include "config/config.h"

void config_read_world(Config *config, Ini *ini);
Source *config_read_heightmap(Config *config, Section section);
void config_read_materials(Materials *materials, Ini *ini);
void config_read_shapes(WorldConfig *world, Ini *ini);
