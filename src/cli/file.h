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

/* Keeps it only if nothing has failed. Call it whether or not opening worked. */
void output_close(Cli *cli, OutputFile *file);
