#include "server/limits.h"
#include "server/methods/methods.gen.h"
#include "server/methods/stream.h"
#include "server/session/task.h"

#define DEFAULT_NEAR 64.0
#define DEFAULT_KEEP 1024

static ViewRequest read_request(Call *call, const WireViewArgs *args)
{
    Error *error = &call->error;
    const double cell_size = world_cell_size(call->world);
    const double near =
        args->has_near ? args->near : MIN(DEFAULT_NEAR, call->session->claims.bounds.max_near);
    const ViewRequest request = {
        .position = args->position,
        .viewpoint = {vec3_divide(args->position, cell_size), args->radius / cell_size,
                      .near = near / cell_size},
        .format = args->format,
        .max_rate = args->max_rate,
        .min_revision = args->min_revision,
        .keep = args->has_keep ? args->keep : DEFAULT_KEEP,
    };
    if (vec3_largest(vec3_abs(request.position)) > MAX_ORIGIN_METRES) {
        args_fail(error, "position must be within %g m of the world's centre", MAX_ORIGIN_METRES);
    } else if (viewpoint_chunks(request.viewpoint) > MAX_VIEW_CHUNKS) {
        error_set(
            error, ERROR_TOO_LARGE,
            "the view would span about %.0f chunks, and the limit is %d; lower near or radius",
            viewpoint_chunks(request.viewpoint), MAX_VIEW_CHUNKS);
    }
    return request;
}

static Buffer read_etags(const Collection *list, Error *error)
{
    Buffer etags = {0};
    for (size_t i = 0; i < list->count && args_ok(error); i++) {
        Text text;
        uint64_t etag;
        if (wire_read_text_at(list, i, &text, error) && etag_parse(text, &etag) &&
            !BUFFER_PUSH(&etags, etag))
            error_no_memory(error);
    }
    return etags;
}

bool method_view(Call *call, const WireViewArgs *args)
{
    const ViewRequest request = read_request(call, args);
    Buffer etags = read_etags(&args->have, &call->error);
    if (!args_ok(&call->error)) {
        buffer_free(&etags);
        return false;
    }
    if (!stream_request(call->session, (int64_t)args->id, &request,
                        args->has_restart && args->restart, args->has_have ? &etags : NULL,
                        &call->error))
        return false;
    wire_pack_started(call_reply(call), &(WireStarted){world_revision(call->world)});
    return true;
}
