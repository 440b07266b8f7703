/* A moving sphere or upright capsule against the level-0 triangles.
 * Like a trace, a sweep belongs to one thread at a time, and can stop between chunks. */
#pragma once

#include "engine/query/ray.h"

/* In cells. A body that starts in contact slides over whatever it would enter by less than this,
 * which is more than the rounding of vertices can raise. */
#define SWEEP_SKIN (1.0 / 256)

/* In metres. */
typedef struct Body {
    double radius;
    double half_height; /* of its axis */
} Body;

typedef struct Contact {
    double t;        /* at which the body first touches it */
    double proof_t;  /* at which it is past doubt: see SWEEP_SKIN */
    double distance; /* from the axis, at the start */
    Vec3 position, normal;
    uint8_t material;
} Contact;

typedef enum SweepPhase {
    SWEEP_SIDE,  /* whether its centre starts in solid */
    SWEEP_START, /* what it touches at the start */
    SWEEP_MOVE,
    SWEEP_DONE,
} SweepPhase;

/* Lengths are level-0 cells, and t counts from the line's origin. */
typedef struct Sweep {
    RayResult result; /* once it is done */

    Ray metres;
    double cell_size;
    LatticeRay ray;
    double ray_start;
    double radius, half_height;
    double firm_radius; /* less the skin, for a body that starts in contact */
    int64_t work_left;

    SweepPhase phase;
    double reached;     /* all before this has been tested */
    double stride;      /* of the next try at skipping */
    double mixed_until; /* up to here, nothing can be skipped */
    int next_chunk;     /* of the box in hand */
    bool buried, has_contact;
    Contact contact;
} Sweep;

/* The path is in metres. */
void sweep_begin(Sweep *sweep, Ray path, Body body, double cell_size);

/* Passing the work limit fails with too_large. */
Outcome sweep_run(Sweep *sweep, const QueryContext *context);
