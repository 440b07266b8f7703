#include "server/command_line.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_USAGE = 2
};

static const char usage[] =
    "Usage: terraind [--config FILE] [--listen HOST:PORT] [--data DIR] [--workers N] [--watch]\n"
    "\n"
    "Serves level-of-detail terrain over MessagePack-RPC. Flags override the file.\n"
    "\n"
    "  --config FILE       the world and the server's settings; default: a noise world\n"
    "  --listen HOST:PORT  default: 127.0.0.1:7373; port 0 picks a free one\n"
    "  --data DIR          where the world's data is kept\n"
    "  --workers N         default: the number of cores\n"
    "  --watch             reload the world when the config, or a file that it reads, is saved\n"
    "  --check             check the config, its files and the stored world, and exit\n"
    "  --restore FILE      make a backup the world, and exit\n"
    "  --copy-to STORE     copy the world to postgres or to sqlite, verify it, and exit\n"
    "  --help, --version\n";

static const struct option options[] = {
    {"config", required_argument, NULL, 'c'},
    {"listen", required_argument, NULL, 'l'},
    {"data", required_argument, NULL, 'd'},
    {"workers", required_argument, NULL, 'w'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
    {"restore", required_argument, NULL, 'r'},
    {"copy-to", required_argument, NULL, 't'},
    {"check", no_argument, NULL, 'k'},
    {"watch", no_argument, NULL, 'a'},
    {0},
};

static _Noreturn void misused(const char *cause, const char *word)
{
    fprintf(stderr, "terraind: %s%s\n", cause, word ? text_quote_string(word).text : "");
    exit(EXIT_USAGE);
}

static RunMode copy_mode(const char *store)
{
    if (strcmp(store, "postgres") == 0)
        return RUN_COPY_TO_POSTGRES;
    if (strcmp(store, "sqlite") == 0)
        return RUN_COPY_TO_SQLITE;
    misused("--copy-to takes postgres or sqlite, not ", store);
}

CommandLine command_line_parse(int argc, char **argv)
{
    CommandLine line = {.mode = RUN_SERVE};
    const char *copy_to = NULL;
    int mode_count = 0;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'c':
            line.flags.config = optarg;
            break;
        case 'l':
            line.flags.listen = optarg;
            break;
        case 'd':
            line.flags.data = optarg;
            break;
        case 'w':
            line.flags.workers = optarg;
            break;
        case 'a':
            line.mode = RUN_WATCH;
            mode_count++;
            break;
        case 'k':
            line.mode = RUN_CHECK;
            mode_count++;
            break;
        case 'r':
            line.mode = RUN_RESTORE;
            line.backup = optarg;
            mode_count++;
            break;
        case 't':
            copy_to = optarg;
            mode_count++;
            break;
        case 'h':
        case 'v':
            fputs(option == 'h' ? usage : "terraind " TERRAIN_VERSION "\n", stdout);
            exit(EXIT_SUCCESS);
        default:
            fputs("Try terraind --help.\n", stderr);
            exit(EXIT_USAGE);
        }
    }
    if (optind < argc)
        misused("name a file with --config; unexpected argument ", argv[optind]);
    if (mode_count > 1)
        misused("give only one of --watch, --check, --restore and --copy-to", NULL);
    if (line.mode == RUN_WATCH && !line.flags.config)
        misused("--watch needs a file to watch; name it with --config", NULL);
    if (copy_to)
        line.mode = copy_mode(copy_to);
    return line;
}
