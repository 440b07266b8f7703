#include "engine/edit/drafter.h"

#include <stdlib.h>

void drafter_begin(Drafter *drafter, const Snapshot *base, bool checks_log)
{
    drafter->checks_log = checks_log;
    drafter->head = base;
    drafter->base = base->revision;
}

static const Brick *load_brick(void *context, BrickVersion version, Error *error)
{
    Drafter *drafter = context;
    /* A drafted brick stays out of the cache until it is written, because its revision could still
     * be given to another edit. */
    if (version.revision > drafter->base) {
        const Edit *writer = drafter_edit(drafter, (size_t)(version.revision - drafter->base - 1));
        return draft_find(writer->draft, version.place)->after;
    }

    CacheKey key = brick_key(version);
    const CacheItem *item = cache_find(drafter->cache, &key);
    if (!item) {
        drafter->bricks_read++;
        item = bricks_fetch(drafter->cache, &drafter->tools->codec, drafter->store, version, error);
    }
    if (!item && error->code == ERROR_EXPIRED)
        brick_explain_missing(drafter->store, error);
    if (item && !buffer_append(&drafter->held, &item, sizeof(CacheItem *))) {
        cache_release(item);
        error_no_memory(error);
        return NULL;
    }
    return item ? item->value : NULL;
}

bool drafter_init(Drafter *drafter, Store *store, Cache *cache, const Materials *materials,
                  Simd simd, size_t source_bytes)
{
    DraftTools *tools = calloc(1, sizeof *tools);
    *drafter = (Drafter){store, cache, .tools = tools};
    if (!tools)
        return false;
    tools->materials = materials;
    tools->source = (BrickSource){load_brick, drafter, store};
    tools->scratch = scratch_create(simd, source_bytes);
    return tools->scratch != NULL;
}

void drafter_free(Drafter *drafter)
{
    if (!drafter->tools)
        return;
    scratch_destroy(drafter->tools->scratch);
    codec_free(&drafter->tools->codec);
    free(drafter->tools);
}

static void find_id_in_log(const Drafter *drafter, Edit *edit)
{
    /* If the log cannot be read, it is unknown whether the edit was applied before. In a shared
     * store, an earlier attempt may also be waiting, unseen, for the standby. */
    if (store_find_edit(drafter->store, edit->id, edit_repeat, edit, &edit->error))
        edit->is_known_new = !store_is_shared(drafter->store);
    else
        edit->error.code = ERROR_IN_DOUBT;
}

static void find_id_in_batch(const Drafter *drafter, Edit *edit)
{
    for (size_t i = 0; i < drafter_count(drafter) && !edit->is_repeat; i++) {
        edit->rests_on_drafts = edit_has_id(drafter_edit(drafter, i), edit->id);
        if (edit->rests_on_drafts)
            edit_repeat(edit, (LogEntry[]){edit_entry(drafter_edit(drafter, i), 0)});
    }
}

static void try_without_writing(Drafter *drafter, Edit *edit)
{
    edit->rests_on_drafts =
        edit_draft(edit, drafter->head, drafter->tools) && drafter_count(drafter) > 0;
    edit_discard_draft(edit);
}

void drafter_add(Drafter *drafter, Edit *edit)
{
    if (edit->request.is_dry_run) {
        try_without_writing(drafter, edit);
        return;
    }
    if (edit->id.data && drafter->checks_log)
        find_id_in_log(drafter, edit);
    if (edit->id.data && edit->error.code == ERROR_NONE)
        find_id_in_batch(drafter, edit);
    if (edit->is_repeat || edit->error.code != ERROR_NONE)
        return;
    if (edit_draft(edit, drafter->head, drafter->tools) &&
        (buffer_append(&drafter->drafted, &edit, sizeof(Edit *)) ||
         error_no_memory(&edit->error))) {
        snapshot_release(drafter->head);
        drafter->head = snapshot_hold(edit->draft->snapshot);
    } else {
        edit_discard_draft(edit);
    }
}

void drafter_end(Drafter *drafter)
{
    for (size_t i = 0; i < drafter_count(drafter); i++)
        edit_discard_draft(drafter_edit(drafter, i));
    for (size_t i = 0; i < BUFFER_COUNT(&drafter->held, CacheItem *); i++)
        cache_release(BUFFER_ITEMS(&drafter->held, CacheItem *)[i]);
    buffer_free(&drafter->held);
    buffer_free(&drafter->drafted);
    snapshot_release(drafter->head);
}
