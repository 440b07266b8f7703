/* terraind's command line. Read once, at start. */
#pragma once

#include "config/server.h"

typedef enum RunMode {
    RUN_SERVE,
    RUN_WATCH,
    RUN_CHECK,
    RUN_RESTORE,
    RUN_COPY_TO_POSTGRES,
    RUN_COPY_TO_SQLITE,
} RunMode;

/* The strings point into argv. */
typedef struct CommandLine {
    RunMode mode;
    Flags flags;
    const char *backup; /* the file for RUN_RESTORE */
} CommandLine;

/* Exits the process after --help or --version, and after a mistake in the arguments. */
CommandLine command_line_parse(int argc, char **argv);
