/* A ShapeIndex finds the shapes of a list that lie near a box. It has a tree for each op, and
 * borrows the list. It is immutable, so any thread may use it. Lengths are level-0 cells.
 *
 * A shape's *gap* from a point is the distance to where the shape acts, less its blend. That place
 * is its inside, or for `intersect` its outside. Adding a shape changes no value that is below its
 * gap, and takes no value below that. Subtracting and intersecting do the same to the value's
 * negative. So a shape with a large gap cannot change a small value. */
#pragma once

#include "engine/field/shape_tree.h"

enum {
    MAX_INDEXED_SHAPES = 100000,
    SELECTION_WORDS = (MAX_INDEXED_SHAPES + 63) / 64,
    SELECTION_SUMMARIES = (SELECTION_WORDS + 63) / 64,
};

/* A zeroed index is empty. */
typedef struct ShapeIndex {
    const Shape *shapes;
    size_t count;
    ShapeTree *trees[OP_PAINT + 1]; /* NULL for an op that no shape has */
} ShapeIndex;

/* Returns false when out of memory. Call shape_index_free() either way. */
bool shape_index_init(ShapeIndex *index, const Shape *shapes, size_t count);
void shape_index_free(ShapeIndex *index);
size_t shape_index_bytes(const ShapeIndex *index);

/* Returns a shape's gap from a point that is at this signed distance from it. */
static inline double shape_gap(const Shape *shape, double distance)
{
    return (shape->op == OP_INTERSECT ? -distance : distance) - shape->blend;
}

/* Takes a margin off a gap, for values that are rounded to floats. */
static inline double gap_shortened(double gap)
{
    return gap * (1 - 1e-6) - 1e-6;
}

/* Returns the largest gap at which a shape can change one of the values, or 0 if that is more. */
static inline double reach_of(ShapeOp op, Range values)
{
    return MAX(op == OP_ADD ? values.max : -values.min, 0);
}

/* One gap for the shapes that add, and one for those that subtract or intersect. */
typedef struct Reach {
    double fill, empty;
} Reach;

/* Widens bounds on a value by all that shapes with gaps of `beyond` or more could do to it. */
static inline Range bounds_with_far_shapes(Range bounds, Reach beyond)
{
    return (Range){MIN(bounds.min, beyond.fill), MAX(bounds.max, -beyond.empty)};
}

/* Yields, in no order, the shapes of one op whose gap from a box may be at most `reach`. */
typedef struct ShapeSearch {
    const ShapeTree *node, *end;
    Box box;
    double reach;
    const Shape *first, *last; /* the caller may narrow the search to this part of the list */
    double beyond;             /* no shape that has been skipped for its gap has a smaller one */
    bool is_inverted;
} ShapeSearch;

/* The reach must not be negative. */
ShapeSearch shape_search(const ShapeIndex *index, ShapeOp op, Box box, double reach);

/* Returns NULL after the last shape. */
const Shape *shape_search_next(ShapeSearch *search);

/* Returns the leaf of the shape that was just yielded. */
static inline const ShapeTree *shape_search_leaf(const ShapeSearch *search)
{
    return search->node - 1;
}

/* Returns the last shape that makes the whole box solid, or the whole box air, or else NULL. */
const Shape *shape_index_last_cover(const ShapeIndex *index, Box box);

/* A set of an index's shapes, which gives them back in the order of the list. */
typedef struct Selection {
    const Shape *shapes;
    size_t count;
    size_t next_summary;
    uint64_t summaries[SELECTION_SUMMARIES]; /* a bit for each word that is in use */
    uint64_t words[SELECTION_WORDS];         /* a bit for each shape */
} Selection;

void selection_init(Selection *selection, const ShapeIndex *index);

/* Adds all that a search yields. */
void selection_add(Selection *selection, ShapeSearch *search);

/* Starts a selection with the shapes that are within reach of a box, other than those that paint.
 * Returns the least gaps that the rest may have. It gives up once it has more than `most`. */
Reach select_near(Selection *selection, const ShapeIndex *index, Box box, Reach reach, size_t most);

/* Removes and returns the first shape, or returns NULL. Add no more shapes after this. */
const Shape *selection_take(Selection *selection);
