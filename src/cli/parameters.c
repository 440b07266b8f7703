/* Parses the command line. getopt is not used, because it would take a negative coordinate for an
 * option. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/cli.h"

enum {
    MAX_COMMANDS = 32
};

static const Parameter common[MAX_PARAMETERS] = {
    {"--server", "HOST:PORT", "or tls://HOST:PORT; default: $TERRAIN_SERVER, or 127.0.0.1:7373"},
    {"--ca-file", "FILE", "trust these authorities for tls://, and not the system's"},
    {"--config", "FILE", "a world on this machine: use its address and its tokens"},
    {"--data", "DIR", "use the tokens in this data folder"},
    {"--token-file", "FILE", "default: $TERRAIN_TOKEN; for edits, then the default world's"},
    {"--json", NULL, "print JSON, for scripts"},
    {"--help", NULL, "show this help"},
    {"--version", NULL, "show the version"},
};

void cli_fail(Cli *cli, TerrainCode code, const char *format, ...)
{
    if (!cli_ok(cli))
        return;
    va_list args;
    va_start(args, format);
    vsnprintf(cli->error.message, sizeof cli->error.message, format, args);
    va_end(args);
    cli->error.code = code;
}

static bool is_option(const char *word)
{
    return strncmp(word, "--", 2) == 0;
}

const char *cli_text(const Cli *cli, const char *name)
{
    for (int i = 0; i < cli->argument_count; i++) {
        if (strcmp(cli->arguments[i].parameter->name, name) == 0)
            return cli->arguments[i].text;
    }
    return NULL;
}

static void add_argument(Cli *cli, const Parameter *parameter, const char *text)
{
    if (cli_text(cli, parameter->name))
        CLI_MISUSED(cli, "%s is given twice", parameter->name);
    else
        cli->arguments[cli->argument_count++] = (Argument){parameter, text};
}

static const Parameter *find_option(Cli *cli, const char *name, size_t size)
{
    const Parameter *const lists[] = {common, cli->command ? cli->command->parameters : NULL};
    const char *names[2 * MAX_PARAMETERS + 1] = {0};
    int count = 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const Parameter *each = lists[i]; each && each->name; each++) {
            if (strlen(each->name) == size && strncmp(each->name, name, size) == 0)
                return each;
            if (is_option(each->name))
                names[count++] = each->name;
        }
    }
    CLI_MISUSED(cli, "unknown option %s; the nearest is %s", text_quote(name, size).text,
                text_nearest(names, name, size));
    return NULL;
}

/* Returns 1 if the option took `next` as its value, and otherwise 0. */
static int take_option(Cli *cli, const char *word, const char *next)
{
    size_t size = strcspn(word, "=");
    const char *attached = word[size] ? word + size + 1 : NULL;
    const Parameter *option = find_option(cli, word, size);
    if (!option)
        return 0;
    const char *value = attached ? attached : next;
    if (!option->value && attached)
        CLI_MISUSED(cli, "%s takes no value", option->name);
    else if (option->value && !value)
        CLI_MISUSED(cli, "%s needs a value: %s", option->name, option->value);
    else
        add_argument(cli, option, option->value ? value : "");
    return option->value && !attached;
}

static void take_command(Cli *cli, const Command *const *commands, const char *word)
{
    const char *names[MAX_COMMANDS + 1] = {0};
    for (int i = 0; commands[i]; i++)
        names[i] = commands[i]->name;
    int found = text_find(names, word, strlen(word));
    if (found >= 0) {
        cli->command = commands[found];
    } else {
        CLI_MISUSED(cli, "unknown command %s; the nearest is %s", text_quote_string(word).text,
                    text_nearest(names, word, strlen(word)));
    }
}

static const Parameter *next_positional(const Cli *cli)
{
    const Parameter *each = cli->command->parameters;
    while (each->name && (is_option(each->name) || cli_text(cli, each->name)))
        each++;
    return each->name ? each : NULL;
}

