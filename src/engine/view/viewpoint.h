/* A viewpoint is where a viewer stands and how far it sees. It is a plain value, and the functions
 * here say which levels it needs at which distances.
 *
 * A level's reach is measured along each axis, so each level fills a box. A chunk then has finer
 * neighbours on one face at most, and players share far more secondaries than they would if each
 * level filled a ball. */
#pragma once

#include "base/util.h"
#include "core/key.h"

/* Lengths are in level-0 cells. */
typedef struct Viewpoint {
    Vec3 position;
    double radius; /* a radius of 0 holds nothing */
    double near;   /* level 0 reaches this far along each axis, and each further level twice that */
    Vec3 metres;   /* the position as the viewer sent it, for commits to repeat */
} Viewpoint;

static inline double chunk_size(int lod)
{
    return CHUNK_CELLS << lod;
}

/* Nodes of this level are split within this distance. Players tend to start at round numbers, and
 * without the few extra cells their first move would refine every level. */
static inline double split_distance(Viewpoint viewpoint, int lod)
{
    return viewpoint.near * (1 << lod) / 2 + 4;
}

/* Nodes of this level are merged beyond this distance. The gap between the two distances keeps a
 * viewer who paces on a boundary from changing anything. */
static inline double merge_distance(Viewpoint viewpoint, int lod)
{
    return split_distance(viewpoint, lod) + chunk_size(lod) / 4;
}

/* A plan's ball is this much larger than the radius, so it serves every position this near. */
static inline double viewpoint_slack(Viewpoint viewpoint)
{
    return MAX(4, viewpoint.radius / 32);
}

static inline double distance_to(Vec3 position, ChunkKey key)
{
    return box_distance(key_box(key), (Box){position, position});
}

/* Returns the largest of the distances along the three axes. */
static inline double axis_distance_to(Vec3 position, ChunkKey key)
{
    const Box box = key_box(key);
    return vec3_largest(vec3_max(vec3_sub(box.min, position), vec3_sub(position, box.max)));
}

/* Whether a node is near enough to be split, whatever it holds. */
static inline bool viewpoint_splits(Viewpoint viewpoint, ChunkKey key)
{
    return axis_distance_to(viewpoint.position, key) < split_distance(viewpoint, key.lod);
}

/* Returns the coarsest level that a leaf may have. */
int viewpoint_top_lod(Viewpoint viewpoint);

/* Returns about how many leaves its plan would come to have, including empty ones. */
double viewpoint_chunks(Viewpoint viewpoint);

/* Whether a plan that has settled for one viewpoint is also right for the other. */
bool viewpoint_serves(Viewpoint settled, Viewpoint other);
