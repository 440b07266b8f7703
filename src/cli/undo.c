/* `undo`. */
#include <stdlib.h>

#include "cli/edit.h"

static bool has_filters(const TerrainSelection *of)
{
    return of->has_since || of->tag || of->box || of->from_time != 0 || of->to_time != 0;
}

/* Returns a page that starts with this revision's entry, or NULL if it does not pass the filters or
 * has been pruned. */
static TerrainLogPage *fetch_entry(Cli *cli, uint64_t revision, const TerrainSelection *filters)
{
    TerrainLogQuery query = log_query_of(filters);
    query.since = revision - 1;
    query.limit = 1;
    TerrainLogPage *page = cli_ok(cli) ? terrain_log(cli->client, &query, &cli->error) : NULL;
    if (page && page->count > 0 && page->entries[0].result.revision == revision)
        return page;
    terrain_free(page);
    return NULL;
}

static int compare_revisions(const void *a, const void *b)
{
    const uint64_t first = *(const uint64_t *)a;
    const uint64_t second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

/* Whether a revert in the log chose this earlier entry. */
static bool was_chosen(Cli *cli, const TerrainSelection *of, const TerrainLogEntry *entry)
{
    const uint64_t revision = entry->result.revision;
    const char *tag = entry->edit.tag;
    if (of->revisions)
        return bsearch(&revision, of->revisions, of->revision_count, sizeof revision,
                       compare_revisions);
    if (revision <= of->since || (of->tag && (!tag || strcmp(tag, of->tag) != 0)) ||
        entry->time < of->from_time || (of->to_time != 0 && entry->time > of->to_time))
        return false;
    if (!of->box)
        return true;
    /* Only the daemon knows where each of the edit's brushes wrote. */
    TerrainLogPage *page = fetch_entry(cli, revision, of);
    const bool is_in_box = page != NULL;
    terrain_free(page);
    return is_in_box;
}

/* Returns the latest edit that is no revert and that no revert has taken back, or 0. A revert that
 * was itself taken back counts for nothing. */
static uint64_t find_last_edit(Cli *cli)
{
    Buffer reverts = {0}; /* of TerrainLogPage pointers, each with one entry */
    uint64_t found = 0;
    for (uint64_t revision = terrain_info(cli->client)->revision; revision && !found; revision--) {
        TerrainLogPage *page = fetch_entry(cli, revision, &(TerrainSelection){0});
        if (!page)
            break;
        bool stays = true;
        for (size_t i = BUFFER_COUNT(&reverts, void *); stays && i-- > 0;) {
            const TerrainLogPage *revert = BUFFER_ITEMS(&reverts, void *)[i];
            stays = !was_chosen(cli, terrain_full_log_entry(revert, 0)->of, page->entries);
        }
        if (stays && !terrain_full_log_entry(page, 0)->of)
            found = revision;
        else if (stays && buffer_append(&reverts, &(void *){page}, sizeof(void *)))
            page = NULL;
        terrain_free(page);
    }
    if (reverts.failed)
        cli_fail(cli, TERRAIN_OTHER, "out of memory");
    for (size_t i = 0; i < BUFFER_COUNT(&reverts, void *); i++)
        terrain_free(BUFFER_ITEMS(&reverts, void *)[i]);
    buffer_free(&reverts);
    return found;
}

static void list_filtered(Cli *cli, const TerrainSelection *filters, Buffer *revisions)
{
    TerrainLogQuery query = log_query_of(filters);
    do {
        TerrainLogPage *page = terrain_log(cli->client, &query, &cli->error);
        for (size_t i = 0; page && i < page->count; i++)
            BUFFER_PUSH(revisions, page->entries[i].result.revision);
        query.since = page ? page->next : 0;
        terrain_free(page);
    } while (query.since > 0);
}

static void read_revisions(Cli *cli, Buffer *revisions)
{
    CliWords words = cli_words(cli, "--revision");
    for (const char **word = words.items; word && *word; word++) {
        int64_t revision = 0;
        Error cause;
        if (!text_integer(*word, 1, INT64_MAX, &revision, &cause))
            CLI_MISUSED(cli, "--revision: %s", cause.message);
        BUFFER_PUSH(revisions, revision);
    }
    if (words.items && !words.items[0])
        CLI_MISUSED(cli, "--revision needs a revision");
    cli_words_free(&words);
}

/* Lists the edits to take back, unless the command line has. Filters still go to the daemon as they
 * are, so it also takes back any edit that passes them and is made in the meantime. */
static void choose(Cli *cli, TerrainSelection *of, Buffer *revisions)
{
    if (has_filters(of)) {
        list_filtered(cli, of, revisions);
    } else if (revisions->size == 0) {
        const uint64_t last = find_last_edit(cli);
        if (last > 0)
            BUFFER_PUSH(revisions, last);
    }
    if (revisions->failed)
        cli_fail(cli, TERRAIN_OTHER, "out of memory");
    if (revisions->size == 0) {
        cli_fail(cli, TERRAIN_OTHER, "%s",
                 has_filters(of) ? "no edit in the log passes these filters"
                                 : "the log has no edit left to take back");
    }
    if (!has_filters(of)) {
        of->revisions = BUFFER_ITEMS(revisions, uint64_t);
        of->revision_count = BUFFER_COUNT(revisions, uint64_t);
    }
}

static cJSON *describe(Cli *cli, const TerrainEditResult *applied, const Buffer *revisions)
{
    const uint64_t *items = BUFFER_ITEMS(revisions, uint64_t);
    const size_t count = BUFFER_COUNT(revisions, uint64_t);
    const bool is_dry_run = cli_text(cli, "--dry-run");
    cJSON *result = json_of_edit(applied);
    cJSON *list = cJSON_AddArrayToObject(result, is_dry_run ? "would_take_back" : "took_back");
    for (size_t i = 0; list && i < count; i++)
        cJSON_AddItemToArray(list, cJSON_CreateNumber((double)items[i]));
    return result;
}

static cJSON *undo(Cli *cli, TerrainRevert *revert, Buffer *revisions)
{
    choose(cli, &revert->of, revisions);
    const size_t count = BUFFER_COUNT(revisions, uint64_t);
    TerrainLogPage *page =
        count == 1 ? fetch_entry(cli, *BUFFER_ITEMS(revisions, uint64_t), &(TerrainSelection){0})
                   : NULL;
    TerrainEditResult *applied =
        cli_ok(cli) ? terrain_revert(cli->client, revert, &cli->error) : NULL;
    cJSON *result = applied ? describe(cli, applied, revisions) : NULL;
    if (result && page)
        cJSON_AddItemToObject(result, "edit", json_of_entry(page, 0));
    terrain_free(page);
    terrain_free(applied);
    return result;
}

static cJSON *run_undo(Cli *cli)
{
    TerrainBox box;
    Buffer revisions = {0}; /* of uint64_t */
    CliShapes protect = cli_shapes(cli, "--protect");
    TerrainRevert revert = {cli_filters(cli, &box), cli_text(cli, "--id"),
                            cli_text(cli, "--by"),  protect.items,
                            protect.solids.count,   cli_text(cli, "--dry-run")};
    read_revisions(cli, &revisions);
    if (cli_text(cli, "--revision") && has_filters(&revert.of))
        CLI_MISUSED(cli, "give --revision or filters, not both");
    cli->is_patient = true;
    cJSON *result = cli_connect(cli, ROLE_EDIT) ? undo(cli, &revert, &revisions) : NULL;
    buffer_free(&revisions);
    cli_shapes_free(&protect);
    return result;
}

const Command undo_command = {
    .name = "undo",
    .summary = "Take back the last edit that stays, or chosen edits",
    .run = run_undo,
    .parameters =
        {
            {"--revision", "N,N...", "these edits; name an undo to redo what it took back"},
            FILTER_PARAMETERS,
            {"--by", "TEXT", "the undo's own tag, for the log"},
            ID_PARAMETER,
            PROTECT_PARAMETER,
            DRY_RUN_PARAMETER,
        },
};
