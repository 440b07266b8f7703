/* Marks the points of a grid whose values must be right. The nearest shapes settle most of those,
 * and the rest go to shape_points.c in small cubes. */
#include "engine/field/shape_grid.h"

#include <string.h>

#include "engine/field/lanes.h"
#include "engine/field/shape_points.h"

enum {
    CUBE_SIDE = 4,
    CUBE_ROWS = CUBE_SIDE * CUBE_SIDE,
    CUBE_POINTS = CUBE_SIDE * CUBE_ROWS,
    POINTS_PER_SHAPE = 48,
    MARK_WORDS = GRID_MAX_POINTS / 64,
    MARK_MARGIN = GRID_MAX_COLUMNS / 64 + 2,
};

/* A bit for each index of a grid's arrays, with a layer of spare words on each side. The end of a
 * row counts as a neighbour of the start of the next, which only marks more points than needed. */
typedef struct Marks {
    uint64_t words[MARK_MARGIN + MARK_WORDS + MARK_MARGIN];
} Marks;

/* Returns the 64 bits from an index on. The index may be up to a layer outside the grid. */
static inline uint64_t marks_from(const Marks *marks, int32_t index)
{
    const uint32_t bit = (uint32_t)(index + 64 * MARK_MARGIN);
    const uint64_t *word = &marks->words[bit / 64];
    return word[0] >> bit % 64 | word[1] << 1 << (63 - bit % 64);
}

static inline void marks_add(Marks *marks, int32_t index, uint64_t bits)
{
    const uint32_t bit = (uint32_t)(index + 64 * MARK_MARGIN);
    uint64_t *word = &marks->words[bit / 64];
    word[0] |= bits << bit % 64;
    word[1] |= bits >> 1 >> (63 - bit % 64);
}

static int32_t index_count(const Samples *samples)
{
    return samples->stride[1] * samples->grid.size[1];
}

static void mark_solid(const Samples *samples, Marks *solid)
{
    for (int32_t index = 0; index < index_count(samples); index += 64) {
        uint64_t bits = 0;
        for (int i = 0; i < 64; i += LANES)
            bits |= (uint64_t)lanes_bits(lanes_load(samples->natural + index + i) < 0) << i;
        marks_add(solid, index, bits);
    }
}

/* `candidates` has a bit for each of some points along x. Returns those whose gap is negative. */
static uint64_t within_blend(const Shape *shape, Vec3 start, double step, uint64_t candidates)
{
    uint64_t within = 0;
    while (candidates) {
        const int first = __builtin_ctzll(candidates);
        const double distance =
            shape_lattice_distance(shape, vec3(start.x + first * step, start.y, start.z));
        const double gap = shape_gap(shape, distance) - 1e-3;
        /* A distance changes no faster than the point moves, so the next few are the same. */
        const int same = (int)MIN(fabs(gap) / step, 62);
        const uint64_t run = candidates & ((UINT64_C(2) << same) - 1) << first;
        within |= gap < 0 ? run : 0;
        candidates &= ~run;
    }
    return within;
}

/* Returns the grid's own coordinates of the points where a shape's gap may be within reach.
 * `reach` includes the blend. */
static inline Extent points_near(ShapeOp op, Box bounds, double reach, const Grid *grid)
{
    const double scale = 1.0 / (1 << grid->lod);
    const Box box = box_grow(bounds, op == OP_INTERSECT ? INFINITY : reach + 0.01);
    Extent points;
    for (int axis = 0; axis < 3; axis++) {
        const double shift = 1 - grid->origin[axis];
        points.min[axis] = (int)CLAMP(box.min.at[axis] * scale + shift, 0, grid->size[axis]);
        points.max[axis] = (int)CLAMP(box.max.at[axis] * scale + shift, 0, grid->size[axis]) - 1;
    }
    return points;
}

static inline uint64_t low_bits(int count)
{
    return UINT64_MAX >> (64 - MIN(count, 64));
}

/* Marks the points whose natural sign the shape may change. It seldom needs more than the shape's
 * leaf, which is already in the processor's cache. */
