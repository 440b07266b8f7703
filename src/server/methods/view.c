#include "server/call.h"
#include "server/limits.h"
#include "server/quota.h"
#include "server/stream.h"

static ViewRequest read_request(Args args, double cell_size)
{
    ViewRequest request = {.wait_until = clock_now() + REVISION_WAIT_MS * MILLISECOND};
    double radius = 0;
    double near = 64;
    int format = FORMAT_PACKED;
    int64_t min_revision = 0;
    args_numbers(args, "position", request.position.at, 3);
    args_number(args, "radius", 0, INFINITY, &radius);
    args_number(args, "near", 0, INFINITY, &near);
    args_choice(args, "format", format_names, &format);
    args_number(args, "max_rate", 1, INFINITY, &request.max_rate);
    args_integer(args, "min_revision", 0, INT64_MAX, &min_revision);
    if (vec3_largest(vec3_abs(request.position)) > MAX_ORIGIN_METRES)
        args_fail(args, "position must be within %g m of the world's centre", MAX_ORIGIN_METRES);

    request.viewpoint =
        (Viewpoint){vec3_divide(request.position, cell_size), radius / cell_size, near / cell_size};
    request.format = (Format)format;
    request.min_revision = (uint64_t)min_revision;
    if (args_ok(args) && viewpoint_chunks(request.viewpoint) > MAX_VIEW_CHUNKS) {
        error_set(
            args.error, ERROR_TOO_LARGE,
            "the view would span about %.0f chunks, and the limit is %d; lower near or radius",
            viewpoint_chunks(request.viewpoint), MAX_VIEW_CHUNKS);
    }
    return request;
}

static bool read_have(Args args, Buffer *etags)
{
    List list;
    if (!args_list(args, "have", MAX_VIEW_CHUNKS, &list))
        return false;
    for (size_t i = 0; i < list.count; i++) {
        Text text;
        uint64_t etag;
        if (!value_text(&list.items[i], &text))
            args_fail(args, "have must be a list of etags");
        else if (etag_parse(text, &etag) && !BUFFER_PUSH(etags, etag))
            error_no_memory(args.error);
    }
    return true;
}

static View *find_or_create(Call *call, int64_t id)
{
    size_t count = 0;
    View *view;
    cds_list_for_each_entry (view, &call->connection->views, link) {
        if (view->id == id)
            return view;
        count++;
    }
    if (count >= MAX_VIEWS) {
        error_set(&call->error, ERROR_TOO_LARGE, "a connection may have %zu views", MAX_VIEWS);
        return NULL;
    }
    view = view_create(call->connection, id);
    if (!view)
        error_no_memory(&call->error);
    return view;
}

bool method_view(Call *call)
{
    static const char *const keys[] = {"position", "radius", "near",         "id", "format",
                                       "max_rate", "have",   "min_revision", NULL};
    Args args = args_open(call->args, keys, 2, &call->error);
    ViewRequest request = read_request(args, server_cell_size(call->server));
    int64_t id = 0;
    Buffer etags = {0};
    args_integer(args, "id", 0, INT64_MAX, &id);
    bool has_etags = read_have(args, &etags);
    bool is_admitted = args_ok(args) &&
                       (request.viewpoint.radius == 0 || quota_admit(call->connection, args.error));
    View *view = is_admitted ? find_or_create(call, id) : NULL;
    if (!view) {
        buffer_free(&etags);
        return false;
    }
    if (has_etags)
        view_set_have(view, etags);
    size_t bytes = sizeof *view + view->have.capacity + plan_bytes(request.viewpoint);
    quota_charge(call->connection, view->charged, bytes);
    view->charged = bytes;
    view->latest = request;
    view->unanswered = true;
    view->failed = false;
    view->retry_at = 0;
    pack_counts(call_reply(call),
                &(Count){"revision", timeline_revision(call->server->world.timeline)}, 1);
    return true;
}
