/* Reading the token files again. Loop thread only. */
#pragma once

#include "server/server.h"

/* Returns at once. Later, each connection whose token changed falls back to the anonymous role. If
 * a file cannot be read, all stays as it was. */
void reload_tokens(Server *server);
