/* Questions about one place. In metres. */
#pragma once

#include "engine/query/ray.h"
#include "engine/query/scene.h"

/* Begins a trace whose hit is the highest level-0 ground at or under `below`. */
void height_begin(Trace *trace, double x, double z, double below, double cell_size);

/* By the true surface; outside the world all is air. `shapes` is scratch memory. */
Outcome sample_point(const QueryContext *context, Vec3 point, Buffer *shapes, PointSample *sample);
