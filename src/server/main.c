#include <getopt.h>
#include <inttypes.h>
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
    "  --check             check the config, its files and the stored world, and exit\n"
    "  --restore FILE      make a backup the world, and exit\n"
    "  --copy-to STORE     copy the world to postgres or to sqlite, verify it, and exit\n"
    "  --help, --version\n";

/* What to do in place of serving. */
typedef struct Errand {
    bool check;
    const char *backup, *copy_to;
    int count;
} Errand;

static _Noreturn void misused(const char *cause, const char *word)
{
    fprintf(stderr, "terraind: %s%s\n", cause, word ? text_quote_string(word).text : "");
    exit(EXIT_USAGE);
}

static void check_errand(const Errand *errand)
{
    const char *store = errand->copy_to;
    if (errand->count > 1)
        misused("give only one of --check, --restore and --copy-to", NULL);
    if (store && strcmp(store, "postgres") != 0 && strcmp(store, "sqlite") != 0)
        misused("--copy-to takes postgres or sqlite, not ", store);
}

/* Exits where there is nothing to run. */
static Flags read_flags(int argc, char **argv, Errand *errand)
{
    static const struct option options[] = {
        {"config", required_argument, NULL, 'c'},  {"listen", required_argument, NULL, 'l'},
        {"data", required_argument, NULL, 'd'},    {"workers", required_argument, NULL, 'w'},
        {"help", no_argument, NULL, 'h'},          {"version", no_argument, NULL, 'v'},
        {"restore", required_argument, NULL, 'r'}, {"copy-to", required_argument, NULL, 't'},
        {"check", no_argument, NULL, 'k'},         {0},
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
        case 't':
        case 'k':
            *errand = (Errand){option == 'k', option == 'r' ? optarg : NULL,
                               option == 't' ? optarg : NULL, errand->count + 1};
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
    check_errand(errand);
    return flags;
}

static bool restore(const Config *config, const char *backup, Error *error)
{
    WorldSettings settings = config_world_settings(config);
    if (!world_restore(&settings, backup, error))
        return false;
    printf("restored %s into %s\n", backup,
           settings.store.postgres ? "PostgreSQL" : settings.store.folder);
    return true;
}

static bool copy(const Config *config, bool to_postgres, Error *error)
{
    StoreSettings settings = config_world_settings(config).store;
    CopyReport report;
    if (!settings.postgres)
        return FAIL(error, ERROR_BAD_REQUEST,
                    "--copy-to needs a config with postgres under [store]");
    if (!store_move(&settings, to_postgres, &report, error))
        return false;
    printf("copied %" PRIu64 " edits and %" PRIu64 " bricks to %s, and verified them\n",
           report.edits, report.bricks, to_postgres ? "PostgreSQL" : settings.folder);
    return true;
}

/* Fails where the stored world would refuse the config, or where the config needs one that is not
 * there. */
static bool inspect(const Config *config, StoredWorld *stored, Error *error)
{
    const StoreSettings settings = config_world_settings(config).store;
    const Error *doubt = &config->unless_stored;
    if (!store_inspect(&settings, stored, error))
        return false;
    if (doubt->code == ERROR_NONE)
        return true;
    if (stored->revision == 0) {
        *error = *doubt;
        return false;
    }
    log_write(LOG_WARNING, "the stored world keeps the heights that it was made with, but %s",
              doubt->message);
    return true;
}

static bool check(const Config *config, Error *error)
{
    StoredWorld stored;
    const bool is_known = inspect(config, &stored, error);
    /* A config may be checked where its store is out of reach, as on a build machine. */
    if (!is_known && (error->code != ERROR_UNAVAILABLE || config->unless_stored.code))
        return false;
    config_report(config, stdout);
    if (!is_known)
        log_write(LOG_WARNING, "the stored world was not checked: %s", error->message);
    else if (stored.revision == 0)
        puts("\nstored world: no edits");
    else
        printf("\nstored world: at revision %" PRIu64 ", and it fits\n", stored.revision);
    if (is_known && stored.needs_others_stopped)
        puts("This changes the world's definition, so first stop all of its daemons.");
    return true;
}

static bool serve(const Config *config, Error *error)
{
    if (config->unless_stored.code && !inspect(config, &(StoredWorld){0}, error))
        return false;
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
    Errand errand = {0};
    Flags flags = read_flags(argc, argv, &errand);
    Config config;
    Error error;
    bool ok = config_load(&config, &flags, &error);
    if (ok && errand.check)
        ok = check(&config, &error);
    else if (ok && errand.backup)
        ok = restore(&config, errand.backup, &error);
    else if (ok && errand.copy_to)
        ok = copy(&config, strcmp(errand.copy_to, "postgres") == 0, &error);
    else if (ok)
        ok = serve(&config, &error);
    if (!ok)
        log_write(LOG_ERROR, "%s", error.message);
    config_free(&config);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
