#include <unistr.h>

#include "server/limits.h"
#include "server/methods/methods.h"
#include "server/methods/shapes.h"
#include "server/session/task.h"

typedef struct EditTask {
    Task task;
    Edit edit;
    Buffer encoded;
    char id[MAX_LABEL_BYTES], tag[MAX_LABEL_BYTES];
    Brush brushes[];
} EditTask;

static const char *const ops[] = {"add", "subtract", "paint", "smooth", "flatten", NULL};

static void edit_write(Task *task, Buffer *out)
{
    const Edit *edit = &((EditTask *)task)->edit;
    pack_map(out, 3);
    put_uint(out, "revision", edit->revision);
    buffer_append(out, edit->volumes.data, edit->volumes.size);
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

static void check_size(Args args, const Shape *shape, double cell_size)
{
    if (shape->blend > MAX_BRUSH_BLEND * (1 + 1e-9))
        args_fail(args, "blend must be at most %g m in an edit", MAX_BRUSH_BLEND * cell_size);
    double span = vec3_largest(vec3_sub(shape->bounds.max, shape->bounds.min));
    if (args_ok(args) && span > MAX_BRUSH_CELLS) {
        error_set(args.error, ERROR_TOO_LARGE, "the %s spans %g m, and a brush may span %g m",
                  shape->kind->name, span * cell_size, MAX_BRUSH_CELLS * cell_size);
    }
}

/* Also appends it to `encoded`, with every default spelled out, so that a retry compares equal. */
static bool read_brush(const World *world, const Value *map, Brush *brush, Buffer *encoded,
                       Error *error)
{
    static const char *const own_keys[] = {"op", "strength", "height", NULL};
    const double cell_size = world_cell_size(world);
    Args args = shape_args_open(map, own_keys, 1, error);
    ShapeSpec spec = SHAPE_DEFAULTS;
    int op = 0;
    args_choice(args, "op", ops, &op);
    *brush = (Brush){.op = (BrushOp)op, .strength = 1};
    args_shape(args, world, &spec, &brush->shape);

    double height = brush->shape.center.y * cell_size;
    double extent = WORLD_CELLS * cell_size;
    if (args_number(args, "strength", 0, 1, &brush->strength) && op != BRUSH_SMOOTH)
        args_fail(args, "strength is only for smooth");
    if (args_number(args, "height", -extent, extent, &height) && op != BRUSH_FLATTEN)
        args_fail(args, "height is only for flatten");
    brush->height = height / cell_size;
    if (args_ok(args))
        check_size(args, &brush->shape, cell_size);
    if (!args_ok(args))
        return false;

    pack_shape(encoded, &spec, world_materials(world),
               1 + (op == BRUSH_SMOOTH || op == BRUSH_FLATTEN));
    put_string(encoded, "op", ops[op]);
    if (op == BRUSH_SMOOTH)
        put_double(encoded, "strength", brush->strength);
    if (op == BRUSH_FLATTEN)
        put_double(encoded, "height", height);
    return true;
}

static Bytes read_label(Args args, const char *key, char *storage)
{
    Text text;
    if (!args_text(args, key, MAX_LABEL_BYTES, &text))
        return (Bytes){0};
    if (text.size > 0)
        memcpy(storage, text.bytes, text.size);
    if (u8_check((const uint8_t *)storage, text.size) || memchr(storage, '\0', text.size))
        args_fail(args, "%s must be UTF-8 text", key);
    return (Bytes){storage, text.size};
}

static bool read_edit(Call *call, Args args, List list, EditTask *job)
{
    Edit *edit = &job->edit;
    edit->id = read_label(args, "id", job->id);
    edit->tag = read_label(args, "tag", job->tag);
    if (edit->id.data && edit->id.size == 0)
        args_fail(args, "id must not be empty; leave it out instead");
    pack_array(&job->encoded, list.count);
    for (size_t i = 0; i < list.count && args_ok(args); i++) {
        if (!read_brush(call->world, &list.items[i], &job->brushes[i], &job->encoded, args.error))
            error_prefix(args.error, "brushes[%zu]: ", i);
    }
    edit->brushes = job->brushes;
    edit->brush_count = list.count;
    edit->encoded = (Bytes){job->encoded.data, job->encoded.size};
    return args_ok(args) && (!job->encoded.failed || error_no_memory(args.error));
}

bool method_edit(Call *call)
{
    static const TaskKind kind = {
        .write_result = edit_write, .release = edit_release, .cancel = edit_cancel};
    static const char *const keys[] = {"brushes", "id", "tag", NULL};
    Args args = args_open(call->args, keys, 1, &call->error);
    List list = {0};
    if (args_list(args, "brushes", MAX_BRUSHES, &list) && list.count == 0)
        args_fail(args, "brushes is empty");
    size_t size = sizeof(EditTask) + list.count * sizeof(Brush);
    EditTask *job = args_ok(args) ? task_create(call, &kind, size) : NULL;
    if (!job)
        return false;
    if (!read_edit(call, args, list, job)) {
        task_destroy(&job->task);
        return false;
    }
    job->edit.ended = on_edit_ended;
    task_enlist(&job->task, size + job->encoded.size);
    world_edit(call->world, &job->edit);
    return true;
}