static void mark_changes(ShapeOp op, const ShapeTree *leaf, const Samples *samples,
                         const Marks *solid, Marks *changes)
{
    const Grid *grid = &samples->grid;
    const Extent near = points_near(op, leaf->box, leaf->blend, grid);
    const uint64_t inversion = op == OP_ADD ? UINT64_MAX : 0;
    for (int x = near.min[0]; x <= near.max[0]; x += 64) {
        const uint64_t span = low_bits(near.max[0] + 1 - x);
        for (int y = near.min[1]; y <= near.max[1]; y++) {
            for (int z = near.min[2]; z <= near.max[2]; z++) {
                const int32_t index = samples_index(samples, x, y, z);
                const uint64_t row = (marks_from(solid, index) ^ inversion) & span;
                if (row)
                    marks_add(
                        changes, index,
                        within_blend(leaf->first, grid_point(grid, x, y, z), 1 << grid->lod, row));
            }
        }
    }
}

static void mark_with_neighbours(const Samples *samples, const Marks *points, Marks *marks)
{
    for (int32_t index = 0; index < index_count(samples); index += 64) {
        uint64_t bits = marks_from(points, index);
        for (int axis = 0; axis < 3; axis++) {
            bits |= marks_from(points, index - samples->stride[axis]) |
                    marks_from(points, index + samples->stride[axis]);
        }
        marks_add(marks, index, bits);
    }
}

/* Marks both ends of each edge whose natural sign changes. */
static void mark_natural_ends(const Samples *samples, const Marks *solid, Marks *ends)
{
    const int *size = samples->grid.size;
    for (int axis = 0; axis < 3; axis++) {
        const int32_t stride = samples->stride[axis];
        const int32_t starts = (size[2] - (axis == 2)) * size[0] - (axis == 0);
        for (int y = 0; y < size[1] - (axis == 1); y++) {
            for (int32_t start = 0; start < starts; start += 64) {
                const int32_t index = y * samples->stride[1] + start;
                const uint64_t bits =
                    (marks_from(solid, index) ^ marks_from(solid, index + stride)) &
                    low_bits(starts - start);
                marks_add(ends, index, bits);
                marks_add(ends, index + stride, bits);
            }
        }
    }
}

/* Marks the ends of each edge whose sign may change, and their neighbours. Returns the number of
 * shapes that touch the grid. */
static int mark_surface(const ShapeIndex *index, const Samples *samples, Marks *marks)
{
    Marks solid = {0}, changes = {0}, ends = {0};
    mark_solid(samples, &solid);
    int count = 0;
    for (ShapeOp op = 0; op < SHAPE_OP_COUNT; op++) {
        ShapeSearch search = shape_search(index, op, grid_box(&samples->grid), 0);
        for (; shape_search_next(&search); count++)
            mark_changes(op, shape_search_leaf(&search), samples, &solid, &changes);
    }
    mark_with_neighbours(samples, &changes, &ends);
    mark_natural_ends(samples, &solid, &ends);
    mark_with_neighbours(samples, &ends, marks);
    return count;
}

/* Bounds on the marked points' values, as in shape_points.c. */
typedef struct GridBounds {
    const Samples *samples;
    const Marks *marks;
    float *low, *high;
    double reach;
    Reach beyond;
} GridBounds;

static inline void set_bounds(const GridBounds *bounds, int32_t index, Range values)
{
    values = bounds_with_far_shapes(values, bounds->beyond);
    bounds->low[index] = (float)values.min;
    bounds->high[index] = (float)values.max;
}

/* Returns those of a row's points that are near enough to the shape's box for it to matter. */
static inline uint64_t within_reach(const Shape *shape, const GridBounds *bounds, Vec3 start,
                                    int32_t first, uint64_t row)
{
    const double step = 1 << bounds->samples->grid.lod;
    const Vec3 below = vec3_sub(shape->bounds.min, start);
    const Vec3 above = vec3_sub(start, shape->bounds.max);
    const Vec3 gap = vec3_max(vec3_max(below, above), vec3_splat(0));
    const double across = gap.y * gap.y + gap.z * gap.z;
    const float *values = shape->op == OP_ADD ? bounds->high + first : bounds->low + first;
    const double sign = shape->op == OP_ADD ? 1 : -1;
    uint64_t within = 0;
    for (; row; row &= row - 1) {
        const int x = __builtin_ctzll(row);
        const double along = MAX(below.x - x * step, above.x + x * step);
        const double reach = CLAMP(sign * values[x], 0, bounds->reach) + shape->blend + 0.01;
        within |= (uint64_t)(across + (along + fabs(along)) * along / 2 < reach * reach) << x;
    }
    return within;
}

