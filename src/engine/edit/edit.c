#include "engine/edit/edit.h"

#include <inttypes.h>
#include <stdlib.h>

#include "wire/pack.h"

void edit_free(Edit *edit)
{
    buffer_free(&edit->volumes);
}

static bool same_bytes(Bytes a, Bytes b)
{
    return a.data && b.data && a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

bool edit_has_id(const Edit *edit, Bytes id)
{
    return same_bytes(edit->id, id);
}

static Bytes bytes_of(const Buffer *buffer)
{
    return (Bytes){buffer->data, buffer->size};
}

LogEntry edit_entry(const Edit *edit, int64_t time)
{
    return (LogEntry){edit->revision,
                      time,
                      edit->id,
                      edit->tag,
                      edit->encoded,
                      bytes_of(&edit->volumes),
                      bytes_of(&edit->draft->written),
                      .changes = bytes_of(&edit->draft->changes)};
}

bool edit_repeat(void *context, const LogEntry *first)
{
    Edit *edit = context;
    edit->is_repeat = true;
    edit->revision = first->revision;
    if (!same_bytes(first->brushes, edit->encoded)) {
        return FAIL(&edit->error, ERROR_CONFLICT,
                    "this id was applied as revision %" PRIu64 ", with other brushes",
                    first->revision);
    }
    return buffer_append(&edit->volumes, first->volumes.data, first->volumes.size) ||
           error_no_memory(&edit->error);
}

static void put_volumes(Buffer *out, const char *key, const uint64_t *samples, double cell,
                        const Materials *materials)
{
    pack_string(out, key);
    MapWriter map = map_begin(out);
    for (int id = 0; id < MATERIAL_COUNT; id++) {
        if (samples[id] > 0) {
            map_key(&map, materials->by_id[id].name);
            pack_double(out, (double)samples[id] * (cell * cell * cell));
        }
    }
    map_end(&map);
}

void edit_discard_draft(Edit *edit)
{
    if (edit->draft)
        draft_free(edit->draft);
    free(edit->draft);
    free(edit->event);
    edit->draft = NULL;
    edit->event = NULL;
}

bool edit_draft(Edit *edit, const Snapshot *base, Scratch *scratch, BrickSource source,
                const Materials *materials)
{
    Draft *draft = edit->draft = malloc(sizeof *draft);
    if (!draft)
        return error_no_memory(&edit->error);
    if (!draft_make(draft, base, edit->brushes, edit->brush_count, scratch, source, &edit->error))
        return false;
    put_volumes(&edit->volumes, "removed", draft->volume_change.removed, base->field->cell_size,
                materials);
    put_volumes(&edit->volumes, "added", draft->volume_change.added, base->field->cell_size,
                materials);
    edit->revision = draft->snapshot->revision;
    edit->event = revision_event_create(edit->revision, bytes_of(&draft->written));
    return (edit->event && !edit->volumes.failed) || error_no_memory(&edit->error);
}
