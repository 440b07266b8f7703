/* Hierarchical grid traversal. The request's shapes cut a ray into intervals, and the terrain is
 * walked only where it shows through. Large cubes of chunks are skipped by bounds over the ray's
 * own path through them. Which chunks are visited depends on the ray alone, so the work limit does
 * not depend on what is cached. */
#include "engine/query/surfaces.h"

enum {
    SCALE_STEP = 3,
    STEPS_PER_CLOCK_READING = 8,
};

static int shift_of(int scale)
{
    return CHUNK_SHIFT + SCALE_STEP * scale;
}

void trace_begin(Trace *trace, Ray ray, RayOptions options, double cell_size)
{
    /* Nothing is this far from any allowed origin. */
    const double farthest = 1e20;
    trace->metres = ray;
    trace->ray =
        (Ray){vec3_divide(ray.origin, cell_size),
              ray.direction,
              {MIN(ray.t.min / cell_size, farthest), MIN(ray.t.max / cell_size, farthest)}};
    trace->cell_size = cell_size;
    trace->options = options;
    trace->work_left = ray_chunk_limit(cell_size) * CHUNK_WORK;
    trace->is_cut = trace->takes_turns = trace->is_paused = false;
    walk_leave_chunk(&trace->walk);
    trace->request_shapes.size = trace->intervals.list.size = trace->next_interval = 0;
    trace->walk.done = true;
    collector_begin(&trace->collector, options.mode);
}

void trace_free(Trace *trace)
{
    walk_leave_chunk(&trace->walk);
    buffer_free(&trace->collector.spans);
    buffer_free(&trace->request_shapes);
    buffer_free(&trace->field_shapes);
    intervals_free(&trace->intervals);
    intervals_free(&trace->field_intervals);
}

static size_t intervals_bytes(const Intervals *intervals)
{
    return intervals->spans.capacity + intervals->events.capacity + intervals->states.capacity +
           intervals->list.capacity;
}

size_t trace_bytes(const Trace *trace)
{
    return trace->collector.spans.capacity + trace->request_shapes.capacity +
           trace->field_shapes.capacity + intervals_bytes(&trace->intervals) +
           intervals_bytes(&trace->field_intervals);
}

void walk_report_side(Trace *trace, double t, bool inside)
{
    SideChange change =
        trace->walk.started ? side_change_at(t, inside) : trace->walk.interval.start;
    change.at.entering = inside;
    trace->walk.started = true;
    collector_add(&trace->collector, &change);
}

static void begin_interval(Trace *trace, const Interval *interval)
{
    Walk *walk = &trace->walk;
    walk->interval = *interval;
    walk->on_field = trace->options.surface == SURFACE_FIELD || interval->effect == EFFECT_BLEND;
    walk->lod = walk->on_field ? 0 : trace->options.lod;
    walk->started = false;

    double shrink = 1.0 / (1 << walk->lod);
    Range t = {interval->t.min * shrink, interval->t.max * shrink};
    walk->done =
        interval->effect == EFFECT_SOLID || interval->effect == EFFECT_AIR ||
        !lattice_ray_clip(&walk->ray, vec3_scale(trace->ray.origin, shrink), trace->ray.direction,
                          t, WORLD_CELLS >> walk->lod, &walk->ray_start);
    if (walk->done) {
        walk_report_side(trace, interval->t.min, interval->effect == EFFECT_SOLID);
        collector_advance(&trace->collector, interval->t.max);
        return;
    }
    int scale = 0;
    while (scale + 1 < TRACE_SCALES && walk->ray.length > 2 << shift_of(scale + 1))
        scale++;
    walk->scale = walk->top_scale = scale;
    walker_init(&walk->walkers[scale], &walk->ray, shift_of(scale));
}

static void advance(Trace *trace)
{
    Walk *walk = &trace->walk;
    collector_advance(&trace->collector, walk_t(walk, walk->walkers[walk->scale].t_exit));
    for (;; walk->scale++) {
        walker_next(&walk->walkers[walk->scale], &walk->ray);
        walk->done = walker_done(&walk->walkers[walk->scale]);
        if (!walk->done || walk->scale == walk->top_scale)
            return;
    }
}

/* Returns the lattice points around the cells that the ray passes through in a cube. */
static Extent path_through(const Walk *walk, const Walker *cube)
{
    const LatticeRay *ray = &walk->ray;
    Box path = box_around(lattice_ray_at(ray, cube->t_enter),
                          lattice_ray_at(ray, MIN(cube->t_exit, ray->length)));
    return extent_around(box_grow(path, 1e-6));
}

/* Sets `passed` if the cube could be skipped or traced whole, so that the walk need not descend. */
static Outcome try_to_pass(Trace *trace, const QueryContext *context, const Walker *cube,
                           bool *passed)
{
    Walk *walk = &trace->walk;
    Extent path = path_through(walk, cube);
    Fill fill = snapshot_classify(context->reader->snapshot, walk->lod, path);
    *passed = fill != FILL_MIXED;
    if (*passed) {
        walk->winding = fill == FILL_SOLID;
        walk_report_side(trace, walk_t(walk, cube->t_enter), fill == FILL_SOLID);
    }
    return *passed || !walk->on_field ? OUTCOME_DONE
                                      : field_trace_cube(trace, context, cube, path, passed);
}

static Outcome mesh_trace_chunks(Trace *trace, const QueryContext *context)
{
    return SIMD_PICK(context->reader->chunks->simd, mesh_trace_chunks)(trace, context);
}

