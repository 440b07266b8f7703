/* One run of a recipe's Lua, which builds a graph. Private to config/recipe/, and used by one
 * thread. A function that takes a Lua state may raise a Lua error. */
#pragma once

#include "config/recipe/sandbox.h"
#include "config/world.h"
#include "engine/field/recipe/recipe.h"

enum {
    MAX_RECIPE_FILES = 256,
    MAX_RECIPE_MAPS = 32,
};

/* What a recipe returned, and where it said so. The names are the graph's. */
typedef struct RecipeResult {
    RecipeRoots roots;
    Origin solid, ground, rules[MAX_RULES], otherwise;
} RecipeResult;

typedef struct Script {
    Sandbox sandbox;
    Config *config;     /* borrowed */
    const char *path;   /* borrowed; the sandbox's name is its last part */
    Graph *graph;       /* owned */
    Graph *scratch;     /* owned; functions of plain numbers are folded here */
    Buffer conditions;  /* of Origin; the line is 0 once the condition has been used */
    Buffer text;        /* the file that is being loaded */
    uint64_t random[2]; /* a seed, and how many numbers it has given */
    int file_count, map_count;
    RecipeResult result;
} Script;

static inline Script *script_of(lua_State *lua)
{
    return (Script *)sandbox_of(lua);
}

/* Each of these adds its part of the language to the globals. */
void library_open(lua_State *lua);
void order_open(lua_State *lua);
void numbers_open(lua_State *lua);
void files_open(lua_State *lua);
void operators_open(lua_State *lua);
void primitives_open(lua_State *lua);

/* library.c */

/* Replaces a function of the table on top of the stack. `wrapper` can then call the original with
 * library_call_original(). */
void library_wrap(lua_State *lua, const char *name, lua_CFunction wrapper);
int library_call_original(lua_State *lua);

/* numbers.c */

/* Frees what this thread keeps for the math functions. */
void numbers_close(void);

/* files.c */

/* Runs a file of the recipe's folder, and pushes what it returns. */
void files_run(lua_State *lua, const char *name);

/* Fails unless the name stays inside the recipe's folder. */
void files_check_name(lua_State *lua, const char *name, size_t size);

/* Finds the last line that has the word outside a comment, in the recipe or else in a module. Lua
 * keeps no lines for a table's fields, so errors in the returned table are placed by this. */
Origin files_find(lua_State *lua, const char *word, Origin otherwise);

/* operators.c */

bool is_expression(lua_State *lua, int index);

/* Reads an expression or a number. `what` names it in an error. */
NodeId expression_read(lua_State *lua, int index, const char *what);

/* Make nodes between these two calls. The second pushes the node, as a number if it is constant. */
Graph *expression_begin(lua_State *lua);
void expression_end(lua_State *lua, NodeId node);

/* tables.c */

/* Such as "a string" or "nil", for errors. */
const char *value_kind(lua_State *lua, int index);

/* Fails unless the value is a table with no other keys than these. `owner` names it in an error. */
void table_check_keys(lua_State *lua, int index, const char *owner, const char *const *keys);

/* Returns the length of a table whose keys are 1, 2, 3 and so on, or -1 for any other value. */
int table_list_size(lua_State *lua, int index);

/* These read a key of a function's first argument. They return false if it is absent. */
bool table_number(lua_State *lua, const char *key, double *number);
bool table_integer(lua_State *lua, const char *key, int64_t *integer);
bool table_flag(lua_State *lua, const char *key, bool *flag);

/* Reads a list of exactly `count` numbers. Returns false for any other value. */
bool table_read_numbers(lua_State *lua, int index, double *numbers, int count);

/* maps.c */

int maps_heightmap(lua_State *lua);

/* result.c */

/* Reads the value on top of the stack into the script's `result`. */
void result_read(lua_State *lua);

/* stored.c */

/* Adds the graph to the definition. Returns false when out of memory. */
bool stored_define(Definition *definition, const Source *source, const RecipeResult *result);
