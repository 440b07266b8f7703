/* The errors that libterrain reports to its user. */
#pragma once

#include <terrain/client.h>

#include "base/error.h"

/* Does nothing if `error` is NULL. */
void set_error(TerrainError *error, TerrainCode code, const char *format, ...) PRINTF_LIKE(3, 4);
