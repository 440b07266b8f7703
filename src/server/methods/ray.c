/* `ray` and `rays`. */
#include <stdlib.h>

#include "server/methods/bulk.h"
#include "server/methods/methods.gen.h"
#include "server/methods/shapes.h"

enum {
    LEAST_BATCH = 16 /* fewer rays do not repay a batch's memory */
};

typedef struct Rays {
    Bulk bulk;
    RayOptions options;
    Ray rays[];
} Rays;

static void pack_spans(Buffer *out, const Collection *list)
{
    const Range *spans = list->source;
    pack_array(out, list->count);
    for (size_t i = 0; i < list->count; i++)
        pack_doubles(out, (double[]){spans[i].min, spans[i].max}, 2);
}

static WireRayResults results_of(const Slice *slice, const RayResult *result,
                                 const QueryContext *turn)
{
    const RayMode mode = ((const Rays *)slice->bulk)->options.mode;
    if (mode == RAY_ANY)
        return (WireRayResults){mode, .any = {result->inside || result->has_hit}};
    if (mode == RAY_SPANS)
        return (WireRayResults){
            mode, .spans = {{result->span_count, .source = result->spans, pack_spans}}};
    return (WireRayResults){
        mode, .first = first_hit_of(result, turn->reader->chunks->encode_settings.materials)};
}

static Outcome trace_next(Slice *slice, const QueryContext *turn)
{
    const Rays *rays = (const Rays *)slice->bulk;
    if (!slice->begun)
        trace_begin(&slice->trace, rays->rays[slice->next], rays->options,
                    turn->reader->chunks->encode_settings.cell_size);
    slice->begun = true;
    return trace_run(&slice->trace, turn);
}

static Outcome answer_single_ray(Slice *slice, const QueryContext *turn)
{
    Outcome outcome = trace_next(slice, turn);
    if (outcome == OUTCOME_DONE) {
        const WireRayResult result = {turn->reader->snapshot->revision,
                                      results_of(slice, &slice->trace.result, turn)};
        wire_pack_ray_result(&slice->lists[0], &result);
    }
    return outcome;
}

/* Leaves `result` as it is if the next ray must be traced alone. */
static Outcome trace_in_batch(Slice *slice, const QueryContext *turn, const RayResult **result)
{
    const Rays *rays = (const Rays *)slice->bulk;
    if (slice->next >= slice->batch_end) {
        const size_t count = MIN(slice->end - slice->next, BATCH_RAYS);
        if (count < LEAST_BATCH || !ray_batch_suits(rays->options) ||
            (!slice->batch && !(slice->batch = calloc(1, sizeof *slice->batch))))
            return OUTCOME_DONE;
        ray_batch_begin(slice->batch, &rays->rays[slice->next], count, rays->options,
                        turn->reader->chunks->encode_settings.cell_size);
        slice->batch_end = slice->next + count;
    }
    RayBatch *batch = slice->batch;
    const size_t index = slice->next - (slice->batch_end - (size_t)batch->count);
    const Outcome outcome = ray_batch_run(batch, turn);
    if (outcome == OUTCOME_DONE && !batch->has_failed[index])
        *result = &batch->results[index];
    return outcome;
}

static Outcome answer_one_of_rays(Slice *slice, const QueryContext *turn)
{
    Buffer *out = &slice->lists[0];
    const RayResult *result = NULL;
    Outcome outcome = trace_in_batch(slice, turn, &result);
    if (outcome == OUTCOME_DONE && !result) {
        outcome = trace_next(slice, turn);
        result = &slice->trace.result;
    }
    if (outcome == OUTCOME_DONE) {
        wire_pack_ray_outcome(
            out, &(WireRayOutcome){results_of(slice, result, turn), .has_answer = true});
    } else if (outcome == OUTCOME_FAILED && turn->error->code == ERROR_TOO_LARGE) {
        wire_pack_ray_outcome(out, &(WireRayOutcome){.error = turn->error, .has_error = true});
        turn->error->code = ERROR_NONE;
        return OUTCOME_DONE;
    }
    return outcome;
}

static Rays *rays_create(Call *call, const WireRayOptions *options, const BulkKind *kind,
                         size_t count)
{
    Rays *rays = bulk_create(call, kind, sizeof *rays + count * sizeof(Ray), count);
    if (!rays)
        return NULL;
    read_solids(call->world, &options->shapes, &rays->bulk.shape_set, &call->error);
    rays->options =
        (RayOptions){options->mode, options->surface, (int)options->lod, &rays->bulk.shape_set};
    return rays;
}

bool method_ray(Call *call, const WireRayArgs *args)
{
    static const BulkKind kind = {.answer = answer_single_ray};
    Rays *rays = rays_create(call, &args->options, &kind, 1);
    if (!rays)
        return false;
    rays->rays[0] = read_ray(&args->ray, args->options.t_min, &call->error);
    return bulk_start(call, &rays->bulk, &args->options.moment);
}

static void write_rays(const Bulk *bulk, uint64_t revision, Buffer *out)
{
    wire_pack_rays_result(out, &(WireRaysResult){revision, bulk_list(bulk, 0)});
}

bool method_rays(Call *call, const WireRaysArgs *args)
{
    static const BulkKind kind = {answer_one_of_rays, write_rays};
    Error *error = &call->error;
    Rays *rays = rays_create(call, &args->options, &kind, args->rays.count);
    if (!rays)
        return false;
    for (size_t i = 0; i < args->rays.count && args_ok(error); i++) {
        WireRayRow row;
        if (!wire_read_ray_row_at(&args->rays, i, &row, error))
            break;
        const double *n = row.at;
        const WireRay given = {vec3(n[0], n[1], n[2]), vec3(n[3], n[4], n[5]), n[6]};
        rays->rays[i] = read_ray(&given, args->options.t_min, error);
        args_item_nested(&args->rays, i, args_ok(error), error);
    }
    return bulk_start(call, &rays->bulk, &args->options.moment);
}
