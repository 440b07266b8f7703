/* system.h for Windows. A SOCKET is a kernel handle, which always fits in an int. */
#include "client/system/win32.h"

#include <bcrypt.h>
#include <errno.h>
#include <limits.h>

#include "core/macros.h"

enum {
    LONGEST_PATH = 4096
};

bool windows_fail(Cause *cause, DWORD code)
{
    wchar_t words[sizeof cause->text / 2];
    DWORD size = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL,
                                code, 0, words, COUNT_OF(words), NULL);
    while (size > 0 && wcschr(L". \r\n", words[size - 1]))
        size--;
    words[size] = 0;
    if (size == 0 ||
        !WideCharToMultiByte(CP_UTF8, 0, words, -1, cause->text, sizeof cause->text, NULL, NULL))
        snprintf(cause->text, sizeof cause->text, "Windows error 0x%lx", code);
    return false;
}

bool windows_widen(const char *text, wchar_t *wide, int capacity)
{
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, wide, capacity) > 0;
}

static bool fail(Cause *cause)
{
    return windows_fail(cause, (DWORD)WSAGetLastError());
}

bool system_random(void *bytes, size_t size)
{
    return BCryptGenRandom(NULL, bytes, (ULONG)size, BCRYPT_USE_SYSTEM_PREFERRED_RNG) >= 0;
}

FILE *system_open_file(const char *path)
{
    wchar_t wide[LONGEST_PATH];
    errno = EINVAL;
    return windows_widen(path, wide, LONGEST_PATH) ? _wfopen(wide, L"rb") : NULL;
}

bool system_start_sockets(Cause *cause)
{
    WSADATA about;
    const int error = WSAStartup(MAKEWORD(2, 2), &about);
    return error == 0 || windows_fail(cause, (DWORD)error);
}

void system_stop_sockets(void)
{
    WSACleanup();
}

bool system_resolve(const char *host, const char *port, struct addrinfo **found, Cause *cause)
{
    const int error =
        getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, found);
    return error == 0 || windows_fail(cause, (DWORD)error);
}

static bool open_socket(int family, int type, int *descriptor)
{
    const SOCKET handle =
        WSASocketW(family, type, 0, NULL, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    *descriptor = (int)handle;
    return handle != INVALID_SOCKET && ioctlsocket(handle, (long)FIONBIO, &(u_long){1}) == 0;
}

bool system_connect(const struct addrinfo *address, int *descriptor, Cause *cause)
{
    if (!open_socket(address->ai_family, SOCK_STREAM, descriptor))
        return fail(cause);
    const SOCKET handle = (SOCKET)*descriptor;
    const BOOL yes = TRUE;
    setsockopt(handle, IPPROTO_TCP, TCP_NODELAY, (const char *)&yes, sizeof yes);
    setsockopt(handle, SOL_SOCKET, SO_KEEPALIVE, (const char *)&yes, sizeof yes);
    return connect(handle, address->ai_addr, (int)address->ai_addrlen) == 0 ||
           WSAGetLastError() == WSAEWOULDBLOCK || fail(cause);
}

bool system_check_connect(int descriptor, Cause *cause)
{
    int error = 0;
    int size = sizeof error;
    if (getsockopt((SOCKET)descriptor, SOL_SOCKET, SO_ERROR, (char *)&error, &size) != 0)
        return fail(cause);
    return error == 0 || windows_fail(cause, (DWORD)error);
}

/* Winsock has no socketpair(), so these are two UDP sockets on loopback. */
bool system_socket_pair(int ends[2], Cause *cause)
{
    struct sockaddr_in addresses[2];
    for (int i = 0; i < 2; i++) {
        addresses[i] = (struct sockaddr_in){.sin_family = AF_INET};
        addresses[i].sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        struct sockaddr *address = (struct sockaddr *)&addresses[i];
        int size = sizeof addresses[i];
        if (!open_socket(AF_INET, SOCK_DGRAM, &ends[i]) ||
            bind((SOCKET)ends[i], address, size) != 0 ||
            getsockname((SOCKET)ends[i], address, &size) != 0)
            return fail(cause);
    }
    for (int i = 0; i < 2; i++) {
        if (connect((SOCKET)ends[i], (struct sockaddr *)&addresses[!i], sizeof *addresses) != 0)
            return fail(cause);
    }
    return true;
}

static bool note_moved(int moved, size_t *size, Cause *cause)
{
    *size = moved < 0 ? 0 : (size_t)moved;
    return moved >= 0 || WSAGetLastError() == WSAEWOULDBLOCK || fail(cause);
}

bool system_send(int descriptor, const void *bytes, size_t count, size_t *size, Cause *cause)
{
    return note_moved(send((SOCKET)descriptor, bytes, (int)MIN(count, INT_MAX), 0), size, cause);
}

bool system_receive(int descriptor, void *bytes, size_t capacity, size_t *size, Cause *cause)
{
    const int received = recv((SOCKET)descriptor, bytes, (int)MIN(capacity, INT_MAX), 0);
    if (received == 0)
        snprintf(cause->text, sizeof cause->text, "the daemon closed it");
    return note_moved(received, size, cause) && received != 0;
}

static void watch(fd_set *set, int descriptor)
{
    if (descriptor != NO_SOCKET)
        set->fd_array[set->fd_count++] = (SOCKET)descriptor;
}

/* Before 2020, WSAPoll() never reported a connection that was refused. */
Readiness system_wait(int descriptor, bool wants_write, int waker, int timeout_ms)
{
    fd_set readable = {0};
    fd_set writable = {0};
    fd_set failed = {0};
    watch(&readable, descriptor);
    watch(&readable, waker);
    watch(&writable, wants_write ? descriptor : NO_SOCKET);
    watch(&failed, descriptor);
    if (readable.fd_count == 0) { /* select() would fail */
        Sleep(timeout_ms < 0 ? INFINITE : (DWORD)timeout_ms);
        return (Readiness){0};
    }
    struct timeval timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000};
    const int count = select(0, &readable, &writable, &failed, timeout_ms < 0 ? NULL : &timeout);
    const bool is_woken = count > 0 && FD_ISSET((SOCKET)waker, &readable);
    return (Readiness){count < 0 || count > (int)is_woken, is_woken};
}

void system_shut_down(int descriptor)
{
    if (descriptor != NO_SOCKET)
        shutdown((SOCKET)descriptor, SD_BOTH);
}

void system_close(int descriptor)
{
    if (descriptor != NO_SOCKET)
        closesocket((SOCKET)descriptor);
}
