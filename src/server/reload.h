/* Reads the token files again, off the loop, and then applies them on it. */
#pragma once

#include "server/session/service.h"

/* All zeros but for the first two fields. It must outlast the loop's work. */
typedef struct Reloader {
    Service *service;
    uv_loop_t *loop;
    int wanted; /* requests since the reading in hand began, that one included */
} Reloader;

void reload_tokens(Reloader *reloader);
