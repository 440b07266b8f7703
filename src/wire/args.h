/* Checks a request's arguments, with errors that name them. The generated readers are made of
 * these calls. Any thread.
 *
 * The first failure stays in the Error and later calls do nothing, so a caller makes all its checks
 * and then asks args_ok() once. */
#pragma once

#include <math.h>

#include "base/error.h"
#include "wire/value.h"

static inline bool args_ok(const Error *error)
{
    return error->code == ERROR_NONE;
}

/* Fails with bad_request, unless there is a failure already. */
void args_fail(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* These check ranges that depend on the world, and so are not in the description. */
bool args_check_integer(const char *key, int64_t integer, int64_t min, int64_t max, Error *error);
bool args_check_number(const char *key, double number, double min, double max, Error *error);

/* A map's values, in the order of its known keys. */
typedef struct Args {
    const char *const *keys;
    const Value **values; /* NULL for a key that is missing or nil */
    Error *error;
} Args;

/* Clears the error, and sorts the map into `values`, which must be all NULL. It refuses a key that
 * is repeated, or is not in `keys`, which ends with NULL. A NULL map is an empty one. */
Args args_open(const Value *map, const char *const *keys, const Value **values, Error *error);

/* `keys` has a bit for each key that must be given. */
void args_require(const Args *args, uint64_t keys);

/* Checks the arguments of a method that takes none. */
bool args_none(const Value *map, Error *error);

static inline bool args_has(const Args *args, int key)
{
    return args->values[key] && args_ok(args->error);
}

/* Each returns whether it set its output. A key that was not given leaves the output as it was. */
bool args_bool(const Args *args, int key, bool *flag);
bool args_integer(const Args *args, int key, int64_t min, int64_t max, int64_t *integer);
bool args_count(const Args *args, int key, int64_t min, int64_t max, uint64_t *count);
bool args_number(const Args *args, int key, double min, double max, double *number);
bool args_numbers(const Args *args, int key, double *numbers, size_t count);
bool args_text(const Args *args, int key, size_t max_size, Text *text);
bool args_bytes(const Args *args, int key, size_t max_size, Bytes *bytes);
bool args_choice(const Args *args, int key, const char *const *names, int *choice);
bool args_choice_in_any_case(const Args *args, int key, const char *const *names, int *choice);

/* Past `max_count`, the error is too_large. */
bool args_list(const Args *args, int key, size_t max_count, Collection *list);

/* Each of these two takes the outcome of reading an inner map, and returns it. After a failure, it
 * puts the map's place in front of the error. */
bool args_nested(const Args *args, int key, bool ok);
bool args_item_nested(const Collection *list, size_t i, bool ok, Error *error);

/* Each reads one item of a list. `form` shows the numbers' names, such as "[x, z]". */
bool args_item_numbers(const Collection *list, size_t i, const char *form, double *numbers,
                       size_t count, Error *error);
bool args_item_text(const Collection *list, size_t i, Text *text, Error *error);
bool args_item_count(const Collection *list, size_t i, uint64_t *count, Error *error);
