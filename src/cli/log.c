/* `log` and `watch`, which print one line for each edit. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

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

static void add_box(cJSON *object, TerrainBox box)
{
    json_add_vector(object, "min", box.min);
    json_add_vector(object, "max", box.max);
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

static cJSON *json_of_brush(const TerrainBrush *brush)
{
    const TerrainShape *shape = &brush->shape;
    const unsigned keys = (unsigned)shape->kind < KIND_COUNT ? kind_keys[shape->kind] : 0;
    cJSON *object = cJSON_CreateObject();
    cJSON_AddStringToObject(object, "op", terrain_op_name(brush->op));
    cJSON_AddStringToObject(object, "kind", terrain_shape_name(shape->kind));
    if (keys & 1U << SHAPE_CENTER)
        json_add_vector(object, "center", shape->center);
    if (keys & 1U << SHAPE_FROM)
        json_add_vector(object, "from", shape->from);
    if (keys & 1U << SHAPE_TO)
        json_add_vector(object, "to", shape->to);
    if (keys & 1U << SHAPE_HALF_SIZE)
        json_add_vector(object, "half_size", shape->half_size);
    if (keys & 1U << SHAPE_ROTATION)
        cJSON_AddItemToObject(object, "rotation", cJSON_CreateDoubleArray(shape->rotation, 4));
    if (keys & 1U << SHAPE_RADIUS)
        cJSON_AddNumberToObject(object, "radius", shape->radius);
    if (brush->op != TERRAIN_SUBTRACT && brush->op != TERRAIN_SMOOTH)
        cJSON_AddStringToObject(object, "material", shape->material);
    if (shape->blend > 0)
        cJSON_AddNumberToObject(object, "blend", shape->blend);
    if (brush->has_strength)
        cJSON_AddNumberToObject(object, "strength", brush->strength);
    if (brush->has_height)
        cJSON_AddNumberToObject(object, "height", brush->height);
    return object;
}

static cJSON *json_of_entry(const TerrainLogEntry *entry)
{
    char stamp[32] = "";
    struct tm utc;
    time_t seconds = (time_t)CLAMP(entry->time, 0, 1e11);
    strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&seconds, &utc));

    cJSON *object = json_of_edit(&entry->result);
    cJSON *volumes[] = {cJSON_DetachItemFromObject(object, "removed"),
                        cJSON_DetachItemFromObject(object, "added")};
    cJSON_AddStringToObject(object, "time", stamp);
    if (entry->edit.tag)
        cJSON_AddStringToObject(object, "tag", entry->edit.tag);
    if (entry->edit.id)
        cJSON_AddStringToObject(object, "id", entry->edit.id);
    cJSON *brushes = cJSON_AddArrayToObject(object, "brushes");
    for (size_t i = 0; i < entry->edit.brush_count; i++)
        cJSON_AddItemToArray(brushes, json_of_brush(&entry->edit.brushes[i]));
    cJSON_AddItemToObject(object, "removed", volumes[0]);
    cJSON_AddItemToObject(object, "added", volumes[1]);
    return object;
}

static cJSON *run_log(Cli *cli)
{
    TerrainBox box = read_box_options(cli);
    TerrainLogQuery query = {.tag = cli_text(cli, "--tag"),
                             .box = cli_text(cli, "--min") || cli_text(cli, "--max") ? &box : NULL,
                             .from_time = read_time(cli, "--from"),
                             .to_time = read_time(cli, "--to"),
                             .limit = PAGE_ENTRIES};
    cli_revision(cli, "--since", &query.since);
    cli->is_patient = true;
    for (bool more = cli_connect(cli, ROLE_EDIT); more; more = query.since > 0 && cli_ok(cli)) {
        TerrainLogPage *page = terrain_log(cli->client, &query, &cli->error);
        for (size_t i = 0; page && i < page->count; i++)
            cli_print_line(cli, json_of_entry(&page->entries[i]));
        query.since = page ? page->next : 0;
        terrain_free(page);
    }
    return NULL;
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
            add_box(line, event.change->box);
            cli_print_line(cli, line);
            count -= count > 0;
        }
        terrain_free(event.result);
    }
    return NULL;
}

// clang-format off
#define BOX_PARAMETERS \
    {"--min", "X,Y,Z", "only edits that touch this box"}, \
    {"--max", "X,Y,Z", ""}
// clang-format on

const Command log_command = {
    .name = "log",
    .summary = "Show who changed what, oldest first",
    .run = run_log,
    .parameters =
        {
            {"--tag", "TEXT", "only edits with this tag"},
            BOX_PARAMETERS,
            {"--from", "TIME", "UTC, as in 2025-03-01T14:30; or an age: 15m, 2h, 7d"},
            {"--to", "TIME", "likewise"},
            {"--since", "REVISION", "only edits after this one"},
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
