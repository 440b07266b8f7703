#include "config/recipe/sandbox.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/util.h"

#define TIMER_SIGNAL SIGVTALRM

enum {
    GRACE_NANOSECONDS = 50 * 1000 * 1000
};

static _Thread_local Sandbox *running;

Sandbox *sandbox_of(lua_State *lua)
{
    void *sandbox;
    lua_getallocf(lua, &sandbox);
    return sandbox;
}

void sandbox_hold(void)
{
    if (running)
        running->holds++;
}

void sandbox_release(void)
{
    if (running)
        running->holds--;
}

bool sandbox_is_in_lua(void)
{
    return running && running->holds == 0;
}

Origin sandbox_origin(lua_State *lua)
{
    lua_Debug frame;
    for (int level = 0; lua_getstack(lua, level, &frame); level++) {
        lua_getinfo(lua, "Sl", &frame);
        if (frame.currentline > 0)
            return (Origin){frame.source + 1, frame.currentline};
    }
    return (Origin){sandbox_of(lua)->name, 0};
}

static void blame(Error *error, Origin origin)
{
    if (origin.line > 0)
        error_prefix(error, "%s:%d: ", origin.file, origin.line);
    else
        error_prefix(error, "%s: ", origin.file);
}

static _Noreturn void raise_error(lua_State *lua, Origin origin, Error *error)
{
    blame(error, origin);
    sandbox_of(lua)->holds = 0;
    lua_pushstring(lua, error->message);
    lua_error(lua);
    abort();
}

void sandbox_fail(lua_State *lua, const char *format, ...)
{
    Error error;
    va_list args;
    va_start(args, format);
    vsnprintf(error.message, sizeof error.message, format, args);
    va_end(args);
    raise_error(lua, sandbox_origin(lua), &error);
}

void sandbox_fail_at(lua_State *lua, Origin origin, const char *format, ...)
{
    Error error;
    va_list args;
    va_start(args, format);
    vsnprintf(error.message, sizeof error.message, format, args);
    va_end(args);
    raise_error(lua, origin, &error);
}

static void report_limit(Sandbox *sandbox, Origin origin)
{
    if (sandbox->is_full) {
        error_set(sandbox->error, ERROR_TOO_LARGE, "a recipe may use %d MiB of memory",
                  MAX_RECIPE_MIB);
    } else {
        error_set(sandbox->error, ERROR_TOO_LARGE,
                  "a recipe may run for %d seconds; does a loop never end?", MAX_RECIPE_SECONDS);
    }
    blame(sandbox->error, origin);
}

static void stop(lua_State *lua, lua_Debug *event)
{
    (void)event;
    Sandbox *sandbox = sandbox_of(lua);
    sandbox_hold();
    report_limit(sandbox, sandbox_origin(lua));
    siglongjmp(sandbox->exit, 1);
}

/* Lua allows this call in a signal handler. */
static void stop_at_next_instruction(Sandbox *sandbox)
{
    if (sandbox->thread)
        lua_sethook(sandbox->thread, stop, LUA_MASKCOUNT, 1);
}

/* The first signal asks Lua to stop, which gives a line to blame. The later ones insist. */
static void on_timer(int signal)
{
    (void)signal;
    Sandbox *sandbox = running;
    if (!sandbox)
        return;
    if (sandbox->is_late && sandbox->holds == 0)
        siglongjmp(sandbox->exit, 1);
    sandbox->is_late = true;
    stop_at_next_instruction(sandbox);
}

static void *resize(Sandbox *sandbox, Allocation *old, size_t size)
{
    Allocation *previous = old ? old->previous : &sandbox->allocations;
    Allocation *next = old ? old->next : previous->next;
    if (size == 0) {
        previous->next = next;
        next->previous = previous;
        free(old);
        return NULL;
    }
    Allocation *allocation = realloc(old, sizeof *allocation + size);
    if (!allocation)
        return NULL;
    *allocation = (Allocation){previous, next};
    previous->next = next->previous = allocation;
    return allocation + 1;
}

static void *allocate(void *context, void *memory, size_t old_size, size_t size)
{
    Sandbox *sandbox = context;
    old_size = memory ? old_size : 0;
    if (size > old_size &&
        (sandbox->is_full || size - old_size > (size_t)MAX_RECIPE_MIB * MIB - sandbox->bytes)) {
        sandbox->is_full = true;
        stop_at_next_instruction(sandbox);
        return NULL;
    }
    sandbox->holds++;
    void *resized = resize(sandbox, memory ? (Allocation *)memory - 1 : NULL, size);
    sandbox->holds--;
    if (resized || size == 0)
        sandbox->bytes += size - old_size;
    return resized;
}

struct itimerspec sandbox_pause(Sandbox *sandbox)
{
    struct itimerspec left;
    timer_settime(sandbox->timer, 0, &(struct itimerspec){0}, &left);
    return left;
}

void sandbox_resume(Sandbox *sandbox, struct itimerspec left)
{
    timer_settime(sandbox->timer, 0, &left, NULL);
}

static bool has_position(const char *message, const char *name)
{
    const char *colon = strchr(message, ':');
    return strncmp(message, name, strlen(name)) == 0 ||
           (colon && colon[1] >= '1' && colon[1] <= '9');
}

/* The body runs as a coroutine, because a coroutine that fails keeps its stack. */
static void run_body(Sandbox *sandbox, lua_CFunction body)
{
    lua_State *state = lua_newstate(allocate, sandbox);
    if (!state) {
        error_no_memory(sandbox->error);
        return;
    }
    lua_State *lua = sandbox->thread = lua_newthread(state);
    int results;
    lua_pushcfunction(lua, body);
    const int status = lua_resume(lua, NULL, 0, &results);
    sandbox_hold();
    if (sandbox->is_full) {
        report_limit(sandbox, sandbox_origin(lua));
    } else if (status != LUA_OK) {
        const char *message =
            lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : "error() was called";
        error_set(sandbox->error, ERROR_BAD_REQUEST, "%s", message);
        if (!has_position(message, sandbox->name))
            blame(sandbox->error, sandbox_origin(lua));
    }
}

static bool create_timer(Sandbox *sandbox)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMER_SIGNAL};
    event._sigev_un._tid = gettid();
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, TIMER_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    sigaction(TIMER_SIGNAL, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_RESTART},
              NULL);
    return timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &sandbox->timer) == 0 ||
           FAIL(sandbox->error, ERROR_INTERNAL, "%s: cannot make a timer: %s", sandbox->name,
                strerror(errno));
}

bool sandbox_run(Sandbox *sandbox, lua_CFunction body)
{
    Allocation *all = &sandbox->allocations;
    *all = (Allocation){all, all};
    if (!create_timer(sandbox))
        return false;
    if (sigsetjmp(sandbox->exit, true) == 0) {
        running = sandbox;
        sandbox_resume(sandbox, (struct itimerspec){.it_value.tv_sec = MAX_RECIPE_SECONDS,
                                                    .it_interval.tv_nsec = GRACE_NANOSECONDS});
        run_body(sandbox, body);
    } else if (sandbox->error->code == ERROR_NONE) {
        report_limit(sandbox, (Origin){sandbox->name, 0});
    }
    running = NULL;
    timer_delete(sandbox->timer);
    for (Allocation *at = sandbox->allocations.next, *next; at != &sandbox->allocations;
         at = next) {
        next = at->next;
        free(at);
    }
    return sandbox->error->code == ERROR_NONE;
}