static Outcome finish_cube(Trace *trace, const QueryContext *context)
{
    const Walk *walk = &trace->walk;
    if (trace->work_left < 0)
        return work_exhausted(context,
                              walk_t(walk, walk->walkers[walk->scale].t_enter) * trace->cell_size);
    if (!trace->collector.finished)
        advance(trace);
    return OUTCOME_DONE;
}

static Outcome walk_on(Trace *trace, const QueryContext *context)
{
    Walk *walk = &trace->walk;
    Walker *cube = &walk->walkers[walk->scale];
    bool passed = false;
    Outcome outcome = OUTCOME_DONE;
    /* A single chunk's mesh tells more than its bounds, and sooner if it is cached. */
    if (walk->interval.effect == EFFECT_NONE && (walk->scale > 0 || walk->on_field))
        outcome = try_to_pass(trace, context, cube, &passed);
    if (outcome == OUTCOME_DONE && !passed && walk->scale > 0) {
        walk->scale--;
        walker_descend(cube - 1, cube, &walk->ray, shift_of(walk->scale));
        return OUTCOME_DONE;
    }
    if (outcome == OUTCOME_DONE && !passed)
        outcome = walk->on_field ? field_trace_chunk(trace, context, cube)
                                 : mesh_trace_chunks(trace, context);
    return outcome == OUTCOME_DONE && !trace->is_paused ? finish_cube(trace, context) : outcome;
}

static bool is_plainly_blocked(Trace *trace)
{
    ShapeList near = shape_list(&trace->request_shapes);
    for (size_t i = 0; i < near.count; i++) {
        if (shape_intersects(near.shapes[i], &trace->ray, &trace->work_left))
            return true;
    }
    return false;
}

static Outcome cut_by_shapes(Trace *trace, const QueryContext *context)
{
    const ShapeSet *shape_set = trace->options.shape_set;
    trace->is_cut = true;
    if (shape_set)
        shape_set_gather(shape_set, &trace->ray, &trace->request_shapes);
    if (trace->request_shapes.size == 0 && !trace->request_shapes.failed) {
        begin_interval(
            trace, &(Interval){trace->ray.t, EFFECT_NONE, side_change_at(trace->ray.t.min, false)});
    } else if (trace->options.mode == RAY_ANY && shape_set && shape_set->only_adds &&
               is_plainly_blocked(trace)) {
        trace->collector.inside = trace->collector.finished = true;
    } else if (trace->request_shapes.failed ||
               !intervals_cut(&trace->intervals, shape_list(&trace->request_shapes), &trace->ray,
                              &trace->work_left)) {
        error_no_memory(context->error);
        return OUTCOME_FAILED;
    }
    return trace->work_left < 0 ? work_exhausted(context, trace->metres.t.min) : OUTCOME_DONE;
}

static double to_metres(const Trace *trace, double t)
{
    if (t <= trace->ray.t.min || t >= trace->ray.t.max)
        return t <= trace->ray.t.min ? trace->metres.t.min : trace->metres.t.max;
    return CLAMP(t * trace->cell_size, trace->metres.t.min, trace->metres.t.max);
}

static Outcome conclude(Trace *trace, const QueryContext *context)
{
    HitCollector *collector = &trace->collector;
    const SideChange *hit = &collector->hit;
    bool wants_hit = collector->has_hit && trace->options.mode != RAY_ANY;
    if (wants_hit && hit->material == MATERIAL_UNKNOWN) {
        Outcome outcome = field_describe_hit(trace, context);
        if (outcome != OUTCOME_DONE)
            return outcome;
    }
    Range *spans = BUFFER_ITEMS(&collector->spans, Range);
    trace->result.inside = collector->inside;
    trace->result.has_hit = collector->has_hit;
    trace->result.spans = spans;
    trace->result.span_count = BUFFER_COUNT(&collector->spans, Range);
    for (size_t i = 0; i < trace->result.span_count; i++)
        spans[i] = (Range){to_metres(trace, spans[i].min), to_metres(trace, spans[i].max)};
    if (wants_hit) {
        double t = to_metres(trace, hit->at.t);
        trace->result.hit =
            (RayHit){t,
                     ray_at(&trace->metres, t),
                     vec3_normalize(hit->at.normal),
                     (uint8_t)hit->material,
                     hit->at.entering,
                     hit->shape ? (int)(hit->shape - trace->options.shape_set->shapes) : -1};
    }
    return outcome_of_buffer(&collector->spans, context->error);
}

Outcome trace_run(Trace *trace, const QueryContext *context)
{
    Outcome outcome = trace->is_cut ? OUTCOME_DONE : cut_by_shapes(trace, context);
    for (int step = 1; outcome == OUTCOME_DONE && !trace->collector.finished && !trace->is_paused;
         step++) {
        if (step % STEPS_PER_CLOCK_READING == 0 && clock_now() > context->deadline)
            return OUTCOME_YIELDED;
        if (!trace->walk.done)
            outcome = walk_on(trace, context);
        else if (trace->next_interval < BUFFER_COUNT(&trace->intervals.list, Interval))
            begin_interval(trace,
                           &BUFFER_ITEMS(&trace->intervals.list, Interval)[trace->next_interval++]);
        else
            collector_end(&trace->collector, trace->ray.t.max);
    }
    return outcome == OUTCOME_DONE && !trace->is_paused ? conclude(trace, context) : outcome;
}

Outcome trace_take_turn(Trace *trace, const QueryContext *context)
{
    trace->takes_turns = true;
    if (!trace->is_paused)
        return trace_run(trace, context);
    Outcome outcome = mesh_trace_chunks(trace, context);
    if (outcome != OUTCOME_DONE || trace->is_paused)
        return outcome;
    outcome = finish_cube(trace, context);
    return outcome == OUTCOME_DONE ? trace_run(trace, context) : outcome;
}
