#include "engine/store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "base/util.h"

enum {
    ACKNOWLEDGED_SIZE = 21,
    LANDMARK_SIZE = EPOCH_SIZE + 2 * ACKNOWLEDGED_SIZE,
};

/* SQLite keeps one database in files with these suffixes. */
static const char *const suffixes[] = {"-wal", "-shm", "-journal", ""};

typedef struct FilePath {
    char text[PATH_MAX + 16];
} FilePath;

static FilePath path_in(const DataFolder *folder, const char *name)
{
    FilePath path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder->path, name);
    return path;
}

static bool take_lock(DataFolder *folder, Error *error)
{
    const FilePath path = path_in(folder, "lock");
    folder->lock = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (folder->lock >= 0 && flock(folder->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        return file_failed(error, "lock", path.text);
    return FAIL(error, ERROR_CONFLICT,
                "the data folder %s is in use by another terraind; stop that one, or give --data",
                folder->path);
}

static bool find_paths(DataFolder *folder, const char *path, Error *error)
{
    /* The path is made absolute so that SQLite cannot take it for a URI. A missing folder keeps the
     * path as given, since SQLite opens nothing there. */
    folder->path = realpath(path, NULL);
    if (!folder->path && errno == ENOENT)
        folder->path = strdup(path);
    if (!folder->path)
        return file_failed(error, "use", path);
    folder->store = text_format("%s/world.sqlite", folder->path);
    folder->scratch = text_format("%s/scratch.sqlite", folder->path);
    return (folder->store && folder->scratch) || error_no_memory(error);
}

static DataFolder *folder_at(const char *path, Error *error)
{
    DataFolder *folder = malloc(sizeof *folder);
    if (!folder) {
        error_no_memory(error);
        return NULL;
    }
    *folder = (DataFolder){.lock = -1,
                           .landmark = -1,
                           .writing = PTHREAD_MUTEX_INITIALIZER,
                           .next_to_write = PTHREAD_MUTEX_INITIALIZER};
    if (find_paths(folder, path, error))
        return folder;
    folder_close(folder);
    return NULL;
}

DataFolder *folder_open(const char *path, Error *error)
{
    DataFolder *folder = folder_create(path, error) ? folder_at(path, error) : NULL;
    if (!folder || !take_lock(folder, error)) {
        folder_close(folder);
        return NULL;
    }
    folder_clear_scratch(folder);
    return folder;
}

DataFolder *folder_open_to_read(const char *path, Error *error)
{
    DataFolder *folder = folder_at(path, error);
    if (!folder)
        return NULL;
    const FilePath lock = path_in(folder, "lock");
    folder->lock = open(lock.text, O_RDONLY | O_CLOEXEC);
    if (folder->lock >= 0 || errno == ENOENT)
        return folder;
    file_failed(error, "read", lock.text);
    folder_close(folder);
    return NULL;
}

void folder_close(DataFolder *folder)
{
    if (!folder)
        return;
    if (folder->lock >= 0)
        close(folder->lock);
    if (folder->landmark >= 0)
        close(folder->landmark);
    free(folder->path);
    free(folder->store);
    free(folder->scratch);
    free(folder);
}

void folder_begin_writing(DataFolder *folder)
{
    pthread_mutex_lock(&folder->next_to_write);
    pthread_mutex_lock(&folder->writing);
    pthread_mutex_unlock(&folder->next_to_write);
}

void folder_end_writing(DataFolder *folder)
{
    pthread_mutex_unlock(&folder->writing);
}

void folder_note_acknowledged(const DataFolder *folder, uint64_t revision)
{
    char text[ACKNOWLEDGED_SIZE + 1];
    snprintf(text, sizeof text, "%020" PRIu64 "\n", revision);
    if (pwrite(folder->lock, text, ACKNOWLEDGED_SIZE, 0) != ACKNOWLEDGED_SIZE)
        log_write(LOG_WARNING, "cannot note revision %" PRIu64 " in the lock file", revision);
}

uint64_t folder_last_acknowledged(const DataFolder *folder)
{
    char text[ACKNOWLEDGED_SIZE + 1] = "";
    bool whole = pread(folder->lock, text, ACKNOWLEDGED_SIZE, 0) == ACKNOWLEDGED_SIZE;
    return whole ? strtoull(text, NULL, 10) : 0;
}

bool folder_check_acknowledged(const DataFolder *folder, uint64_t acknowledged, uint64_t revision,
                               Error *error)
{
    return acknowledged <= revision ||
           FAIL(error, ERROR_INTERNAL,
                "the store in %s is damaged or missing: it ends at revision %" PRIu64
                ", but revision %" PRIu64 " was saved. Restore a backup with --restore, or delete "
                "the file named lock to go on without those edits",
                folder->path, revision, acknowledged);
}

void folder_write_landmark(DataFolder *folder, const Landmark *landmark)
{
    if (folder->landmark < 0)
        folder->landmark = open(path_in(folder, "landmark").text, O_WRONLY | O_CREAT | O_CLOEXEC,
                                S_IRUSR | S_IWUSR);
    char text[LANDMARK_SIZE + 1];
    snprintf(text, sizeof text, "%32s %020" PRIu64 " %020" PRIu64 "\n", landmark->epoch,
             landmark->revision, landmark->checksum);
    if (pwrite(folder->landmark, text, LANDMARK_SIZE, 0) != LANDMARK_SIZE)
        log_write(LOG_WARNING, "cannot note revision %" PRIu64 " in the landmark file",
                  landmark->revision);
}

bool folder_read_landmark(const DataFolder *folder, Landmark *landmark)
{
    char text[LANDMARK_SIZE + 1] = "";
    int fd = open(path_in(folder, "landmark").text, O_RDONLY | O_CLOEXEC);
    bool whole = fd >= 0 && read(fd, text, LANDMARK_SIZE) == LANDMARK_SIZE;
    if (fd >= 0)
        close(fd);
    *landmark = (Landmark){.revision = strtoull(text + EPOCH_SIZE, NULL, 10),
                           .checksum = strtoull(text + EPOCH_SIZE + ACKNOWLEDGED_SIZE, NULL, 10)};
    memcpy(landmark->epoch, text, EPOCH_SIZE - 1);
    return whole;
}

void folder_forget_landmark(const DataFolder *folder)
{
    unlink(path_in(folder, "landmark").text);
}

void folder_clear_scratch(const DataFolder *folder)
{
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char path[PATH_MAX + 32];
        snprintf(path, sizeof path, "%s%s", folder->scratch, suffixes[i]);
        unlink(path);
    }
}

bool folder_set_store_aside(const DataFolder *folder, Error *error)
{
    char kept[PATH_MAX + 32];
    int number = 0;
    do
        snprintf(kept, sizeof kept, "%s/replaced-%d.sqlite", folder->path, ++number);
    while (access(kept, F_OK) == 0);

    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char from[sizeof kept];
        char to[sizeof kept + 16];
        snprintf(from, sizeof from, "%s%s", folder->store, suffixes[i]);
        snprintf(to, sizeof to, "%s%s", kept, suffixes[i]);
        if (rename(from, to) != 0 && errno != ENOENT)
            return file_failed(error, "rename", from);
    }
    if (access(kept, F_OK) == 0)
        log_write(LOG_INFO, "the store that was there is kept as %s", kept);
    return true;
}
