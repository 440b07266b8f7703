/* `edit` and `revert`. */
#include <stdlib.h>
#include <unistr.h>

#include "engine/revert.h"
#include "server/limits.h"
#include "server/methods/brushes.h"
#include "server/methods/methods.gen.h"
#include "server/session/task.h"

typedef struct EditTask {
    Task task;
    Revert revert; /* `edit` uses only its Edit */
    Buffer stored_brushes, stored_options;
    Buffer protect;   /* of Shape */
    Buffer revisions; /* of uint64_t */
    char id[MAX_LABEL_BYTES], tag[MAX_LABEL_BYTES], filter_tag[MAX_LABEL_BYTES];
    Brush brushes[];
} EditTask;

static Edit *edit_of(Task *task)
{
    return &((EditTask *)task)->revert.edit;
}

static void edit_write(Task *task, Buffer *out)
{
    const Edit *edit = edit_of(task);
    const Bytes pieces = edit_reply_pieces(edit);
    const WireEditResult result = {edit->revision, .volumes.coded = edit_reply_volumes(edit),
                                   .pieces = collection_of_coded(&pieces),
                                   .has_pieces = pieces.size > 0};
    wire_pack_edit_result(out, &result);
}

static void edit_release(Task *task)
{
    EditTask *job = (EditTask *)task;
    edit_free(edit_of(task));
    buffer_free(&job->stored_brushes);
    buffer_free(&job->stored_options);
    buffer_free(&job->protect);
    buffer_free(&job->revisions);
}

static bool edit_cancel(Task *task)
{
    return world_cancel_edit(task->session->service->world, edit_of(task));
}

static size_t edit_held_bytes(const Task *task)
{
    const EditTask *job = (const EditTask *)task;
    return job->stored_brushes.capacity + job->stored_options.capacity + job->protect.capacity +
           job->revisions.capacity + job->revert.edit.piece_bytes;
}

static void on_edit_ended(Edit *edit)
{
    Task *task = &CONTAINER_OF(edit, EditTask, revert.edit)->task;
    task->read.error = edit->error;
    task_finish(task, edit->error.code == ERROR_NONE);
}

static Bytes copy_label(const char *key, Text text, char *storage, Error *error)
{
    if (text.size > 0)
        memcpy(storage, text.bytes, text.size);
    if (u8_check((const uint8_t *)storage, text.size) || memchr(storage, '\0', text.size))
        args_fail(error, "%s must be UTF-8 text", key);
    return (Bytes){storage, text.size};
}

/* Either label may be NULL. */
static bool read_labels(EditTask *job, const Text *id, const Text *tag, Error *error)
{
    Edit *edit = edit_of(&job->task);
    if (id)
        edit->id = copy_label("id", *id, job->id, error);
    if (tag)
        edit->tag = copy_label("tag", *tag, job->tag, error);
    if (id && id->size == 0)
        args_fail(error, "id must not be empty; leave it out instead");
    return args_ok(error);
}

/* This reader and the next two add their keys to the stored options, unless they have their
 * defaults. */
static bool read_protect(Call *call, const Collection *list, EditTask *job, MapWriter *options)
{
    Error *error = &call->error;
    if (list->count == 0)
        return true;
    map_key(options, "protect");
    pack_array(options->out, list->count);
    for (size_t i = 0; i < list->count; i++) {
        WireShape given;
        Shape shape;
        if (!wire_read_shape_at(list, i, &given, error) ||
            !args_item_nested(list, i, read_shape(call->world, &given, OP_ADD, &shape, error),
                              error))
            return false;
        wire_pack_shape(options->out, &given);
        BUFFER_PUSH(&job->protect, shape);
    }
    Rules *rules = &edit_of(&job->task)->request.rules;
    rules->protect = BUFFER_ITEMS(&job->protect, Shape);
    rules->protect_count = list->count;
    return !job->protect.failed || error_no_memory(error);
}

static bool read_rules(Call *call, const WireEditArgs *args, Rules *rules, MapWriter *options)
{
    rules->is_forced = args->force;
    if (args->force) {
        map_key(options, "force");
        pack_bool(options->out, true);
    }
    if (!args->has_loose)
        return true;
    const double cell_volume = pow(world_cell_size(call->world), 3);
    const double samples = floor(cells_of(args->loose, cell_volume));
    if (samples > MAX_LOOSE_SAMPLES) {
        return FAIL(&call->error, ERROR_TOO_LARGE,
                    "loose may be %g cubic metres, which is %d cells",
                    MAX_LOOSE_SAMPLES * cell_volume, MAX_LOOSE_SAMPLES);
    }
    rules->finds_pieces = true;
    rules->loose_samples = (size_t)samples;
    map_key(options, "loose");
    pack_double(options->out, args->loose);
    return true;
}

