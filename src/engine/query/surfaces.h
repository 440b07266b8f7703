/* Declarations that ray.c shares with its two tracers, on_mesh.c and on_field.c. They run on the
 * thread that has the trace. */
#pragma once

#include "engine/query/ray.h"

/* Converts a t on the walk's lattice ray to a t on the trace's ray. */
static inline double walk_t(const Walk *walk, double t)
{
    t = (walk->ray_start + t) * (1 << walk->lod);
    return CLAMP(t, walk->interval.t.min, walk->interval.t.max);
}

/* Tells the collector which side the ray is on at `t`. The walk's first report applies from the
 * start of its interval. */
void walk_report_side(Trace *trace, double t, bool inside);

/* Traces the chunk that the walk is on, and perhaps later ones. The walk stays on the last one
 * traced. A trace that takes turns may pause first. There is one for each instruction set. */
Outcome mesh_trace_chunks_plain(Trace *trace, const QueryContext *context);
Outcome mesh_trace_chunks_avx2(Trace *trace, const QueryContext *context);

/* Lets go of the chunk that a walk is in, if it is in one. */
static inline void walk_leave_chunk(Walk *walk)
{
    if (walk->in_chunk.item)
        cache_release(walk->in_chunk.item);
    walk->in_chunk.item = NULL;
    walk->in_chunk.stage = STAGE_WALK;
}

/* Traces only the chunk that the walk is on, against the true surface. */
Outcome field_trace_chunk(Trace *trace, const QueryContext *context, const Walker *chunk);

/* Traces a cube of any size at once, and sets `traced`, if everything in it has a closed form. */
Outcome field_trace_cube(Trace *trace, const QueryContext *context, const Walker *cube, Extent path,
                         bool *traced);

/* Completes a hit whose normal or material is not known yet. */
Outcome field_describe_hit(Trace *trace, const QueryContext *context);
