#include "server/systemd.h"

#ifdef HAVE_SYSTEMD

#include <sys/socket.h>
#include <systemd/sd-daemon.h>

#include "base/util.h"

bool systemd_take_socket(int *descriptor, Error *error)
{
    int count = sd_listen_fds(true);
    *descriptor = count > 0 ? SD_LISTEN_FDS_START : -1;
    return count <= 0 ||
           (count == 1 && sd_is_socket_inet(*descriptor, AF_UNSPEC, SOCK_STREAM, true, 0) > 0) ||
           FAIL(error, ERROR_BAD_REQUEST,
                "the socket unit must have one ListenStream, on a TCP port");
}

void systemd_ready(void)
{
    sd_notify(false, "READY=1");
}

void systemd_stopping(void)
{
    sd_notify(false, "STOPPING=1");
}

void systemd_still_alive(void)
{
    static int64_t last_told;
    uint64_t allowed;
    if (sd_watchdog_enabled(false, &allowed) > 0 &&
        (uint64_t)((clock_now() - last_told) / MICROSECOND) >= allowed / 4) {
        last_told = clock_now();
        sd_notify(false, "WATCHDOG=1");
    }
}

#else

bool systemd_take_socket(int *descriptor, Error *error)
{
    (void)error;
    *descriptor = -1;
    return true;
}

void systemd_ready(void)
{
}

void systemd_stopping(void)
{
}

void systemd_still_alive(void)
{
}

#endif
