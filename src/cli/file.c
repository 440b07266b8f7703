#include "cli/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

static void write_failed(Cli *cli, const OutputFile *file)
{
    cli_fail(cli, TERRAIN_OTHER, "cannot write %s: %s", file->path, strerror(errno));
}

bool output_open(Cli *cli, OutputFile *file, const char *path, mode_t mode)
{
    *file = (OutputFile){path, text_format("%s.%ld.partial", path, (long)getpid()), NULL};
    int fd =
        file->partial ? open(file->partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode) : -1;
    file->stream = fd < 0 ? NULL : fdopen(fd, "wb");
    if (!file->stream)
        write_failed(cli, file);
    return cli_ok(cli);
}

void output_close(Cli *cli, OutputFile *file)
{
    if (file->stream) {
        bool failed = ferror(file->stream);
        if (fclose(file->stream) != 0 || failed)
            write_failed(cli, file);
        Error cause;
        if (cli_ok(cli) && !file_install(file->partial, file->path, &cause))
            cli_fail(cli, TERRAIN_OTHER, "%s", cause.message);
        unlink(file->partial);
    }
    free(file->partial);
}
