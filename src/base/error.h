/* Errors, with the codes that the protocol uses. The caller owns each Error and passes it to a
 * function that can fail. These functions keep no state, so any thread may call them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error_codes.gen.h"
#include "core/compiler.h"

typedef struct Error {
    ErrorCode code;
    char message[508];
} Error;

void error_set(Error *error, ErrorCode code, const char *format, ...) PRINTF_LIKE(3, 4);

/* Puts context in front of the message. */
void error_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Sets the error and evaluates to false, so that a function can `return FAIL(...)`. */
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)

static inline bool error_no_memory(Error *error)
{
    return FAIL(error, ERROR_BUSY, "out of memory");
}

const char *error_code_name(ErrorCode code);