static int compare_revisions(const void *a, const void *b)
{
    const uint64_t first = *(const uint64_t *)a;
    const uint64_t second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

/* Puts them in order, each once. */
static bool read_revisions(const Collection *list, EditTask *job, Error *error)
{
    if (list->count == 0)
        return FAIL(error, ERROR_BAD_REQUEST, "revisions is empty");
    if (!buffer_reserve(&job->revisions, list->count * sizeof(uint64_t)))
        return error_no_memory(error);
    uint64_t *revisions = BUFFER_ITEMS(&job->revisions, uint64_t);
    for (size_t i = 0; i < list->count; i++) {
        if (!wire_read_count_at(list, i, &revisions[i], error))
            return false;
    }
    qsort(revisions, list->count, sizeof *revisions, compare_revisions);
    size_t count = 1;
    for (size_t i = 1; i < list->count; i++) {
        if (revisions[i] != revisions[count - 1])
            revisions[count++] = revisions[i];
    }
    job->revert.revisions = revisions;
    job->revert.revision_count = count;
    return true;
}

static bool read_selection(Call *call, WireSelection given, EditTask *job, MapWriter *options)
{
    Error *error = &call->error;
    Revert *revert = &job->revert;
    const WireFilters *filters = &given.filters;
    const bool has_filter = given.has_since || filters->has_tag || filters->has_min ||
                            filters->has_max || filters->has_from_time || filters->has_to_time;
    if (has_filter && given.has_revisions)
        args_fail(error, "give revisions or filters, not both");
    else if (given.has_revisions)
        read_revisions(&given.revisions, job, error);
    else if (!has_filter)
        args_fail(error, "give revisions, or one of since, tag, min, max, from_time and to_time");
    if (filters->has_tag)
        copy_label("tag", filters->tag, job->filter_tag, error);
    revert->filter = read_filters(filters, call->world, job->filter_tag, error);
    revert->since = given.since;
    revert->needs_all_since = given.has_since;
    if (!args_ok(error)) {
        error_prefix(error, "of: ");
        return false;
    }
    given.revisions = collection_of_counts(revert->revisions, revert->revision_count);
    map_key(options, "of");
    wire_pack_selection(options->out, &given);
    return true;
}

/* Ends the reading of a request, which has failed if the call has an error. Returns whether the
 * edit is to be submitted. If not, the task is gone. */
static bool enlist(Call *call, EditTask *job, const MapWriter *options)
{
    Edit *edit = edit_of(&job->task);
    map_end(options);
    if (args_ok(&call->error) && (job->stored_brushes.failed || job->stored_options.failed))
        error_no_memory(&call->error);
    if (!args_ok(&call->error)) {
        task_destroy(&job->task);
        return false;
    }
    edit->brushes = bytes_of(&job->stored_brushes);
    edit->options = options->count > 0 ? bytes_of(&job->stored_options) : (Bytes){0};
    edit->ended = on_edit_ended;
    return task_enlist(&job->task, sizeof *job + edit->request.brush_count * sizeof(Brush) +
                                       edit_held_bytes(&job->task));
}

bool method_edit(Call *call, const WireEditArgs *args)
{
    static const TaskKind kind = {.write_result = edit_write,
                                  .release = edit_release,
                                  .cancel = edit_cancel,
                                  .held_bytes = edit_held_bytes};
    const size_t count = args->brushes.count;
    if (count == 0)
        return FAIL(&call->error, ERROR_BAD_REQUEST, "brushes is empty");
    EditTask *job = task_create(call, &kind, sizeof *job + count * sizeof(Brush));
    if (!job)
        return false;

    Edit *edit = edit_of(&job->task);
    edit->request = (EditRequest){job->brushes, count, .is_dry_run = args->dry_run};
    MapWriter options = map_begin(&job->stored_options);
    if (read_labels(job, args->has_id ? &args->id : NULL, args->has_tag ? &args->tag : NULL,
                    &call->error) &&
        read_brushes(call->world, &args->brushes, job->brushes, &job->stored_brushes,
                     &call->error) &&
        read_protect(call, &args->protect, job, &options))
        read_rules(call, args, &edit->request.rules, &options);
    if (enlist(call, job, &options))
        world_edit(call->world, &call->session->own.account, edit);
    return args_ok(&call->error);
}

static void revert_write(Task *task, Buffer *out)
{
    const Edit *edit = edit_of(task);
    wire_pack_revert_result(
        out, &(WireRevertResult){edit->revision, .volumes.coded = edit_reply_volumes(edit)});
}

static bool revert_cancel(Task *task)
{
    return world_cancel_revert(&((EditTask *)task)->revert);
}

bool method_revert(Call *call, const WireRevertArgs *args)
{
    static const TaskKind kind = {.write_result = revert_write,
                                  .release = edit_release,
                                  .cancel = revert_cancel,
                                  .held_bytes = edit_held_bytes};
    EditTask *job = task_create(call, &kind, sizeof *job);
    if (!job)
        return false;

    job->revert.edit.request.is_dry_run = args->dry_run;
    job->revert.moment.revision = args->min_revision;
    pack_array(&job->stored_brushes, 0);
    MapWriter options = map_begin(&job->stored_options);
    if (read_labels(job, args->has_id ? &args->id : NULL, args->has_tag ? &args->tag : NULL,
                    &call->error) &&
        read_protect(call, &args->protect, job, &options))
        read_selection(call, args->of, job, &options);
    if (enlist(call, job, &options))
        world_revert(call->world, &call->session->own.account, &job->revert);
    return args_ok(&call->error);
}
