#include <getopt.h>
#include <stdlib.h>

#include "base/log.h"
#include "server/server.h"

/* For jemalloc. Any thread may fill the cache: with an arena each, what one evicted would be of no
 * use to the next, and the process would grow to several times the budget. And what is evicted is
 * soon wanted again, so free pages go back to the system slowly. */
const char *malloc_conf = "narenas:1,dirty_decay_ms:60000";

enum {
    EXIT_USAGE = 2
};

static const char usage[] =
    "Usage: terraind [--config FILE] [--listen HOST:PORT] [--data DIR] [--workers N]\n"
    "\n"
    "Serves level-of-detail terrain over MessagePack-RPC. Flags override the file.\n"
    "\n"
    "  --config FILE       the world and the server's settings; default: a noise world\n"
    "  --listen HOST:PORT  default: 127.0.0.1:7373; port 0 picks a free one\n"
    "  --data DIR          where the world's data is kept\n"
    "  --workers N         default: the number of cores\n"
    "  --check             read the config and its files, print what they mean, and exit\n"
    "  --restore FILE      make a backup the data folder's world, and exit\n"
    "  --help, --version\n";

/* Exits where there is nothing to run. */
static Flags read_flags(int argc, char **argv, const char **backup, bool *check)
{
    static const struct option options[] = {
        {"config", required_argument, NULL, 'c'},
        {"listen", required_argument, NULL, 'l'},
        {"data", required_argument, NULL, 'd'},
        {"workers", required_argument, NULL, 'w'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
        {"restore", required_argument, NULL, 'r'},
        {"check", no_argument, NULL, 'k'},
        {0},
    };
    Flags flags = {0};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'c':
            flags.config = optarg;
            break;
        case 'l':
            flags.listen = optarg;
            break;
        case 'd':
            flags.data = optarg;
            break;
        case 'w':
            flags.workers = optarg;
            break;
        case 'r':
            *backup = optarg;
            break;
        case 'k':
            *check = true;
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
    if (optind < argc) {
        fprintf(stderr, "terraind: unexpected argument %s; name a file with --config\n",
                text_quote_string(argv[optind]).text);
        exit(EXIT_USAGE);
    }
    return flags;
}

static bool restore(const Config *config, const char *backup, Error *error)
{
    WorldSettings settings = config_world_settings(config);
    if (!world_restore(&settings, backup, error))
        return false;
    printf("restored %s into %s\n", backup, settings.folder);
    return true;
}

static bool serve(const Config *config, Error *error)
{
    Server *server = server_open(config, error);
    if (server) {
        server_run(server);
        server_close(server);
    }
    log_report_floods(true);
    return server != NULL;
}

int main(int argc, char **argv)
{
    const char *backup = NULL;
    bool check = false;
    Flags flags = read_flags(argc, argv, &backup, &check);
    Config config;
    Error error;
    bool ok = config_load(&config, &flags, &error);
    if (ok && check)
        config_report(&config, stdout);
    else if (ok)
        ok = backup ? restore(&config, backup, &error) : serve(&config, &error);
    if (!ok)
        log_write(LOG_ERROR, "%s", error.message);
    config_free(&config);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
