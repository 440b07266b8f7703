/* The service manager. Without one, or without libsystemd, these do nothing. Loop thread only. */
#pragma once

#include "base/error.h"

/* Sets `descriptor` to the listening socket that was handed over, or to −1. */
bool systemd_take_socket(int *descriptor, Error *error);

void systemd_ready(void);
void systemd_stopping(void);

/* Call it often, from the loop: the watchdog takes silence to mean that the loop is stuck. */
void systemd_still_alive(void);
