#include "support/disk.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static atomic_bool armed, stays_broken, kills;
static atomic_int countdown;

void disk_fail_after(int healthy, bool for_good)
{
    countdown = healthy;
    stays_broken = for_good;
    armed = true;
}

void disk_kill_after(int healthy)
{
    kills = true;
    disk_fail_after(healthy, true);
}

bool disk_heal(void)
{
    armed = false;
    return countdown < 0;
}

static bool fails(int cause)
{
    int left = armed ? countdown-- : 1;
    if (left > 0 || (left < 0 && !stays_broken))
        return false;
    if (kills)
        raise(SIGKILL);
    errno = cause;
    return true;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t offset)
{
    /* A raw system call would have to split the offset on a 32-bit processor. */
    struct iovec whole = {(void *)bytes, size};
    return fails(countdown % 2 ? EIO : ENOSPC) ? -1 : pwritev64(fd, &whole, 1, offset);
}

static int sync_by(long call, int fd)
{
    const char *delay = getenv("SYNC_DELAY_US");
    if (delay)
        usleep((useconds_t)strtoul(delay, NULL, 10));
    return fails(EIO) ? -1 : (int)syscall(call, fd);
}

int fsync(int fd)
{
    return sync_by(SYS_fsync, fd);
}

int fdatasync(int fd)
{
    return sync_by(SYS_fdatasync, fd);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
