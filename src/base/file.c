#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_failed(Error *error, const char *action, const char *path)
{
    return FAIL(error, ERROR_UNAVAILABLE, "cannot %s %s: %s", action, path, strerror(errno));
}

static bool sync_path(const char *path, Error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = (fd >= 0 && fsync(fd) == 0) || file_failed(error, "sync", path);
    if (fd >= 0)
        close(fd);
    return ok;
}

typedef struct Folder {
    char path[PATH_MAX];
} Folder;

static Folder parent_of(const char *path)
{
    Folder copy;
    Folder parent;
    snprintf(copy.path, sizeof copy.path, "%s", path);
    snprintf(parent.path, sizeof parent.path, "%s", dirname(copy.path));
    return parent;
}

bool folder_create(const char *path, Error *error)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        errno = ENOTDIR;
        return S_ISDIR(status.st_mode) || file_failed(error, "use", path);
    }
    if (errno != ENOENT || !path[0])
        return file_failed(error, "make the folder", path);
    Folder parent = parent_of(path);
    if (!folder_create(parent.path, error))
        return false;
    if (mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
        return file_failed(error, "make the folder", path);
    return sync_path(parent.path, error);
}

bool file_install(const char *from, const char *to, Error *error)
{
    return sync_path(from, error) && (rename(from, to) == 0 || file_failed(error, "write", to)) &&
           sync_path(parent_of(to).path, error);
}

bool file_install_if_new(const char *from, const char *to, Error *error)
{
    /* link() never replaces a file, but some file systems have no links and need rename(). */
    return sync_path(from, error) &&
           (link(from, to) == 0 || errno == EEXIST || rename(from, to) == 0 ||
            file_failed(error, "write", to)) &&
           sync_path(parent_of(to).path, error);
}
