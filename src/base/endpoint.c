#include "base/endpoint.h"

#include <netdb.h>
#include <stdio.h>

Endpoint endpoint_of(const struct sockaddr_storage *address)
{
    char host[INET6_ADDRSTRLEN] = "?";
    char port[6] = "?";
    getnameinfo((const struct sockaddr *)address, sizeof *address, host, sizeof host, port,
                sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    Endpoint endpoint;
    snprintf(endpoint.text, sizeof endpoint.text,
             address->ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
    return endpoint;
}

bool endpoint_is_loopback(const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 ==
               IN_LOOPBACKNET;
    const struct in6_addr *six = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return address->ss_family == AF_INET6 &&
           (IN6_IS_ADDR_LOOPBACK(six) ||
            (IN6_IS_ADDR_V4MAPPED(six) && six->s6_addr[12] == IN_LOOPBACKNET));
}
