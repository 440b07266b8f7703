/* A file that a command writes. It takes its name only when it is whole and on disk, so a failure
 * leaves an older file as it was. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "cli/cli.h"

typedef struct OutputFile {
    const char *path;
    char *partial;
    FILE *stream;
} OutputFile;

bool output_open(Cli *cli, OutputFile *file, const char *path, mode_t mode);

/* Gives the file its name if nothing has failed, and otherwise deletes it. Call this whether or not
 * output_open() succeeded. */
void output_close(Cli *cli, OutputFile *file);
