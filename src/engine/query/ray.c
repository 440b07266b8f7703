/* The request's shapes cut a ray into stretches, and the terrain is walked only where it shows.
 * Large blocks are skipped by bounds over the ray's own path through them. The chunks that are
 * visited depend on the ray alone, so the work limit does not depend on what is cached. */
#include "engine/query/surfaces.h"

enum {
    SCALE_STEP = 3,
    STEPS_A_CLOCK_READING = 8,
};

static int shift_of(int scale)
{
    return CHUNK_SHIFT + SCALE_STEP * scale;
}

void trace_begin(Trace *trace, Ray ray, RayOptions options, double cell_size)
{
    /* Nothing is this far from an origin that is allowed. */
    const double farthest = 1e20;
    trace->metres = ray;
    trace->ray =
        (Ray){vec3_divide(ray.origin, cell_size),
              ray.direction,
              {MIN(ray.t.min / cell_size, farthest), MIN(ray.t.max / cell_size, farthest)}};
    trace->cell_size = cell_size;
    trace->options = options;
    trace->work_left = ray_chunk_limit(cell_size) * CHUNK_WORK;
    trace->is_cut = false;
    trace->solids.size = trace->stretches.list.size = trace->next_stretch = 0;
    trace->walk.done = true;
    finding_begin(&trace->finding, options.mode);
}

void trace_free(Trace *trace)
{
    buffer_free(&trace->finding.spans);
    buffer_free(&trace->solids);
    buffer_free(&trace->field_shapes);
    stretches_free(&trace->stretches);
    stretches_free(&trace->field_stretches);
}

void walk_is_inside(Trace *trace, double t, bool inside)
{
    Passage passage = trace->walk.started ? passage_at(t, inside) : trace->walk.stretch.start;
    passage.at.entering = inside;
    trace->walk.started = true;
    finding_pass(&trace->finding, &passage);
}

static void begin_stretch(Trace *trace, const Stretch *stretch)
{
    Walk *walk = &trace->walk;
    walk->stretch = *stretch;
    walk->on_field = trace->options.surface == SURFACE_FIELD || stretch->effect == EFFECT_BLEND;
    walk->lod = walk->on_field ? 0 : trace->options.lod;
    walk->started = false;

    double shrink = 1.0 / (1 << walk->lod);
    Range t = {stretch->t.min * shrink, stretch->t.max * shrink};
    walk->done = stretch->effect == EFFECT_SOLID || stretch->effect == EFFECT_AIR ||
                 !line_clip(&walk->line, vec3_scale(trace->ray.origin, shrink),
                            trace->ray.direction, t, WORLD_CELLS >> walk->lod, &walk->line_start);
    if (walk->done) {
        walk_is_inside(trace, stretch->t.min, stretch->effect == EFFECT_SOLID);
        finding_reach(&trace->finding, stretch->t.max);
        return;
    }
    int scale = 0;
    while (scale + 1 < TRACE_SCALES && walk->line.length > 2 << shift_of(scale + 1))
        scale++;
    walk->scale = walk->top_scale = scale;
    walker_init(&walk->walkers[scale], &walk->line, shift_of(scale));
}

static void advance(Trace *trace)
{
    Walk *walk = &trace->walk;
    finding_reach(&trace->finding, walk_t(walk, walk->walkers[walk->scale].t_exit));
    for (;; walk->scale++) {
        walker_next(&walk->walkers[walk->scale], &walk->line);
        walk->done = walker_done(&walk->walkers[walk->scale]);
        if (!walk->done || walk->scale == walk->top_scale)
            return;
    }
}

/* The lattice points around the cells that the line passes through in a block. */
static Extent path_through(const Walk *walk, const Walker *block)
{
    const Line *line = &walk->line;
    Box path =
        box_around(line_at(line, block->t_enter), line_at(line, MIN(block->t_exit, line->length)));
    return extent_around(box_grow(path, 1e-6));
}

/* Sets `passed` unless the block must be looked into. */
static Outcome try_to_pass(Trace *trace, const QueryContext *context, const Walker *block,
                           bool *passed)
{
    Walk *walk = &trace->walk;
    Extent path = path_through(walk, block);
    Fill fill = snapshot_classify(context->reader->snapshot, walk->lod, path);
    *passed = fill != FILL_MIXED;
    if (*passed) {
        walk->winding = fill == FILL_SOLID;
        walk_is_inside(trace, walk_t(walk, block->t_enter), fill == FILL_SOLID);
    }
    return *passed || !walk->on_field ? OUTCOME_DONE
                                      : field_trace_block(trace, context, block, path, passed);
}

