#include "core/lattice/patch.h"

#include "core/lattice/nearest.h"

enum {
    BOUND_BITS = 6
};

#define NO_CROSSING SIZE_MAX

/* The points from `low` up to but not including `end`. */
typedef struct Bounds {
    int32_t low[3], end[3];
} Bounds;

static void bounds_add(Bounds *bounds, int x, int y, int z)
{
    const int at[3] = {x, y, z};
    for (int axis = 0; axis < 3; axis++) {
        bounds->low[axis] = MIN(bounds->low[axis], at[axis]);
        bounds->end[axis] = MAX(bounds->end[axis], at[axis] + 1);
    }
}

static bool bounds_hold(const Bounds *bounds, Edge edge)
{
    bool holds = true;
    for (int axis = 0; axis < 3; axis++) {
        const int at = edge.at[axis] - EDGE_ORIGIN;
        holds &= (at >= bounds->low[axis]) & (at < bounds->end[axis]);
    }
    return holds;
}

static bool starts_solid(const SignRows *signs, Edge edge)
{
    return signs->at[edge.at[1] - EDGE_ORIGIN][edge.at[2] - EDGE_ORIGIN] >>
               (edge.at[0] - EDGE_ORIGIN) &
           1;
}

/* This number rises in the mesher's order. */
static uint32_t edge_rank(Edge edge)
{
    return (uint32_t)(edge.at[1] << 24 | edge.at[2] << 16 | edge.at[0] << 8 | edge.axis);
}

/* Returns the number of the crossing that was on an edge before, with the same end solid, or
 * NO_CROSSING. Ask for edges in the mesher's order, with `next` at 0 for the first. */
static size_t find_old(Contour before, Contour after, Edge edge, size_t *next)
{
    const Crossings *old = before.crossings;
    while (*next < old->count && edge_rank(old->edges[*next]) < edge_rank(edge))
        ++*next;
    if (*next == old->count || edge_rank(old->edges[*next]) != edge_rank(edge))
        return NO_CROSSING;
    const size_t found = (*next)++;
    return starts_solid(before.signs, edge) == starts_solid(after.signs, edge) ? found
                                                                               : NO_CROSSING;
}

static bool crossings_differ(const Crossings *a, size_t i, const Crossings *b, size_t j)
{
    return a->steps[i] != b->steps[j] || a->materials[i] != b->materials[j] ||
           memcmp(&a->normals[2 * i], &b->normals[2 * j], 2) != 0;
}

/* The bounds hold each point that flipped, and the start of each edge whose crossing changed. */
static Bounds find_bounds(Contour before, Contour after)
{
    Bounds bounds = {.low = {CHUNK_POINTS, CHUNK_POINTS, CHUNK_POINTS}};
    for (int y = 0; y < CHUNK_POINTS; y++) {
        for (int z = 0; z < CHUNK_POINTS; z++) {
            uint64_t flipped = before.signs->at[y][z] ^ after.signs->at[y][z];
            for (; flipped; flipped &= flipped - 1)
                bounds_add(&bounds, lowest_bit64(flipped), y, z);
        }
    }
    for (size_t i = 0, next = 0; i < after.crossings->count; i++) {
        const Edge edge = after.crossings->edges[i];
        const size_t old = find_old(before, after, edge, &next);
        if (old != NO_CROSSING && crossings_differ(before.crossings, old, after.crossings, i))
            bounds_add(&bounds, edge.at[0] - EDGE_ORIGIN, edge.at[1] - EDGE_ORIGIN,
                       edge.at[2] - EDGE_ORIGIN);
    }
    return bounds;
}

static int32_t code_bound(Entropy *entropy, int32_t bound)
{
    return entropy_check(entropy, (int32_t)code_bits(entropy, BOUND_BITS, (uint32_t)bound), 0,
                         CHUNK_POINTS);
}

/* A point's context is its old sign, and which of the three points before it flipped. */
static void code_signs(Entropy *entropy, const Bounds *bounds, const SignRows *before,
                       SignRows *after)
{
    for (int y = bounds->low[1]; y < bounds->end[1]; y++) {
        for (int z = bounds->low[2]; z < bounds->end[2]; z++) {
            const uint64_t old = before->at[y][z];
            const uint64_t below = y > 0 ? before->at[y - 1][z] ^ after->at[y - 1][z] : 0;
            const uint64_t north = z > 0 ? before->at[y][z - 1] ^ after->at[y][z - 1] : 0;
            uint64_t flipped = old ^ after->at[y][z];
            for (int x = bounds->low[0]; x < bounds->end[0]; x++) {
                const uint64_t context = (old >> x & 1) + 2 * (flipped << 1 >> x & 1) +
                                         4 * (north >> x & 1) + 8 * (below >> x & 1);
                flipped |=
                    (uint64_t)code_flag(entropy, FLAG_FLIPPED + (int)context, flipped >> x & 1)
                    << x;
            }
            if (entropy->is_decoding)
                after->at[y][z] = old ^ flipped;
        }
    }
}

static void copy_crossing(const Crossings *from, size_t i, Crossings *to, size_t j)
{
    to->steps[j] = from->steps[i];
    memcpy(&to->normals[2 * j], &from->normals[2 * i], 2);
    to->materials[j] = from->materials[i];
}

static void code_crossings(Entropy *entropy, const Bounds *bounds, Contour before, Contour after)
{
    Nearest nearest = {0};
    bool changed = false;
    for (size_t i = 0, next = 0; i < after.crossings->count; i++) {
        const Edge edge = after.crossings->edges[i];
        const Slot slot = {after.crossings, i, edge.axis, starts_solid(after.signs, edge)};
        const size_t old = find_old(before, after, edge, &next);
        if (old == NO_CROSSING) {
            code_new_crossing(entropy, &nearest, slot);
            changed = true;
            continue;
        }
        if (entropy->is_decoding)
            copy_crossing(before.crossings, old, after.crossings, i);
        if (!bounds_hold(bounds, edge))
            continue;
        changed = code_flag(entropy, FLAG_CHANGED + changed,
                            crossings_differ(before.crossings, old, after.crossings, i));
        if (changed)
            code_changed_crossing(entropy, &nearest, slot, before.crossings, old);
    }
}

void code_patch(Entropy *entropy, Contour before, Contour after)
{
    if (entropy->is_decoding)
        *after.signs = *before.signs;
    Bounds bounds = entropy->is_decoding ? (Bounds){0} : find_bounds(before, after);
    for (int axis = 0; axis < 3; axis++) {
        bounds.low[axis] = code_bound(entropy, bounds.low[axis]);
        bounds.end[axis] = code_bound(entropy, bounds.end[axis]);
    }
    code_signs(entropy, &bounds, before.signs, after.signs);
    if (entropy->is_decoding)
        contour_list_edges(after);
    code_crossings(entropy, &bounds, before, after);
}
