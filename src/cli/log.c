/* `log` and `watch`, which print one line for each edit, and `prune`. */
#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/edit.h"

enum {
    PAGE_ENTRIES = 1000
};

static TerrainBox read_box_options(Cli *cli)
{
    TerrainBox box = {{-DBL_MAX, -DBL_MAX, -DBL_MAX}, {DBL_MAX, DBL_MAX, DBL_MAX}};
    cli_vector(cli, "--min", &box.min);
    cli_vector(cli, "--max", &box.max);
    return box;
}

/* Returns a time option as seconds since 1970, or 0 if it was not given. */
static double read_time(Cli *cli, const char *name)
{
    static const char *const formats[] = {"%FT%TZ", "%FT%T", "%F %T", "%FT%R", "%F %R", "%F"};
    static const char units[] = "smhd";
    static const double unit_seconds[] = {1, 60, 3600, 86400};
    const char *text = cli_text(cli, name);
    if (!text)
        return 0;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct tm parts = {0};
        const char *end = strptime(text, formats[i], &parts);
        if (end && !*end)
            return MAX((double)timegm(&parts), DBL_MIN);
    }
    char *unit;
    double count = strtod(text, &unit);
    const char *found = unit > text && strlen(unit) == 1 ? strchr(units, *unit) : NULL;
    if (found && count >= 0)
        return (double)time(NULL) - count * unit_seconds[found - units];
    CLI_MISUSED(
        cli, "%s must be a time in UTC, such as 2025-03-01T14:30, or an age, such as 15m, 2h or 7d",
        name);
    return 0;
}

TerrainSelection cli_filters(Cli *cli, TerrainBox *box)
{
    *box = read_box_options(cli);
    TerrainSelection filters = {.tag = cli_text(cli, "--tag"),
                                .box =
                                    cli_text(cli, "--min") || cli_text(cli, "--max") ? box : NULL,
                                .from_time = read_time(cli, "--from"),
                                .to_time = read_time(cli, "--to")};
    filters.has_since = cli_revision(cli, "--since", &filters.since);
    return filters;
}

TerrainLogQuery log_query_of(const TerrainSelection *filters)
{
    return (TerrainLogQuery){filters->since,     filters->tag,     filters->box,
                             filters->from_time, filters->to_time, PAGE_ENTRIES};
}

static cJSON *run_log(Cli *cli)
{
    TerrainBox box;
    const TerrainSelection filters = cli_filters(cli, &box);
    TerrainLogQuery query = log_query_of(&filters);
    cli->is_patient = true;
    for (bool more = cli_connect(cli, ROLE_EDIT); more; more = query.since > 0 && cli_ok(cli)) {
        TerrainLogPage *page = terrain_log(cli->client, &query, &cli->error);
        if (page && query.since + 1 < terrain_log_first(page)) {
            fprintf(stderr, "terrainctl: the edits before revision %" PRIu64 " have been pruned\n",
                    terrain_log_first(page));
        }
        for (size_t i = 0; page && i < page->count; i++)
            cli_print_line(cli, json_of_entry(page, i));
        query.since = page ? page->next : 0;
        terrain_free(page);
    }
    return NULL;
}

/* Returns the first revision from that time on, or the next to come if there is none. */
static uint64_t first_revision_from(Cli *cli, double time)
{
    const TerrainLogQuery query = {.from_time = time, .limit = 1};
    TerrainLogPage *page = terrain_log(cli->client, &query, &cli->error);
    const uint64_t first = page && page->count > 0 ? page->entries[0].result.revision
                                                   : terrain_info(cli->client)->revision + 1;
    terrain_free(page);
    return first;
}

static cJSON *run_prune(Cli *cli)
{
    uint64_t before;
    const bool has_before = cli_revision(cli, "--before", &before);
    const double keep_from = read_time(cli, "--keep");
    if (has_before == (cli_text(cli, "--keep") != NULL))
        CLI_MISUSED(cli, "prune needs either --before or --keep");
    cli->is_patient = true;
    if (cli_connect(cli, ROLE_EDIT) && !has_before)
        before = first_revision_from(cli, keep_from);
    TerrainPruneResult *pruned =
        cli_ok(cli) ? terrain_prune(cli->client, before, &cli->error) : NULL;
    if (!pruned)
        return NULL;
    cJSON *result = cJSON_CreateObject();
    cJSON_AddNumberToObject(result, "first", (double)pruned->first);
    terrain_free(pruned);
    return result;
}

static cJSON *run_watch(Cli *cli)
{
    TerrainWatch watch = {.box = read_box_options(cli)};
    int32_t count = -1;
    watch.has_since = cli_revision(cli, "--since", &watch.since);
    cli_integer(cli, "--count", 1, INT32_MAX, &count);
    if (!cli_connect(cli, ROLE_READ) || !terrain_watch(cli->client, &watch, &cli->error))
        return NULL;
    for (TerrainEvent event; count != 0 && cli_ok(cli) && terrain_poll(cli->client, -1, &event);) {
        cli->error = event.error;
        if (event.type == TERRAIN_EVENT_CHANGED) {
            cJSON *line = cJSON_CreateObject();
            cJSON_AddNumberToObject(line, "revision", (double)event.change->revision);
            json_add_box(line, event.change->box);
            cli_print_line(cli, line);
            count -= count > 0;
        }
        terrain_free(event.result);
    }
    return NULL;
}

const Command log_command = {
    .name = "log",
    .summary = "Show who changed what, oldest first",
    .run = run_log,
    .parameters = {FILTER_PARAMETERS},
};

const Command prune_command = {
    .name = "prune",
    .summary = "Forget old edits, which can then no longer be undone",
    .run = run_prune,
    .parameters =
        {
            {"--before", "REVISION", "the oldest revision to keep"},
            {"--keep", "TIME", "or keep the edits from this time on: UTC, or an age such as 30d"},
        },
};

const Command watch_command = {
    .name = "watch",
    .summary = "Show edits as they happen",
    .run = run_watch,
    .parameters =
        {
            BOX_PARAMETERS,
            {"--since", "REVISION", "start after this one; default: now"},
            {"--count", "N", "stop after this many"},
        },
};
