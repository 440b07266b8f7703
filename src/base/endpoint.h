/* Socket addresses. Pure functions. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

/* "HOST:PORT" */
typedef struct Endpoint {
    char text[INET6_ADDRSTRLEN + 8];
} Endpoint;

Endpoint endpoint_of(const struct sockaddr_storage *address);
bool endpoint_is_loopback(const struct sockaddr_storage *address);
