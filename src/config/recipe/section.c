/* Reads the [recipe] section: runs its Lua file, and compiles the graph that it builds. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "config/recipe/script.h"

static int run_recipe(lua_State *lua)
{
    library_open(lua);
    order_open(lua);
    numbers_open(lua);
    files_open(lua);
    operators_open(lua);
    primitives_open(lua);
    files_run(lua, sandbox_of(lua)->name);
    result_read(lua);
    return 0;
}

static void warn_of_unused_conditions(const Script *script)
{
    const Origin *origins = BUFFER_ITEMS(&script->conditions, Origin);
    for (size_t i = 0, last = 0; i < BUFFER_COUNT(&script->conditions, Origin); i++) {
        if (origins[i].line == 0 || (size_t)origins[i].line == last)
            continue;
        last = (size_t)origins[i].line;
        log_write(LOG_WARNING,
                  "%s:%d: this condition is never used. `if`, `and` and `or` take every expression "
                  "as true; join conditions with all() and any()",
                  origins[i].file, origins[i].line);
    }
}

static Source *build(Script *script, Error *error)
{
    WorldConfig *world = &script->config->world;
    const RecipeRoots *roots = &script->result.roots;
    if (!sandbox_run(&script->sandbox, run_recipe)) {
        graph_destroy(script->graph);
        return NULL;
    }
    warn_of_unused_conditions(script);
    Source *source = recipe_create(script->graph, roots, script->config->server.simd, error);
    if (source && !stored_define(&world->definition, source, &script->result))
        error_no_memory(error);
    if (!source && !strchr(error->message, ':'))
        error_prefix(error, "%s: ", script->sandbox.name);
    world->is_recipe = source != NULL;
    world->recipe_materials[roots->otherwise] = true;
    for (size_t i = 0; i < roots->rule_count; i++)
        world->recipe_materials[roots->rules[i].material] = true;
    return source;
}

Source *config_read_recipe(Config *config, Section section)
{
    Error *error = section.ini->error;
    int64_t seed = 1;
    char digits[24];
    section_integer(section, "seed", INT64_MIN, INT64_MAX, &seed);
    snprintf(digits, sizeof digits, "%" PRId64, seed);
    definition_add(&config->world.definition, "recipe", "seed", digits);

    char *path = section_path(section, "file");
    if (!path) {
        section_fail(section, "file", "source = recipe needs a file in [recipe]");
        return NULL;
    }
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    Script script = {.sandbox = {.name = name, .error = error},
                     .config = config,
                     .path = path,
                     .graph = graph_create(config->world.field.cell_size, (uint64_t)seed)};
    Source *source = script.graph ? build(&script, error) : NULL;
    /* Lua shortens a long path, so it knows each file by its name within the folder. */
    if (error->code != ERROR_NONE)
        error_prefix(error, "%.*s", (int)(name - path), path);
    numbers_close();
    graph_destroy(script.scratch);
    buffer_free(&script.conditions);
    buffer_free(&script.text);
    free(path);
    return source;
}
