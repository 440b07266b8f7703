/* Formats and classifies socket addresses. These functions keep no state; any thread may call
 * them. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

/* An address as "HOST:PORT". */
typedef struct Endpoint {
    char text[INET6_ADDRSTRLEN + 8];
} Endpoint;

Endpoint endpoint_of(const struct sockaddr_storage *address);
bool endpoint_is_loopback(const struct sockaddr_storage *address);
