#include "engine/edit/edit.h"

#include <inttypes.h>
#include <stdlib.h>

#include "wire/pack.h"

void edit_free(Edit *edit)
{
    buffer_free(&edit->volumes);
    buffer_free(&edit->pieces);
    buffer_free(&edit->totals);
    buffer_free(&edit->debris);
}

Bytes edit_reply_volumes(const Edit *edit)
{
    return bytes_of(edit->totals.size > 0 ? &edit->totals : &edit->volumes);
}

Bytes edit_reply_pieces(const Edit *edit)
{
    return bytes_of(edit->debris.size > 0 ? &edit->debris : &edit->pieces);
}

static bool same_bytes(Bytes a, Bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

bool edit_has_id(const Edit *edit, Bytes id)
{
    return edit->id.data && same_bytes(edit->id, id);
}

LogEntry edit_entry(const Edit *edit, int64_t time)
{
    return (LogEntry){edit->revision,
                      time,
                      edit->id,
                      edit->tag,
                      edit->brushes,
                      bytes_of(&edit->volumes),
                      bytes_of(&edit->draft->written),
                      bytes_of(&edit->draft->changes),
                      .options = edit->options,
                      .pieces = bytes_of(&edit->pieces),
                      .totals = bytes_of(&edit->totals)};
}

static bool check_outcome(Edit *edit)
{
    return !(edit->volumes.failed || edit->pieces.failed || edit->totals.failed ||
             edit->debris.failed) ||
           error_no_memory(&edit->error);
}

bool edit_repeat(void *context, const LogEntry *first)
{
    Edit *edit = context;
    edit->is_repeat = true;
    edit->revision = first->revision;
    const bool has_same_brushes = same_bytes(first->brushes, edit->brushes);
    if (!has_same_brushes || !same_bytes(first->options, edit->options)) {
        return FAIL(&edit->error, ERROR_CONFLICT,
                    "this id was applied as revision %" PRIu64 ", with other %s", first->revision,
                    has_same_brushes ? "arguments" : "brushes");
    }
    buffer_append(&edit->volumes, first->volumes.data, first->volumes.size);
    buffer_append(&edit->pieces, first->pieces.data, first->pieces.size);
    buffer_append(&edit->totals, first->totals.data, first->totals.size);
    return check_outcome(edit);
}

static void pack_volumes(Buffer *out, const VolumeChange *change, const Draft *draft)
{
    const double cell_size = draft->base->field->cell_size;
    pack_string(out, "removed");
    pack_material_volumes(out, change->removed, draft->tools->materials, cell_size);
    pack_string(out, "added");
    pack_material_volumes(out, change->added, draft->tools->materials, cell_size);
}

static void pack_pieces(Buffer *out, size_t count, const Buffer *items)
{
    pack_array(out, count);
    buffer_append(out, items->data, items->size);
    out->failed |= items->failed;
}

static void set_outcome(Edit *edit, const Draft *draft)
{
    edit->revision = draft->base->revision + !edit->request.is_dry_run;
    pack_volumes(&edit->volumes, &draft->volume_change, draft);
    if (edit->request.rules.finds_pieces) {
        pack_pieces(&edit->pieces, draft->piece_count, &draft->pieces);
        pack_pieces(&edit->debris, draft->piece_count, &draft->debris);
        edit->piece_bytes = edit->pieces.capacity + edit->debris.capacity + draft->pieces.capacity +
                            draft->debris.capacity;
    }
    EditPart *part = edit->part;
    if (part)
        part->own = draft->volume_change;
    if (part && part->is_last_of_several) {
        VolumeChange total = part->earlier;
        volume_change_add(&total, &part->own);
        pack_volumes(&edit->totals, &total, draft);
    }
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

bool edit_draft(Edit *edit, const Snapshot *base, DraftTools *tools)
{
    Draft *draft = edit->draft = malloc(sizeof *draft);
    if (!draft)
        return error_no_memory(&edit->error);
    if (!draft_make(draft, base, &edit->request, tools, &edit->error))
        return false;
    set_outcome(edit, draft);
    edit->event =
        revision_event_create(edit->revision, bytes_of(&draft->written), bytes_of(&edit->volumes));
    return (edit->event || error_no_memory(&edit->error)) && check_outcome(edit);
}
