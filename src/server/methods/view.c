#include "server/limits.h"
#include "server/methods/methods.h"
#include "server/methods/stream.h"
#include "server/session/quota.h"
#include "server/session/task.h"

static ViewRequest read_request(Args args, double cell_size)
{
    ViewRequest request = {0};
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

bool method_view(Call *call)
{
    static const char *const keys[] = {"position", "radius", "near",         "id", "format",
                                       "max_rate", "have",   "min_revision", NULL};
    Args args = args_open(call->args, keys, 2, &call->error);
    ViewRequest request = read_request(args, world_cell_size(call->world));
    int64_t id = 0;
    Buffer etags = {0};
    args_integer(args, "id", 0, INT64_MAX, &id);
    bool has_etags = read_have(args, &etags);
    bool is_admitted =
        args_ok(args) && (request.viewpoint.radius == 0 || quota_admit(call->session, args.error));
    Stream *stream = is_admitted ? stream_find_or_create(call->session, id, args.error) : NULL;
    if (!stream) {
        buffer_free(&etags);
        return false;
    }
    stream_request(stream, &request, has_etags ? &etags : NULL);
    pack_counts(call_reply(call), &(Count){"revision", world_revision(call->world)}, 1);
    return true;
}