static inline void apply_to_row(const Shape *shape, const GridBounds *bounds, Vec3 start,
                                int32_t first, uint64_t row)
{
    const double step = 1 << bounds->samples->grid.lod;
    if (shape->op != OP_INTERSECT)
        row = within_reach(shape, bounds, start, first, row);
    for (; row; row &= row - 1) {
        const int x = __builtin_ctzll(row);
        const Range was = {bounds->low[first + x], bounds->high[first + x]};
        const double distance =
            shape_lattice_distance(shape, vec3(start.x + x * step, start.y, start.z));
        set_bounds(bounds, first + x,
                   (Range){shape_combine(shape, was.min, distance),
                           shape_combine(shape, was.max, distance)});
    }
}

static void apply_nearby(const Shape *shape, const GridBounds *bounds)
{
    const Grid *grid = &bounds->samples->grid;
    const Extent near = points_near(shape->op, shape->bounds, bounds->reach + shape->blend, grid);
    for (int x = near.min[0]; x <= near.max[0]; x += 64) {
        const uint64_t span = low_bits(near.max[0] + 1 - x);
        for (int y = near.min[1]; y <= near.max[1]; y++) {
            for (int z = near.min[2]; z <= near.max[2]; z++) {
                const int32_t index = samples_index(bounds->samples, x, y, z);
                const uint64_t row = marks_from(bounds->marks, index) & span;
                if (row)
                    apply_to_row(shape, bounds, grid_point(grid, x, y, z), index, row);
            }
        }
    }
}

/* Applies each shape to the marked points within reach of it, and unmarks those whose value is then
 * known. That is most of them, and it takes only one search of the index. */
static void apply_near_shapes(const ShapeIndex *index, Samples *samples, Marks *marks, double reach)
{
    Selection near;
    GridBounds bounds = {
        samples,
        marks,
        samples->shaped,
        samples->storage[STAGE_EDITED],
        reach,
        select_near(&near, index, grid_box(&samples->grid), (Reach){reach, reach}, SIZE_MAX)};
    if (near.count == 0)
        return;
    if (index->trees[OP_ADD])
        bounds.beyond.fill = gap_shortened(reach);
    if (index->trees[OP_SUBTRACT] || index->trees[OP_INTERSECT])
        bounds.beyond.empty = gap_shortened(reach);

    uint64_t *words = marks->words + MARK_MARGIN;
    for (int32_t first = 0; first < index_count(samples); first += 64) {
        for (uint64_t bits = words[first / 64]; bits; bits &= bits - 1) {
            const int32_t at = first + __builtin_ctzll(bits);
            set_bounds(&bounds, at, (Range){samples->natural[at], samples->natural[at]});
        }
    }
    for (const Shape *shape; (shape = selection_take(&near));)
        apply_nearby(shape, &bounds);
    for (int32_t first = 0; first < index_count(samples); first += 64) {
        for (uint64_t bits = words[first / 64]; bits; bits &= bits - 1) {
            const int bit = __builtin_ctzll(bits);
            words[first / 64] ^= (uint64_t)(bounds.low[first + bit] == bounds.high[first + bit])
                                 << bit;
        }
    }
}

/* `rows` has the marks of a line of cubes along x, from `corner` on. */
static void shape_cube(const ShapeIndex *index, Samples *samples, const int corner[3],
                       const uint64_t rows[CUBE_ROWS], int offset)
{
    ShapePoint points[CUBE_POINTS];
    size_t count = 0;
    for (int i = 0; i < CUBE_ROWS; i++) {
        const int y = corner[1] + i / CUBE_SIDE;
        const int z = corner[2] + i % CUBE_SIDE;
        for (uint64_t row = rows[i] & low_bits(CUBE_SIDE) << offset; row; row &= row - 1) {
            const int x = corner[0] + __builtin_ctzll(row);
            ShapePoint *point = &points[count++];
            point->at = grid_point(&samples->grid, x, y, z);
            point->place = (size_t)samples_index(samples, x, y, z);
            point->value = samples->natural[point->place];
            point->material = 0;
        }
    }
    shape_points_values(index, points, count);
    for (size_t i = 0; i < count; i++)
        samples->shaped[points[i].place] = (float)points[i].value;
}

