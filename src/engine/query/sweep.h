/* Sweeps a sphere or a capsule against the level-0 triangles and a request's shapes. The caller
 * owns a Sweep. Like a trace, it is used on one thread at a time, and can stop between chunks. */
#pragma once

#include "engine/query/obstacles.h"
#include "engine/query/ray.h"

/* A body that starts in contact slides over anything that it would enter by less than this many
 * cells. That is more than any bump that the rounding of vertices can make. */
#define SWEEP_SKIN (1.0 / 256)

/* A body's lengths are in metres. */
typedef struct Body {
    Capsule capsule;
    Vec3 up; /* of unit length */
} Body;

typedef struct Contact {
    double t;        /* when the body first touches the triangle */
    double inner_t;  /* when the body touches it at its inner radius: see SWEEP_SKIN */
    double distance; /* from the body's axis, at the start */
    Vec3 position, normal;
    uint8_t material;
} Contact;

typedef enum SweepPhase {
    SWEEP_SIDE,  /* finding whether the body's centre starts in solid */
    SWEEP_START, /* finding what the body touches at the start */
    SWEEP_MOVE,
    SWEEP_DONE,
} SweepPhase;

/* Lengths are level-0 cells, and t counts from the lattice ray's origin. */
typedef struct Sweep {
    RayResult result; /* valid once the sweep is done */

    Ray metres;
    double cell_size;
    LatticeRay ray;
    double ray_start;
    Frame frame;
    Vec3 way; /* the direction, in the frame */
    double radius, half_height;
    const ShapeSet *shapes; /* borrowed; may be NULL */
    double inner_radius;    /* the radius, less the skin if the body starts in contact */
    int64_t work_left;

    SweepPhase phase;
    double reached;     /* the path has been tested up to this t */
    double stride;      /* the length of the next attempt to skip */
    double mixed_until; /* nothing can be skipped before this t */
    int next_chunk;     /* an index into the chunks around the current leg */
    bool buried, has_contact;
    Contact contact;
} Sweep;

/* The path is in metres. */
void sweep_begin(Sweep *sweep, Ray path, Body body, const ShapeSet *shapes, double cell_size);

/* Passing the work limit fails with too_large. */
Outcome sweep_run(Sweep *sweep, const QueryContext *context);
