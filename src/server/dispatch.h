/* Hands each request to its method, if the session may call it. Loop thread only. */
#pragma once

#include "server/session/session.h"

/* Names each method's counters. */
void dispatch_name_counters(Counters *counters);

/* Returns false if the bytes are not a request or a notification. */
bool dispatch(Session *session, const uint8_t *message, size_t size);
