/* Runs Lua within limits on time and memory, and gives each error a file and a line. A sandbox is
 * used by one thread, for one run.
 *
 * A limit ends the run by a long jump, which pcall() cannot catch. A stuck C function, such as a
 * match of a string pattern, is left from a signal handler. So the Lua state is never closed: the
 * sandbox frees its memory directly. */
#pragma once

#include <lauxlib.h>
#include <setjmp.h>
#include <signal.h>
#include <time.h>

#include "engine/field/recipe/graph.h"

enum {
    MAX_RECIPE_SECONDS = 5, /* of processor time */
    MAX_RECIPE_MIB = 256,
};

typedef struct Allocation {
    struct Allocation *previous, *next;
} Allocation;

typedef struct Sandbox {
    const char *name; /* borrowed; the file to blame when no line is known */
    Error *error;     /* borrowed */

    lua_State *volatile thread;
    Allocation allocations;
    size_t bytes;
    timer_t timer;
    sigjmp_buf exit;
    volatile sig_atomic_t holds, is_late, is_full;
} Sandbox;

/* Calls `body` in an empty Lua state. Set `name` and `error` first, and zero the rest. An error's
 * message starts with a file's name. */
bool sandbox_run(Sandbox *sandbox, lua_CFunction body);

Sandbox *sandbox_of(lua_State *lua);

/* Put these around code that allocates or takes a lock, so that no signal ends the run there.
 * Between them, only sandbox_fail() may raise an error. They nest, and do nothing outside a run. */
void sandbox_hold(void);
void sandbox_release(void);

/* Whether this thread is running Lua, and is not between those two calls. */
bool sandbox_is_in_lua(void);

/* Time between these does not count against the limit. */
struct itimerspec sandbox_pause(Sandbox *sandbox);
void sandbox_resume(Sandbox *sandbox, struct itimerspec left);

/* The line that is running. The name lasts as long as the Lua state. */
Origin sandbox_origin(lua_State *lua);

/* These raise a Lua error, at the line that is running or at the given one. */
_Noreturn void sandbox_fail(lua_State *lua, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void sandbox_fail_at(lua_State *lua, Origin origin, const char *format, ...)
    PRINTF_LIKE(3, 4);
