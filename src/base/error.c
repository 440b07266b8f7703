#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(Error *error, ErrorCode code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(error->message, sizeof error->message, format, args);
    va_end(args);
    error->code = code;
}

void error_prefix(Error *error, const char *format, ...)
{
    Error cause = *error;
    char context[sizeof cause.message];
    va_list args;
    va_start(args, format);
    vsnprintf(context, sizeof context, format, args);
    va_end(args);
    error_set(error, cause.code, "%s%s", context, cause.message);
}

const char *error_code_name(ErrorCode code)
{
    static const char *const names[ERROR_CODE_COUNT] = {ERROR_CODE_NAMES};
    return names[code];
}
