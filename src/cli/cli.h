/* What terrainctl's commands share. One thread.
 *
 * Parameters are read by name: "--lod" for an option, "LOD" for a positional one. The first failure
 * is kept and later calls do nothing; a parameter that was not given leaves its output as it was.
 */
#pragma once

#include <cJSON.h>
#include <terrain/terrain.h>

#include "base/buffer.h"
#include "base/text.h"
#include "base/util.h"
#include "config/token.h"
#include "core/vec3.h"
#include "wire/protocol.gen.h"

enum {
    MAX_PARAMETERS = 20
};

typedef struct Parameter {
    const char *name;
    const char *value; /* what an option's value looks like; NULL for a switch or a positional */
    const char *help;
} Parameter;

typedef struct Cli Cli;

typedef struct Command {
    const char *name;
    const char *summary;
    /* Returns what to print, which the caller frees. NULL means that there is nothing to print, or
     * that the command failed. */
    cJSON *(*run)(Cli *cli);
    Parameter parameters[MAX_PARAMETERS]; /* the positional ones first */
    int variant;                          /* for commands that share a `run` */
} Command;

typedef struct Argument {
    const Parameter *parameter;
    const char *text;
} Argument;

struct Cli {
    const Command *command;
    Argument arguments[2 * MAX_PARAMETERS];
    int argument_count;
    TerrainClient *client;
    const char *epoch;                  /* the one that `client` first found */
    char address[sizeof(Address) + 16]; /* where `client` is connected */
    Token token;                        /* what `client` presented; may be empty */
    TerrainError error;
    bool is_patient; /* set before connecting: wait for replies however long they take */
    bool misused;    /* the failure is in the command line */
};

extern const Command info_command, stats_command, chunk_command, ray_command, export_command,
    dig_command, build_command, paint_command, smooth_command, flatten_command, watch_command,
    log_command, backup_command, open_command, sweep_command, map_command, load_command,
    grant_command, revoke_command, erode_command, grow_command, restore_command, copy_command,
    paste_command, undo_command, prune_command, move_command;

/* The commands of probe.c. The list ends with NULL. */
extern const Command *const probe_commands[];

/* Finds the command among `commands`, which ends with NULL, and sorts out its parameters. */
void cli_parse(Cli *cli, const Command *const *commands, int argc, char **argv);
void cli_print_help(const Cli *cli, const Command *const *commands);

static inline bool cli_ok(const Cli *cli)
{
    return cli->error.code == TERRAIN_OK;
}

void cli_fail(Cli *cli, TerrainCode code, const char *format, ...) PRINTF_LIKE(3, 4);

#define CLI_MISUSED(cli, ...)                                                                      \
    ((cli)->misused |= cli_ok(cli), cli_fail(cli, TERRAIN_BAD_REQUEST, __VA_ARGS__))

/* Returns a parameter's text: NULL if it was not given, and "" for a switch that was. */
const char *cli_text(const Cli *cli, const char *name);

void cli_integer(Cli *cli, const char *name, int32_t min, int32_t max, int32_t *integer);
void cli_number(Cli *cli, const char *name, double *number);
void cli_numbers(Cli *cli, const char *name, double *numbers, int count);
void cli_vector(Cli *cli, const char *name, TerrainVec3 *vector);
void cli_choice(Cli *cli, const char *name, const char *const *choices, int *choice);

typedef struct CliWords {
    const char **items; /* ends with NULL; NULL itself if the parameter was not given */
    char *text;
} CliWords;

/* Splits a parameter at its commas and spaces. The caller frees the result. */
CliWords cli_words(Cli *cli, const char *name);
void cli_words_free(CliWords *words);

/* Returns whether the parameter was given. */
bool cli_revision(Cli *cli, const char *name, uint64_t *revision);

// clang-format off
#define AT_PARAMETER {"--at", "REVISION", "read a recent revision; default: the latest"}
// clang-format on

/* Returns the revision that --at asks for, or else the latest. */
TerrainMoment cli_moment(Cli *cli);

/* Sets `client`, and presents the token of `role` if one can be found. Returns false if connecting
 * fails, or if anything failed before. */
bool cli_connect(Cli *cli, Role role);

/* Connects one more client as cli_connect() did. The caller closes it. NULL fails the Cli. */
TerrainClient *cli_new_client(Cli *cli);

/* `address`, less any "tls://". */
const char *cli_host_and_port(const Cli *cli);

/* Fails the Cli if the client has reconnected to another epoch since cli_connect(). A command that
 * joins many replies calls it last, because a revision names the same ground only within an epoch.
 */
void cli_check_epoch(Cli *cli);

/* Sets whether a client's decoded meshes travel as `lattice` or as `packed`. Fails the Cli if the
 * daemon lacks the one that is asked for. */
bool cli_set_lattice(Cli *cli, TerrainClient *client, bool is_on);

/* Prints a result as one line of JSON under --json, and otherwise as a table. */
void cli_print(const Cli *cli, const cJSON *result);

/* Prints one of a series of results on a single line, and frees it. */
void cli_print_line(Cli *cli, cJSON *line);

/* Prints the text alone on a line. */
void cli_print_text_line(const char *text);

void cli_flush(Cli *cli);

cJSON *json_at_revision(uint64_t revision);
void json_add_vector(cJSON *object, const char *key, TerrainVec3 vector);
void json_add_counts(cJSON *object, TerrainCounts counts);
