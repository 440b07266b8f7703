/* `height` and `sample`. */
#include "engine/query/points.h"
#include "server/limits.h"
#include "server/methods/bulk.h"
#include "server/methods/methods.h"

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

/* Of `size` coordinates each. */
static Points *read_points(Call *call, Args args, const BulkKind *kind, size_t size)
{
    List list = {0};
    args_list(args, "points", MAX_POINTS, &list);
    Points *query =
        bulk_create(call, args, kind, sizeof *query + list.count * sizeof(Vec3), list.count);
    for (size_t i = 0; query && i < list.count && args_ok(args); i++) {
        if (!value_numbers(&list.items[i], query->points[i].at, size))
            args_fail(args, "points[%zu] must be %s: finite numbers", i,
                      size == 2 ? "[x, z]" : "[x, y, z]");
    }
    return query;
}

bool method_height(Call *call)
{
    static const BulkKind kind = {answer_height, {"heights"}};
    static const char *const keys[] = {"points", "below", MOMENT_KEYS, NULL};
    Args args = args_open(call->args, keys, 1, &call->error);
    Points *query = read_points(call, args, &kind, 2);
    if (!query)
        return false;
    query->below = INFINITY;
    args_numbers(args, "below", &query->below, 1);
    return bulk_start(&query->bulk, args);
}

bool method_sample(Call *call)
{
    static const BulkKind kind = {answer_sample, {"solid", "materials"}};
    static const char *const keys[] = {"points", MOMENT_KEYS, NULL};
    Args args = args_open(call->args, keys, 1, &call->error);
    Points *query = read_points(call, args, &kind, 3);
    return query && bulk_start(&query->bulk, args);
}