static void shape_cubes(const ShapeIndex *index, Samples *samples, const Marks *marks,
                        const int corner[3])
{
    const int *size = samples->grid.size;
    uint64_t rows[CUBE_ROWS] = {0};
    uint64_t any = 0;
    for (int i = 0; i < CUBE_ROWS; i++) {
        const int y = corner[1] + i / CUBE_SIDE;
        const int z = corner[2] + i % CUBE_SIDE;
        if (y < size[1] && z < size[2]) {
            rows[i] = marks_from(marks, samples_index(samples, corner[0], y, z)) &
                      low_bits(size[0] - corner[0]);
        }
        any |= rows[i];
    }
    for (int offset = 0; any; offset += CUBE_SIDE, any >>= CUBE_SIDE) {
        if (any & low_bits(CUBE_SIDE))
            shape_cube(index, samples, corner, rows, offset);
    }
}

void shape_grid_values(const ShapeIndex *index, Samples *samples, Coverage coverage)
{
    /* A marked point is at most two steps from the surface. */
    const double reach = 2.25 * (1 << samples->grid.lod);
    samples_fork(samples, &samples->shaped, STAGE_SHAPED);
    Marks marks;
    memset(&marks, coverage == COVER_ALL ? 0xff : 0, sizeof marks);
    if (coverage == COVER_SURFACE) {
        /* Where shapes are crowded, it is quicker for each point to search for its own. */
        if (mark_surface(index, samples, &marks) < index_count(samples) / POINTS_PER_SHAPE)
            apply_near_shapes(index, samples, &marks, reach);
    }
    const int *size = samples->grid.size;
    for (int y = 0; y < size[1]; y += CUBE_SIDE) {
        for (int z = 0; z < size[2]; z += CUBE_SIDE) {
            for (int x = 0; x < size[0]; x += 64)
                shape_cubes(index, samples, &marks, (int[]){x, y, z});
        }
    }
}

/* A crossing takes its paint from just inside the solid, as a ray's hit does. So paint shows on a
 * surface that is flush with its shape. */
static Vec3 toward_solid(const Samples *samples, Edge edge, Vec3 point)
{
    const float *start =
        samples->shaped + samples_index(samples, edge.at[0], edge.at[1], edge.at[2]);
    const double from = grid_coordinate(&samples->grid, edge.axis, edge.at[edge.axis]);
    double *along = &point.at[edge.axis];
    *along = *start < 0 ? MAX(*along - MAX_PAINT_SHIFT, from) : *along + MAX_PAINT_SHIFT;
    return point;
}

void shape_grid_materials(const ShapeIndex *index, const Samples *samples, EdgePoints points,
                          uint8_t *materials)
{
    const Grid *grid = &samples->grid;
    for (size_t next = 0; next < points.count;) {
        ShapePoint batch[CUBE_POINTS];
        size_t count = 0;
        for (; next < points.count && count < CUBE_POINTS; next++) {
            const Edge edge = points.edges[next];
            const float fraction = points.fractions[next];
            /* Only edits made this crossing, and they give its material. */
            if (!(fraction >= 0 && fraction <= 1))
                continue;
            ShapePoint *point = &batch[count++];
            point->at = grid_point(grid, edge.at[0], edge.at[1], edge.at[2]);
            point->at.at[edge.axis] += (double)fraction * (1 << grid->lod);
            point->value = samples_along_edge(samples, samples->natural, edge, fraction);
            point->place = next;
            point->material = materials[next];
            if (index->trees[OP_PAINT])
                point->painted_at = toward_solid(samples, edge, point->at);
        }
        shape_points_materials(index, batch, count, LATTICE_NUDGE);
        for (size_t i = 0; i < count; i++)
            materials[batch[i].place] = batch[i].material;
    }
}
