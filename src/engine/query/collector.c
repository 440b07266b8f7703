#include "engine/query/collector.h"

void collector_begin(HitCollector *collector, RayMode mode)
{
    collector->mode = mode;
    collector->finished = collector->inside = collector->has_hit = false;
    collector->started = collector->solid = collector->has_pending = false;
    collector->spans.size = 0;
}

static void add_span(HitCollector *collector, double end)
{
    Range span = {collector->span_start, end};
    BUFFER_PUSH(&collector->spans, span);
}

void collector_report_pending(HitCollector *collector)
{
    const Boundary *at = &collector->pending.at;
    collector->has_pending = false;
    collector->inside |= collector->pending_is_start;
    if (collector->mode == RAY_SPANS && at->entering) {
        collector->span_start = at->t;
    } else if (collector->mode == RAY_SPANS) {
        add_span(collector, at->t);
    } else if (collector->pending_is_start) {
        collector->finished = collector->mode == RAY_ANY;
    } else if (at->entering || collector->mode != RAY_FIRST_ENTRY) {
        collector->has_hit = collector->finished = true;
        collector->hit = collector->pending;
    }
}

/* Two crossings at one point are a touch, which is no crossing. For the same reason, a ray that
 * starts on the surface and leaves it was never inside. */
void collector_add(HitCollector *collector, const SideChange *change)
{
    bool is_start = !collector->started;
    collector->started = true;
    collector_advance(collector, change->at.t);
    if (collector->finished || change->at.entering == collector->solid)
        return;
    collector->solid = change->at.entering;
    collector->has_pending = !collector->has_pending;
    collector->pending_is_start = is_start;
    collector->pending = *change;
}

void collector_end(HitCollector *collector, double t)
{
    collector_advance(collector, INFINITY);
    if (collector->mode == RAY_SPANS && collector->solid)
        add_span(collector, t);
    collector->finished = true;
}
