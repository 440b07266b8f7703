/* `height` and `sample`. */
#include "engine/query/points.h"
#include "server/limits.h"
#include "server/methods/bulk.h"
#include "server/methods/methods.gen.h"

typedef struct Points {
    Bulk bulk;
    double below;
    Vec3 points[];
} Points;

static Outcome answer_height(Slice *slice, const QueryContext *turn)
{
    const Points *query = (const Points *)slice->bulk;
    Vec3 place = query->points[slice->next];
    if (!slice->begun)
        height_begin(&slice->trace, place.x, place.y, query->below,
                     turn->reader->snapshot->field->cell_size);
    slice->begun = true;
    Outcome outcome = trace_run(&slice->trace, turn);
    if (outcome == OUTCOME_DONE && slice->trace.result.has_hit)
        pack_double(&slice->lists[0], MIN(slice->trace.result.hit.position.y, query->below));
    else if (outcome == OUTCOME_DONE)
        pack_nil(&slice->lists[0]);
    return outcome;
}

static Outcome answer_sample(Slice *slice, const QueryContext *turn)
{
    PointSample sample;
    Outcome outcome = sample_point(turn, ((const Points *)slice->bulk)->points[slice->next],
                                   &slice->trace.field_shapes, &sample);
    if (outcome != OUTCOME_DONE)
        return outcome;
    pack_bool(&slice->lists[0], sample.solid);
    if (sample.solid)
        pack_string(&slice->lists[1],
                    turn->reader->chunks->encode_settings.materials->by_id[sample.material].name);
    else
        pack_nil(&slice->lists[1]);
    return OUTCOME_DONE;
}

static Points *points_create(Call *call, const BulkKind *kind, size_t count)
{
    return bulk_create(call, kind, sizeof(Points) + count * sizeof(Vec3), count);
}

static void write_heights(const Bulk *bulk, uint64_t revision, Buffer *out)
{
    wire_pack_height_result(out, &(WireHeightResult){revision, bulk_list(bulk, 0)});
}

bool method_height(Call *call, const WireHeightArgs *args)
{
    static const BulkKind kind = {answer_height, write_heights};
    Points *query = points_create(call, &kind, args->points.count);
    if (!query)
        return false;
    query->below = args->has_below ? args->below : INFINITY;
    for (size_t i = 0; i < args->points.count; i++) {
        WireColumn column;
        if (!wire_read_column_at(&args->points, i, &column, &call->error))
            break;
        query->points[i] = vec3(column.at[0], column.at[1], 0);
    }
    return bulk_start(call, &query->bulk, &args->moment);
}

static void write_samples(const Bulk *bulk, uint64_t revision, Buffer *out)
{
    wire_pack_sample_result(out,
                            &(WireSampleResult){revision, bulk_list(bulk, 0), bulk_list(bulk, 1)});
}

bool method_sample(Call *call, const WireSampleArgs *args)
{
    static const BulkKind kind = {answer_sample, write_samples};
    Points *query = points_create(call, &kind, args->points.count);
    if (!query)
        return false;
    for (size_t i = 0; i < args->points.count && args_ok(&call->error); i++)
        wire_read_vec3_at(&args->points, i, &query->points[i], &call->error);
    return bulk_start(call, &query->bulk, &args->moment);
}
