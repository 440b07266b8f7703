/* A probe finds where a field's ground is, with no grid and no mesh: it halves boxes that bounds
 * cannot settle, and tests single points. Its work is limited, and it finds nothing once that has
 * run out. Lengths are level-0 cells. A probe borrows its field, and belongs to one thread. */
#pragma once

#include "engine/field/field.h"

typedef struct Probe {
    const Field *field;
    int steps_left; /* each box or point takes one */
} Probe;

bool field_is_solid(const Field *field, Vec3 point);

/* Finds the solid point nearest to `from` on a line along one axis, to within `tolerance`. */
bool probe_line(Probe *probe, Vec3 from, Vec3 to, double tolerance, Vec3 *found);

/* Finds some point of solid, or of air, in the box. It tries the parts near the origin first. */
bool probe_box(Probe *probe, Box box, bool wants_solid, Vec3 *found);

/* Returns a height in the box above which it has no solid. */
double probe_ceiling(Probe *probe, Box box);
