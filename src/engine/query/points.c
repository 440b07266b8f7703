#include "engine/query/points.h"

void height_begin(Trace *trace, double x, double z, double below, double cell_size)
{
    /* The ray starts slightly higher, so that a returned height can be passed back as `below`. */
    double extent = WORLD_CELLS * cell_size;
    double top = CLAMP(below + 1e-6 * cell_size, -2 * extent, extent);
    Ray down = {vec3(x, top, z), vec3(0, -1, 0), {0, 2 * extent}};
    trace_begin(trace, down, (RayOptions){.mode = RAY_FIRST_ENTRY}, cell_size);
}

Outcome sample_point(const QueryContext *context, Vec3 point, Buffer *shapes, PointSample *sample)
{
    *sample = (PointSample){0};
    point = vec3_divide(point, context->reader->snapshot->field->cell_size);
    if (vec3_largest(vec3_abs(point)) > WORLD_CELLS)
        return OUTCOME_DONE;
    /* High above many shapes, each of them may change the value, but none changes its sign. */
    const Snapshot *snapshot = context->reader->snapshot;
    if (snapshot->field->shape_count > 0 &&
        snapshot_classify(snapshot, 0, extent_around((Box){point, point})) == FILL_AIR)
        return OUTCOME_DONE;
    Scene scene;
    Outcome outcome = scene_open(&scene, context, (Box){point, point}, shapes);
    if (outcome == OUTCOME_DONE) {
        *sample = scene_sample(&scene, point);
        brickset_clear(context->reader->bricks);
    }
    return outcome;
}
