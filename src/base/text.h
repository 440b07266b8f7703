/* Text that people type: numbers, names and addresses. Pure functions; any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* A stranger's bytes as short, printable ASCII in quotes. */
typedef struct Quoted {
    char text[96];
} Quoted;

Quoted text_quote(const char *bytes, size_t size);
Quoted text_quote_string(const char *string);

/* Lists of names end with NULL. */

/* The name's place in the list, whatever its letter case, or -1. */
int text_find(const char *const *names, const char *name, size_t size);

/* The name that takes the fewest changes to reach. Requires at least one. */
const char *text_nearest(const char *const *names, const char *name, size_t size);

typedef struct Choices {
    char text[160];
} Choices;

/* "a, b or c" */
Choices text_choices(const char *const *names);

/* Reads `min` to `max` finite numbers, set apart by spaces or commas. Returns how many, or 0. */
int text_numbers(const char *text, double *numbers, int min, int max, Error *error);

bool text_integer(const char *text, int64_t min, int64_t max, int64_t *integer, Error *error);

/* A new string, which the caller frees. NULL when out of memory. */
char *text_format(const char *format, ...) PRINTF_LIKE(1, 2);

typedef struct Address {
    char host[256];
    char port[6];
} Address;

/* Reads HOST:PORT or [IPv6]:PORT. */
bool text_address(const char *text, Address *address, Error *error);
