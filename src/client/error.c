#include "client/error.h"

#include <stdarg.h>
#include <stdio.h>

_Static_assert((int)TERRAIN_INTERNAL == (int)ERROR_INTERNAL, "the daemon's codes keep their order");

void set_error(TerrainError *error, TerrainCode code, const char *format, ...)
{
    if (!error)
        return;
    va_list args;
    va_start(args, format);
    vsnprintf(error->message, sizeof error->message, format, args);
    va_end(args);
    error->code = code;
}

const char *terrain_code_name(TerrainCode code)
{
    if ((unsigned)code <= TERRAIN_INTERNAL)
        return error_code_name((ErrorCode)code);
    if (code == TERRAIN_TIMED_OUT)
        return "timed_out";
    return code == TERRAIN_DISCONNECTED ? "disconnected" : "other";
}
