/* Parses and quotes text that people type: numbers, names and addresses. These functions keep no
 * state, so any thread may call them. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Untrusted bytes, shortened and escaped as printable ASCII in quotes, for use in a message. */
typedef struct Quoted {
    char text[96];
} Quoted;

Quoted text_quote(const char *bytes, size_t size);
Quoted text_quote_string(const char *string);

/* Every list of names below ends with NULL. */

/* Returns the index of a name in the list, ignoring letter case, or -1. */
int text_find(const char *const *names, const char *name, size_t size);

/* Returns the listed name with the least edit distance from `name`. The list must not be empty. */
const char *text_nearest(const char *const *names, const char *name, size_t size);

typedef struct Choices {
    char text[160];
} Choices;

/* Joins the names as "a, b or c". */
Choices text_choices(const char *const *names);

/* Reads `min` to `max` finite numbers, separated by spaces or commas. Returns the count, or 0. */
int text_numbers(const char *text, double *numbers, int min, int max, Error *error);

bool text_integer(const char *text, int64_t min, int64_t max, int64_t *integer, Error *error);

/* Returns a formatted string that the caller frees, or NULL when out of memory. */
char *text_format(const char *format, ...) PRINTF_LIKE(1, 2);
char *text_vformat(const char *format, va_list args) PRINTF_LIKE(1, 0);

typedef struct Address {
    char host[256];
    char port[6];
} Address;

/* Reads HOST:PORT or [IPv6]:PORT. */
bool text_address(const char *text, Address *address, Error *error);
