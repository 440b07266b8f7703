/* The viewer's files, which are built into the program. */
#pragma once

#include "server/net/response.h"

/* Its `bytes` are NULL if there is no such file. */
HttpBody asset_find(const char *path);
