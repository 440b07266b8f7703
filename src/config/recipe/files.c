/* Loads a recipe and its modules, and finds words in their text. */
#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"
#include "config/recipe/script.h"

/* The registry's list of each file's name and then its text. */
#define SOURCES "terraind.sources"

void files_check_name(lua_State *lua, const char *name, size_t size)
{
    bool is_inside = size > 0 && strlen(name) == size && !strchr("/\\", name[0]);
    for (const char *part = name; is_inside && part < name + size;) {
        const size_t part_size = strcspn(part, "/\\");
        /* A pattern for tiles, such as `.*`, can match `..` too. */
        is_inside = part[0] != '.' || part_size == 1 || strspn(part, ".*") < part_size;
        part += part_size + 1;
    }
    if (!is_inside) {
        sandbox_fail(lua, "%s is not a file in the recipe's folder or below it",
                     text_quote(name, size).text);
    }
}

static void read_text(lua_State *lua, const char *name)
{
    Script *script = script_of(lua);
    const int folder_size = (int)(script->sandbox.name - script->path);
    Error cause;
    sandbox_hold();
    char *path = text_format("%.*s%s", folder_size, script->path, name);
    if (path)
        config_add_file(script->config, path);
    buffer_free(&script->text);
    const bool ok = path ? ini_read_text(path, &script->text, &cause) : error_no_memory(&cause);
    free(path);
    sandbox_release();
    if (!ok && name == script->sandbox.name)
        sandbox_fail(lua, "%s", cause.message);
    if (!ok)
        sandbox_fail(lua, "cannot read %s: %s", text_quote_string(name).text, cause.message);
    if (strlen((const char *)script->text.data) + 1 < script->text.size)
        sandbox_fail_at(lua, (Origin){name, 1}, "this is not plain text; save the file as UTF-8");
}

static _Noreturn void refuse_syntax(lua_State *lua, const char *name)
{
    const char *message = lua_tostring(lua, -1);
    if (!strchr(message, ':'))
        sandbox_fail_at(lua, (Origin){name, 0}, "%s", message);
    /* Lua shows a byte that is not ASCII as its number. */
    if (strstr(message, "near '<\\")) {
        lua_pushliteral(lua, "; Lua does not know this character, which may be a curly quote, a "
                             "long dash or a no-break space");
        lua_concat(lua, 2);
    }
    lua_error(lua);
    abort();
}

void files_run(lua_State *lua, const char *name)
{
    Script *script = script_of(lua);
    if (script->file_count == MAX_RECIPE_FILES)
        sandbox_fail(lua, "a recipe may have %d files", MAX_RECIPE_FILES);
    read_text(lua, name);
    const int place = 2 * script->file_count++;
    lua_getfield(lua, LUA_REGISTRYINDEX, SOURCES);
    lua_pushstring(lua, name);
    lua_rawseti(lua, -2, place + 1);
    const char *text = lua_pushstring(lua, (const char *)script->text.data);
    lua_rawseti(lua, -2, place + 2);
    lua_pop(lua, 1);

    /* As in the `lua` program, a first line that starts with `#` is a comment. */
    text += text[0] == '#' ? strcspn(text, "\r\n") : 0;
    if (luaL_loadbufferx(lua, text, strlen(text), lua_pushfstring(lua, "@%s", name), "t") != LUA_OK)
        refuse_syntax(lua, name);
    lua_remove(lua, -2);
    lua_call(lua, 0, 1);
}

/* Its upvalue has each module's value by its file, or the upvalue itself while the module runs. */
static int require(lua_State *lua)
{
    const int loaded = lua_upvalueindex(1);
    size_t size;
    const char *module = luaL_checklstring(lua, 1, &size);
    files_check_name(lua, module, size);
    if (size > 4 && strcmp(module + size - 4, ".lua") == 0)
        sandbox_fail(lua, "require takes a module's name without .lua");
    module += strncmp(module, "./", 2) == 0 ? 2 : 0;
    const char *name = lua_pushfstring(lua, "%s.lua", luaL_gsub(lua, module, ".", "/"));
    files_check_name(lua, name, strlen(name));
    if (lua_getfield(lua, loaded, name) != LUA_TNIL) {
        if (lua_rawequal(lua, -1, loaded))
            sandbox_fail(lua, "%s requires itself, or failed before", text_quote_string(name).text);
        return 1;
    }
    lua_pushvalue(lua, loaded);
    lua_setfield(lua, loaded, name);
    files_run(lua, name);
    if (lua_isnil(lua, -1))
        lua_pushboolean(lua, true);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, loaded, name);
    return 1;
}

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static int last_line_with(const char *text, const char *word)
{
    const size_t size = strlen(word);
    int found = 0;
    int line = 1;
    for (const char *at = text; *at; at++) {
        if (at[0] == '-' && at[1] == '-') {
            at += strcspn(at, "\r\n") - 1;
        } else if (*at == '\n' || (*at == '\r' && at[1] != '\n')) {
            line++;
        } else if (*at == *word && (at == text || !is_word_character(at[-1])) &&
                   strncmp(at, word, size) == 0 && !is_word_character(at[size])) {
            found = line;
        }
    }
    return found;
}

Origin files_find(lua_State *lua, const char *word, Origin otherwise)
{
    Origin found = {0};
    lua_getfield(lua, LUA_REGISTRYINDEX, SOURCES);
    for (int i = 0; i < script_of(lua)->file_count && found.line == 0; i++) {
        lua_rawgeti(lua, -1, 2 * i + 1);
        lua_rawgeti(lua, -2, 2 * i + 2);
        found = (Origin){lua_tostring(lua, -2), last_line_with(lua_tostring(lua, -1), word)};
        lua_pop(lua, 2);
    }
    lua_pop(lua, 1);
    return found.line > 0 ? found : otherwise;
}

void files_open(lua_State *lua)
{
    lua_newtable(lua);
    lua_setfield(lua, LUA_REGISTRYINDEX, SOURCES);
    lua_newtable(lua);
    lua_pushcclosure(lua, require, 1);
    lua_setglobal(lua, "require");
}