void cli_parse(Cli *cli, const Command *const *commands, int argc, char **argv)
{
    for (int i = 1; i < argc && cli_ok(cli); i++) {
        const char *word = argv[i];
        if (strcmp(word, "-h") == 0 || (!cli->command && strcmp(word, "help") == 0))
            word = "--help";
        if (is_option(word))
            i += take_option(cli, word, argv[i + 1]);
        else if (!cli->command)
            take_command(cli, commands, word);
        else if (next_positional(cli))
            add_argument(cli, next_positional(cli), word);
        else
            CLI_MISUSED(cli, "unexpected argument %s", text_quote_string(word).text);
    }
    if (cli_text(cli, "--help") || cli_text(cli, "--version"))
        return;
    if (!cli->command)
        CLI_MISUSED(cli, "no command given");
    else if (next_positional(cli))
        CLI_MISUSED(cli, "%s needs %s", cli->command->name, next_positional(cli)->name);
}

static void print_parameters(const Parameter *parameters)
{
    for (const Parameter *each = parameters; each->name; each++) {
        int width = printf("  %s %s", each->name, each->value ? each->value : "");
        printf("%*s%s\n", MAX(26 - width, 2), "", each->help);
    }
}

void cli_print_help(const Cli *cli, const Command *const *commands)
{
    const Command *command = cli->command;
    if (command) {
        printf("Usage: terrainctl %s", command->name);
        for (const Parameter *each = command->parameters; each->name && !is_option(each->name);
             each++)
            printf(" %s", each->name);
        printf(" [OPTION...]\n\n%s\n\n", command->summary);
        print_parameters(command->parameters);
    } else {
        printf("Usage: terrainctl COMMAND [OPTION...]\n\n");
        for (int i = 0; commands[i]; i++)
            printf("  %-9s %s\n", commands[i]->name, commands[i]->summary);
        printf("\nEach command has its own --help.\n\n");
    }
    print_parameters(common);
}

void cli_integer(Cli *cli, const char *name, int32_t min, int32_t max, int32_t *integer)
{
    const char *text = cli_text(cli, name);
    int64_t read = *integer;
    Error cause;
    if (text && !text_integer(text, min, max, &read, &cause))
        CLI_MISUSED(cli, "%s: %s", name, cause.message);
    *integer = (int32_t)read;
}

void cli_numbers(Cli *cli, const char *name, double *numbers, int count)
{
    const char *text = cli_text(cli, name);
    Error cause;
    if (text && !text_numbers(text, numbers, count, count, &cause))
        CLI_MISUSED(cli, "%s: %s%s", name, cause.message, count == 3 ? ", as in 0,-1.5,2" : "");
}

void cli_number(Cli *cli, const char *name, double *number)
{
    cli_numbers(cli, name, number, 1);
}

void cli_vector(Cli *cli, const char *name, TerrainVec3 *vector)
{
    double numbers[3] = {vector->x, vector->y, vector->z};
    cli_numbers(cli, name, numbers, 3);
    *vector = (TerrainVec3){numbers[0], numbers[1], numbers[2]};
}

void cli_choice(Cli *cli, const char *name, const char *const *choices, int *choice)
{
    const char *text = cli_text(cli, name);
    int found = text ? text_find(choices, text, strlen(text)) : *choice;
    if (found < 0)
        CLI_MISUSED(cli, "%s must be %s", name, text_choices(choices).text);
    else
        *choice = found;
}

CliWords cli_words(Cli *cli, const char *name)
{
    const char *text = cli_text(cli, name);
    if (!text)
        return (CliWords){0};
    const CliWords words = {calloc(strlen(text) + 1, sizeof *words.items), strdup(text)};
    if (!words.items || !words.text) {
        cli_fail(cli, TERRAIN_OTHER, "out of memory");
        return words;
    }
    char *rest;
    const char **next = words.items;
    for (char *word = strtok_r(words.text, ", ", &rest); word; word = strtok_r(NULL, ", ", &rest))
        *next++ = word;
    return words;
}

void cli_words_free(CliWords *words)
{
    free(words->items);
    free(words->text);
}

bool cli_revision(Cli *cli, const char *name, uint64_t *revision)
{
    const char *text = cli_text(cli, name);
    int64_t read = 0;
    Error cause;
    if (text && !text_integer(text, 0, INT64_MAX, &read, &cause))
        CLI_MISUSED(cli, "%s: %s", name, cause.message);
    *revision = (uint64_t)read;
    return text != NULL;
}

TerrainMoment cli_moment(Cli *cli)
{
    TerrainMoment moment;
    moment.kind = cli_revision(cli, "--at", &moment.revision) ? TERRAIN_EXACTLY : TERRAIN_LATEST;
    return moment;
}
