/* A backup is sent piece by piece, so the daemon never writes to a path that a client names.
 * The session owns the copy's descriptor between requests, and the task owns it during one. */
#include <unistd.h>

#include "base/file.h"
#include "server/methods/methods.gen.h"
#include "server/session/task.h"

#define PIECE_BYTES (2 * MIB)

typedef struct BackupTask {
    Task task;
    Backup backup;
    uint64_t offset;
    Buffer piece;
} BackupTask;

static void close_backup(Backup *backup)
{
    if (backup->fd >= 0)
        close(backup->fd);
    backup->fd = -1;
}

static Outcome backup_run(Read *read, const Reader *reader, int64_t deadline)
{
    (void)reader, (void)deadline;
    BackupTask *job = (BackupTask *)read;
    Backup *backup = &job->backup;
    if (job->offset == 0) {
        close_backup(backup);
        if (!read_back_up(read, backup))
            return OUTCOME_FAILED;
    }
    size_t size = MIN(backup->size - job->offset, PIECE_BYTES);
    bool ok = (buffer_reserve(&job->piece, size) || error_no_memory(&read->error)) &&
              (pread(backup->fd, job->piece.data, size, (off_t)job->offset) == (ssize_t)size ||
               file_failed(&read->error, "read", "the backup"));
    job->piece.size = ok ? size : 0;
    if (!ok || job->offset + size == backup->size)
        close_backup(backup);
    return ok ? OUTCOME_DONE : OUTCOME_FAILED;
}

static void backup_write(Task *task, Buffer *out)
{
    BackupTask *job = (BackupTask *)task;
    const Bytes piece = {job->piece.data, job->piece.size};
    wire_pack_backup_result(
        out, &(WireBackupResult){job->backup.revision, job->backup.size, job->offset, piece});
    close_backup(&task->session->backup);
    task->session->backup = job->backup;
    job->backup.fd = -1;
}

static void backup_release(Task *task)
{
    close_backup(&((BackupTask *)task)->backup);
    buffer_free(&((BackupTask *)task)->piece);
}

bool method_backup(Call *call, const WireBackupArgs *args)
{
    static const TaskKind kind = {backup_run, backup_write, backup_release, .uses_store = true};
    Backup *held = &call->session->backup;
    if (args->offset > 0 && (held->fd < 0 || args->offset >= held->size))
        return FAIL(&call->error, ERROR_BAD_REQUEST,
                    "offset is in no backup; start one with offset 0, and await each piece");
    BackupTask *job = task_create(call, &kind, sizeof *job);
    if (!job)
        return false;
    job->backup = *held;
    job->offset = args->offset;
    held->fd = -1;
    task_start(&job->task, (Moment){0}, PIECE_BYTES);
    return true;
}
