#include "engine/query/finding.h"

void finding_begin(Finding *finding, RayMode mode)
{
    finding->mode = mode;
    finding->finished = finding->inside = finding->has_hit = false;
    finding->started = finding->solid = finding->has_pending = false;
    finding->spans.size = 0;
}

static void add_span(Finding *finding, double end)
{
    Range span = {finding->span_start, end};
    BUFFER_PUSH(&finding->spans, span);
}

void finding_report_pending(Finding *finding)
{
    const Boundary *at = &finding->pending.at;
    finding->has_pending = false;
    finding->inside |= finding->pending_is_start;
    if (finding->mode == RAY_SPANS && at->entering) {
        finding->span_start = at->t;
    } else if (finding->mode == RAY_SPANS) {
        add_span(finding, at->t);
    } else if (finding->pending_is_start) {
        finding->finished = finding->mode == RAY_ANY;
    } else if (at->entering || finding->mode != RAY_FIRST_ENTRY) {
        finding->has_hit = finding->finished = true;
        finding->hit = finding->pending;
    }
}

/* Two crossings at one point are a touch, which is no crossing. For the same reason, a ray that
 * starts on the surface and leaves it was never inside. */
void finding_pass(Finding *finding, const Passage *passage)
{
    bool is_start = !finding->started;
    finding->started = true;
    finding_reach(finding, passage->at.t);
    if (finding->finished || passage->at.entering == finding->solid)
        return;
    finding->solid = passage->at.entering;
    finding->has_pending = !finding->has_pending;
    finding->pending_is_start = is_start;
    finding->pending = *passage;
}

void finding_end(Finding *finding, double t)
{
    finding_reach(finding, INFINITY);
    if (finding->mode == RAY_SPANS && finding->solid)
        add_span(finding, t);
    finding->finished = true;
}
