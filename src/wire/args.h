/* Reads a map of arguments, with errors that name the key.
 *
 * The first failure is kept in the Error, and later calls do nothing, so a method reads all its
 * arguments and checks args_ok() once. A key that is missing or nil leaves its output as it was:
 * that is how defaults are given. */
#pragma once

#include "base/error.h"
#include "core/vec3.h"
#include "wire/value.h"

typedef struct Args {
    const Value *map;
    Error *error;
} Args;

/* Clears the error. Refuses a key that is repeated, or not in `keys`, which ends with NULL and of
 * which the first `required` must be present. A NULL map is an empty one. */
Args args_open(const Value *map, const char *const *keys, int required, Error *error);

static inline bool args_ok(Args args)
{
    return args.error->code == ERROR_NONE;
}

/* Fails with bad_request, unless there is a failure already. */
void args_fail(Args args, const char *format, ...) PRINTF_LIKE(2, 3);

/* Each returns whether it set its output. */
bool args_integer(Args args, const char *key, int64_t min, int64_t max, int64_t *integer);
bool args_number(Args args, const char *key, double min, double max, double *number);
bool args_numbers(Args args, const char *key, double *numbers, size_t count);
bool args_text(Args args, const char *key, size_t max_size, Text *text);
bool args_choice(Args args, const char *key, const char *const *names, int *choice);

/* Past `max_count` the error is too_large. */
bool args_list(Args args, const char *key, size_t max_count, List *list);
