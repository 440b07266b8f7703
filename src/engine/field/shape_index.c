#include "engine/field/shape_index.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

bool shape_index_init(ShapeIndex *index, const Shape *shapes, size_t count)
{
    assert(count <= MAX_INDEXED_SHAPES);
    *index = (ShapeIndex){.shapes = shapes, .count = count};
    if (count == 0)
        return true;
    const Shape **members = calloc(count, sizeof(Shape *));
    bool ok = members != NULL;
    for (ShapeOp op = 0; ok && op <= OP_PAINT; op++) {
        size_t size = 0;
        for (size_t i = 0; i < count; i++) {
            if (shapes[i].op == op)
                members[size++] = &shapes[i];
        }
        index->trees[op] = size > 0 ? shape_tree_create(members, size) : NULL;
        ok = size == 0 || index->trees[op];
    }
    free(members);
    return ok;
}

void shape_index_free(ShapeIndex *index)
{
    for (ShapeOp op = 0; op <= OP_PAINT; op++)
        free(index->trees[op]);
}

size_t shape_index_bytes(const ShapeIndex *index)
{
    return 2 * index->count * sizeof(ShapeTree);
}

ShapeSearch shape_search(const ShapeIndex *index, ShapeOp op, Box box, double reach)
{
    const ShapeTree *tree = index->trees[op];
    return (ShapeSearch){
        .node = tree,
        .end = shape_tree_end(tree),
        .box = box_grow(box, 2 * LATTICE_NUDGE),
        .reach = reach,
        .first = tree ? tree->first : NULL,
        .last = tree ? tree->last : NULL,
        .beyond = INFINITY,
        .is_inverted = op == OP_INTERSECT,
    };
}

/* Returns whether all of a node's shapes are out of reach, and if so updates `beyond`. */
static inline bool skips(ShapeSearch *search, const ShapeTree *node)
{
    double distance;
    if (search->is_inverted) {
        distance = node->size > 1 ? 0 : -shape_distance_bounds(node->first, search->box).max;
        if (distance <= search->reach + node->blend)
            return false;
    } else {
        const Vec3 apart = vec3_max(vec3_sub(search->box.min, node->box.max),
                                    vec3_sub(node->box.min, search->box.max));
        /* This is twice the positive part, which takes no branch. */
        const Vec3 twice = vec3_add(apart, vec3_abs(apart));
        const double reach = 2 * (search->reach + node->blend);
        if (vec3_dot(twice, twice) <= reach * reach)
            return false;
        distance = vec3_length(twice) / 2;
    }
    search->beyond = MIN(search->beyond, distance - node->blend);
    return true;
}

const Shape *shape_search_next(ShapeSearch *search)
{
    const ShapeTree *node = search->node;
    while (node != search->end) {
        if (node->last < search->first || node->first > search->last || skips(search, node)) {
            node += node->size;
        } else if (node->size > 1) {
            node++;
        } else {
            search->node = node + 1;
            return node->first;
        }
    }
    search->node = node;
    return NULL;
}

static bool covers(const Shape *shape, Box box)
{
    const double rounding = 1e-6;
    const Range distance = shape_distance_bounds(shape, box);
    return shape->op == OP_INTERSECT ? distance.min > rounding : distance.max < -rounding;
}

const Shape *shape_index_last_cover(const ShapeIndex *index, Box box)
{
    const Shape *cover = NULL;
    for (ShapeOp op = 0; op < SHAPE_OP_COUNT; op++) {
        const ShapeTree *end = shape_tree_end(index->trees[op]);
        for (const ShapeTree *node = index->trees[op]; node != end;) {
            const bool may_cover = (!cover || node->last > cover) &&
                                   (op == OP_INTERSECT || box_encloses(node->box, box));
            if (may_cover && node->size == 1 && covers(node->first, box))
                cover = node->first;
            node += may_cover ? 1 : node->size;
        }
    }
    return cover;
}

/* The words are many, so each is cleared only when it comes into use. */
void selection_init(Selection *selection, const ShapeIndex *index)
{
    selection->shapes = index->shapes;
    selection->count = selection->next_summary = 0;
    memset(selection->summaries, 0, sizeof selection->summaries);
}

static void select_shape(Selection *selection, const Shape *shape)
{
    const size_t place = (size_t)(shape - selection->shapes);
    const size_t word = place / 64;
    uint64_t *summary = &selection->summaries[word / 64];
    if (!(*summary >> word % 64 & 1))
        selection->words[word] = 0;
    *summary |= UINT64_C(1) << word % 64;
    selection->words[word] |= UINT64_C(1) << place % 64;
    selection->count++;
}

void selection_add(Selection *selection, ShapeSearch *search)
{
    for (const Shape *shape; (shape = shape_search_next(search));)
        select_shape(selection, shape);
}

Reach select_near(Selection *selection, const ShapeIndex *index, Box box, Reach reach, size_t most)
{
    Reach beyond = {INFINITY, INFINITY};
    selection_init(selection, index);
    for (ShapeOp op = 0; op < SHAPE_OP_COUNT; op++) {
        if (!index->trees[op])
            continue;
        ShapeSearch search = shape_search(index, op, box, op == OP_ADD ? reach.fill : reach.empty);
        for (const Shape *shape; selection->count <= most && (shape = shape_search_next(&search));)
            select_shape(selection, shape);
        double *least = op == OP_ADD ? &beyond.fill : &beyond.empty;
        *least = MIN(*least, gap_shortened(search.beyond));
    }
    return beyond;
}

const Shape *selection_take(Selection *selection)
{
    if (selection->count == 0)
        return NULL;
    selection->count--;
    while (!selection->summaries[selection->next_summary])
        selection->next_summary++;
    uint64_t *summary = &selection->summaries[selection->next_summary];
    const size_t word = 64 * selection->next_summary + (size_t)__builtin_ctzll(*summary);
    uint64_t *bits = &selection->words[word];
    const size_t place = 64 * word + (size_t)__builtin_ctzll(*bits);
    *bits &= *bits - 1;
    if (!*bits)
        *summary &= *summary - 1;
    return &selection->shapes[place];
}
