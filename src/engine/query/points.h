/* Queries about one place: the ground's height there, and what fills a point. Lengths are metres.
 * They run on the thread that has the trace or the QueryContext, and the caller owns every
 * buffer. */
#pragma once

#include "engine/query/ray.h"
#include "engine/query/scene.h"

/* Begins a trace whose hit is the highest level-0 ground at or under `below`. */
void height_begin(Trace *trace, double x, double z, double below, double cell_size);

/* Samples the true surface. Outside the world all is air. Air has no material. `shapes` is scratch
 * memory. */
Outcome sample_point(const QueryContext *context, Vec3 point, Buffer *shapes, PointSample *sample);
