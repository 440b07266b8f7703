/* Random recipes, built without Lua. */
#pragma once

#include "engine/field/recipe/recipe.h"
#include "support/test.h"

/* Equal seeds give equal recipes. Most have a surface within 100 m of the origin, and together they
 * use every opcode. Returns NULL for one that overflows. */
Source *random_recipe(uint64_t seed, double cell_size, Simd simd);

/* Rough ground of 20×20 pixels, 9 m apart, around the origin. */
NodeId random_map(Graph *graph, Random *random);

NodeId random_shape(Graph *graph, Random *random, double spread);
