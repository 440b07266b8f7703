/* The viewer's files, which are built into the program. */
#pragma once

#include <stddef.h>

typedef struct Asset {
    const char *type;
    const char *bytes; /* NULL if there is no such file */
    size_t size;
} Asset;

Asset asset_find(const char *path);
