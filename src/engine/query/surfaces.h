/* What ray.c shares with the tracers of the two surfaces. */
#pragma once

#include "engine/query/ray.h"

/* From the walk's line to the trace's ray. */
static inline double walk_t(const Walk *walk, double t)
{
    t = (walk->ray_start + t) * (1 << walk->lod);
    return CLAMP(t, walk->interval.t.min, walk->interval.t.max);
}

/* Tells the finding which side the ray is on at `t`. If the walk has not said so before, that goes
 * back to where its stretch begins. */
void walk_is_inside(Trace *trace, double t, bool inside);

/* Traces the chunk that the walk is on. It may go on to later ones, and stops on the last. */
Outcome mesh_trace_chunks(Trace *trace, const QueryContext *context);

/* Traces that one alone. */
Outcome field_trace_chunk(Trace *trace, const QueryContext *context, const Walker *chunk);

/* Traces a block of any size at once, if all in it has a closed form; `traced` tells. */
Outcome field_trace_cube(Trace *trace, const QueryContext *context, const Walker *cube, Extent path,
                         bool *traced);

/* Completes a hit whose normal or material is not known yet. */
Outcome field_describe_hit(Trace *trace, const QueryContext *context);
