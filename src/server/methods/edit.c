#include <unistr.h>

#include "server/limits.h"
#include "server/methods/methods.gen.h"
#include "server/methods/shapes.h"
#include "server/session/task.h"

typedef struct EditTask {
    Task task;
    Edit edit;
    Buffer encoded;
    char id[MAX_LABEL_BYTES], tag[MAX_LABEL_BYTES];
    Brush brushes[];
} EditTask;

static void edit_write(Task *task, Buffer *out)
{
    const Edit *edit = &((EditTask *)task)->edit;
    wire_pack_edit_result(
        out, &(WireEditResult){edit->revision, .volumes.coded = edit_reply_volumes(edit)});
}

static void edit_release(Task *task)
{
    edit_free(&((EditTask *)task)->edit);
    buffer_free(&((EditTask *)task)->encoded);
}

static bool edit_cancel(Task *task)
{
    return world_cancel_edit(task->session->service->world, &((EditTask *)task)->edit);
}

static void on_edit_ended(Edit *edit)
{
    Task *task = &CONTAINER_OF(edit, EditTask, edit)->task;
    task->read.error = edit->error;
    task_finish(task, edit->error.code == ERROR_NONE);
}

static void check_size(const Shape *shape, double cell_size, Error *error)
{
    if (shape->blend > MAX_BRUSH_BLEND * (1 + 1e-9))
        args_fail(error, "blend must be at most %g m in an edit", MAX_BRUSH_BLEND * cell_size);
    double span = vec3_largest(vec3_sub(shape->bounds.max, shape->bounds.min));
    if (args_ok(error) && span > MAX_BRUSH_CELLS) {
        error_set(error, ERROR_TOO_LARGE, "the %s spans %g m, and a brush may span %g m",
                  shape->kind->name, span * cell_size, MAX_BRUSH_CELLS * cell_size);
    }
}

/* Also spells out every default in `given`, so that a retry is stored as the same bytes. */
static bool read_brush(const World *world, WireBrush *given, Brush *brush, Error *error)
{
    const double cell_size = world_cell_size(world);
    const double extent = WORLD_CELLS * cell_size;
    if (!read_shape(world, &given->shape, OP_ADD, &brush->shape, error) ||
        !args_check_number("height", given->height, -extent, extent, error))
        return false;
    if (!given->has_strength)
        given->strength = 1;
    if (!given->has_height)
        given->height = brush->shape.center.y * cell_size;
    given->has_strength = given->op == BRUSH_SMOOTH;
    given->has_height = given->op == BRUSH_FLATTEN;

    brush->op = given->op;
    brush->strength = given->strength;
    brush->height = given->height / cell_size;
    check_size(&brush->shape, cell_size, error);
    return args_ok(error);
}

static Bytes copy_label(const char *key, Text text, char *storage, Error *error)
{
    if (text.size > 0)
        memcpy(storage, text.bytes, text.size);
    if (u8_check((const uint8_t *)storage, text.size) || memchr(storage, '\0', text.size))
        args_fail(error, "%s must be UTF-8 text", key);
    return (Bytes){storage, text.size};
}

static bool read_edit(Call *call, const WireEditArgs *args, EditTask *job)
{
    const Collection *list = &args->brushes;
    Error *error = &call->error;
    Edit *edit = &job->edit;
    if (args->has_id)
        edit->id = copy_label("id", args->id, job->id, error);
    if (args->has_tag)
        edit->tag = copy_label("tag", args->tag, job->tag, error);
    if (args->has_id && args->id.size == 0)
        args_fail(error, "id must not be empty; leave it out instead");
    pack_array(&job->encoded, list->count);
    for (size_t i = 0; i < list->count && args_ok(error); i++) {
        WireBrush given;
        if (wire_read_brush_at(list, i, &given, error) &&
            args_item_nested(list, i, read_brush(call->world, &given, &job->brushes[i], error),
                             error))
            wire_pack_brush(&job->encoded, &given);
    }
    edit->request.brushes = job->brushes;
    edit->request.brush_count = list->count;
    edit->brushes = bytes_of(&job->encoded);
    return args_ok(error) && (!job->encoded.failed || error_no_memory(error));
}

bool method_edit(Call *call, const WireEditArgs *args)
{
    static const TaskKind kind = {
        .write_result = edit_write, .release = edit_release, .cancel = edit_cancel};
    if (args->brushes.count == 0)
        return FAIL(&call->error, ERROR_BAD_REQUEST, "brushes is empty");
    size_t size = sizeof(EditTask) + args->brushes.count * sizeof(Brush);
    EditTask *job = task_create(call, &kind, size);
    if (!job)
        return false;
    if (!read_edit(call, args, job)) {
        task_destroy(&job->task);
        return false;
    }
    job->edit.ended = on_edit_ended;
    if (task_enlist(&job->task, size + job->encoded.capacity))
        world_edit(call->world, &call->session->own.account, &job->edit);
    return true;
}
