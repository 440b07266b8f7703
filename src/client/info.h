/* Writes and reads `hello`, `stats` and `ticket`. */
#pragma once

#include "client/requests.h"

extern const Method hello_method;
