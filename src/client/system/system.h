/* What differs between POSIX and Windows: sockets that never block, random bytes, and files' names.
 * Any thread may call these. A call that takes a Cause returns false and fills it when it fails. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

struct addrinfo;

enum {
    NO_SOCKET = -1
};

typedef struct Cause {
    char text[256];
} Cause;

bool system_random(void *bytes, size_t size);

/* Opens a file to read its bytes. The path is UTF-8. Returns NULL and sets errno on failure. */
FILE *system_open_file(const char *path);

/* Sockets can be used between these two calls, which nest. */
bool system_start_sockets(Cause *cause);
void system_stop_sockets(void);

/* Blocks. The caller frees `*found` with freeaddrinfo(). */
bool system_resolve(const char *host, const char *port, struct addrinfo **found, Cause *cause);

/* Begins to connect. The caller closes `*descriptor`, even after a failure. */
bool system_connect(const struct addrinfo *address, int *descriptor, Cause *cause);

/* Whether a socket that has finished connecting did connect. */
bool system_check_connect(int descriptor, Cause *cause);

/* Makes two sockets that are connected to each other. The caller closes them, even so. */
bool system_socket_pair(int ends[2], Cause *cause);

/* Each sets `*size` to the bytes that it moved, which may be none. */
bool system_send(int descriptor, const void *bytes, size_t count, size_t *size, Cause *cause);
bool system_receive(int descriptor, void *bytes, size_t capacity, size_t *size, Cause *cause);

typedef struct Readiness {
    bool is_ready; /* to read, or to write if that was wanted, or it has failed */
    bool is_woken;
} Readiness;

/* Also returns when `waker` has something to read. Either socket may be NO_SOCKET. A timeout of -1
 * has no end. */
Readiness system_wait(int descriptor, bool wants_write, int waker, int timeout_ms);

/* Both accept NO_SOCKET. */
void system_shut_down(int descriptor);
void system_close(int descriptor);