static Outcome walk_on(Trace *trace, const QueryContext *context)
{
    Walk *walk = &trace->walk;
    Walker *block = &walk->walkers[walk->scale];
    bool passed = false;
    Outcome outcome = OUTCOME_DONE;
    /* A chunk's mesh tells more than its bounds, and sooner if it is cached. */
    if (walk->stretch.effect == EFFECT_NONE && (walk->scale > 0 || walk->on_field))
        outcome = try_to_pass(trace, context, block, &passed);
    if (outcome == OUTCOME_DONE && !passed && walk->scale > 0) {
        walk->scale--;
        walker_descend(block - 1, block, &walk->line, shift_of(walk->scale));
        return OUTCOME_DONE;
    }
    if (outcome == OUTCOME_DONE && !passed)
        outcome = walk->on_field ? field_trace_chunk(trace, context, block)
                                 : mesh_trace_chunks(trace, context);
    if (outcome == OUTCOME_DONE && trace->work_left < 0)
        return work_exhausted(context, walk_t(walk, block->t_enter) * trace->cell_size);
    if (outcome == OUTCOME_DONE)
        advance(trace);
    return outcome;
}

static bool is_plainly_blocked(Trace *trace)
{
    ShapeList near = shape_list(&trace->solids);
    for (size_t i = 0; i < near.count; i++) {
        if (shape_intersects(near.shapes[i], &trace->ray, &trace->work_left))
            return true;
    }
    return false;
}

static Outcome cut_by_solids(Trace *trace, const QueryContext *context)
{
    const Solids *solids = trace->options.solids;
    trace->is_cut = true;
    if (solids)
        solids_gather(solids, &trace->ray, &trace->solids);
    if (trace->solids.size == 0 && !trace->solids.failed) {
        begin_stretch(trace,
                      &(Stretch){trace->ray.t, EFFECT_NONE, passage_at(trace->ray.t.min, false)});
    } else if (trace->options.mode == RAY_ANY && solids && solids->only_adds &&
               is_plainly_blocked(trace)) {
        trace->finding.inside = trace->finding.finished = true;
    } else if (trace->solids.failed || !stretches_cut(&trace->stretches, shape_list(&trace->solids),
                                                      &trace->ray, &trace->work_left)) {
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
    Finding *finding = &trace->finding;
    const Passage *hit = &finding->hit;
    bool wants_hit = finding->has_hit && trace->options.mode != RAY_ANY;
    if (wants_hit && hit->material == MATERIAL_UNKNOWN) {
        Outcome outcome = field_describe_hit(trace, context);
        if (outcome != OUTCOME_DONE)
            return outcome;
    }
    Range *spans = BUFFER_ITEMS(&finding->spans, Range);
    trace->result.inside = finding->inside;
    trace->result.has_hit = finding->has_hit;
    trace->result.spans = spans;
    trace->result.span_count = BUFFER_COUNT(&finding->spans, Range);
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
                     hit->shape ? (int)(hit->shape - trace->options.solids->shapes) : -1};
    }
    return outcome_of_buffer(&finding->spans, context->error);
}

Outcome trace_run(Trace *trace, const QueryContext *context)
{
    Outcome outcome = trace->is_cut ? OUTCOME_DONE : cut_by_solids(trace, context);
    for (int step = 1; outcome == OUTCOME_DONE && !trace->finding.finished; step++) {
        if (step % STEPS_A_CLOCK_READING == 0 && clock_now() > context->deadline)
            return OUTCOME_YIELDED;
        if (!trace->walk.done)
            outcome = walk_on(trace, context);
        else if (trace->next_stretch < BUFFER_COUNT(&trace->stretches.list, Stretch))
            begin_stretch(trace,
                          &BUFFER_ITEMS(&trace->stretches.list, Stretch)[trace->next_stretch++]);
        else
            finding_end(&trace->finding, trace->ray.t.max);
    }
    return outcome == OUTCOME_DONE ? conclude(trace, context) : outcome;
}
