#include "core/lattice/columns.h"

enum {
    TOP = CHUNK_CELLS * EDGE_STEPS,
    HEIGHT_BITS = 14,
    GUIDE_REACH = 3 * EDGE_STEPS, /* a height that is further off predicts nothing */
    UNGUIDED_MISS = 64,
    SLOPELESS_MISS = 128,
};

/* A column that is being coded. On the chunk's border, one neighbour stands in for the other. */
typedef struct Cursor {
    Entropy *entropy;
    Columns *columns;
    int x, z;
    Column west, north;
    Column column;  /* as far as it has been coded */
    int32_t lowest; /* where the cell above its last height starts */

    Column actual; /* only an encoder knows these */
    int32_t *actual_y;
} Cursor;

static int count_of(Column column)
{
    return column.shape >> 1;
}

static bool bottom_is_solid(Column column)
{
    return column.shape & 1;
}

static bool top_is_solid(Column column)
{
    return (column.shape ^ count_of(column)) & 1;
}

static bool is_alike(Column a, Column b)
{
    return a.shape == b.shape;
}

/* Predicts a height from its guide: the height on the same surface, to its west or north. */
static ALWAYS_INLINE void code_guided(Cursor *cursor, const Height *guide, Height *height)
{
    const Height *all = cursor->columns->heights;
    const bool is_west = guide->z == cursor->z;
    const Height *corner = &all[guide->links[is_west ? NORTH : WEST]];
    const Height *other = &all[corner->links[is_west ? EAST : SOUTH]];
    const int32_t plane = guide->y + other->y - corner->y;
    const bool has_plane = other != &all[NO_HEIGHT];

    int32_t predicted;
    uint32_t expected;
    if (has_plane) {
        const Height *ahead = &all[(is_west ? other : guide)->links[EAST]];
        predicted = plane + (guide->twist + other->twist) / 2;
        expected = (guide->miss + other->miss + corner->miss + ahead->miss) * (EXPECTED_UNIT / 4);
    } else {
        const Height *behind = &all[guide->links[is_west ? WEST : NORTH]];
        const bool has_slope = behind != &all[NO_HEIGHT];
        const int32_t slope = has_slope ? guide->y - behind->y : 0;
        predicted = guide->y + slope;
        expected = (2 * guide->miss + (has_slope ? (uint32_t)abs(slope) / 16 : SLOPELESS_MISS)) *
                   EXPECTED_UNIT;
    }
    predicted = CLAMP(predicted, cursor->lowest, TOP);
    const int32_t residual =
        code_residual(cursor->entropy, has_plane ? RESIDUAL_PLANE_HEIGHT : RESIDUAL_LINE_HEIGHT,
                      expected, height->y - predicted);
    height->y = predicted + residual;
    height->twist = has_plane ? height->y - plane : 0;
    height->miss = (uint32_t)abs(residual) >> !has_plane;
}

/* Adds the column's next height. Returns false if it is damaged. */
static ALWAYS_INLINE bool code_height(Cursor *cursor, int guide)
{
    Columns *columns = cursor->columns;
    Height *height = &columns->heights[columns->height_count++];
    height->y = cursor->actual_y[count_of(cursor->column)];
    height->x = (uint8_t)cursor->x;
    height->z = (uint8_t)cursor->z;
    height->is_floor = top_is_solid(cursor->column);
    memset(height->links, 0, sizeof height->links);
    if (guide == NO_HEIGHT) {
        height->y = (int32_t)code_bits(cursor->entropy, HEIGHT_BITS, (uint32_t)height->y);
        height->twist = 0;
        height->miss = UNGUIDED_MISS;
    } else {
        code_guided(cursor, &columns->heights[guide], height);
    }
    if (height->y < cursor->lowest || height->y >= TOP || height->y % EDGE_STEPS == 0)
        return false;
    cursor->lowest = (height->y | (EDGE_STEPS - 1)) + 1;
    cursor->column.shape += 2;
    return true;
}

/* Returns a neighbour's height of the kind that comes next, floor or ceiling: the first for choice
 * 1, the second for choice 2, and so on. Choices below 0 count the north's in the same way. */
static ALWAYS_INLINE int guide_of(const Cursor *cursor, int choice)
{
    const Column column = choice > 0 ? cursor->west : cursor->north;
    const int skipped =
        2 * (abs(choice) - 1) + (bottom_is_solid(column) != top_is_solid(cursor->column));
    return choice != 0 && skipped < count_of(column) ? column.first + skipped : NO_HEIGHT;
}

static ALWAYS_INLINE int choose_guide(const Cursor *cursor)
{
    const int32_t y = cursor->actual_y[count_of(cursor->column)];
    int best = 0;
    int32_t least = GUIDE_REACH;
    for (int way = 1; way >= -1; way -= 2) {
        for (int choice = way, guide; (guide = guide_of(cursor, choice)) != NO_HEIGHT;
             choice += way) {
            const int32_t distance = abs(cursor->columns->heights[guide].y - y);
            best = distance < least ? choice : best;
            least = MIN(least, distance);
        }
    }
    return best;
}

/* Where a surface begins or ends, each height names its guide. */
static ALWAYS_INLINE bool code_unlike_column(Cursor *cursor)
{
    Entropy *entropy = cursor->entropy;
    Column *column = &cursor->column;
    column->shape = code_flag(entropy, FLAG_BOTTOM + bottom_is_solid(cursor->west),
                              bottom_is_solid(cursor->actual));
    for (;;) {
        const int context = FLAG_MORE + (count_of(*column) < count_of(cursor->west)) +
                            2 * (top_is_solid(*column) == top_is_solid(cursor->west));
        if (!code_flag(entropy, context, count_of(*column) < count_of(cursor->actual)))
            return true;
        const int choice = code_residual(entropy, RESIDUAL_GUIDE, EXPECTED_UNIT,
                                         entropy->is_decoding ? 0 : choose_guide(cursor));
        const int guide = guide_of(cursor, choice);
        if ((choice != 0 && guide == NO_HEIGHT) || !code_height(cursor, guide))
            return false;
    }
}

/* Most columns are like a neighbour, whose heights then guide theirs in turn. */
static ALWAYS_INLINE bool code_column(Cursor *cursor, bool is_like_west)
{
    Column like = cursor->west;
    if (!is_like_west) {
        like = cursor->north;
        if (is_alike(cursor->west, like) ||
            code_flag(cursor->entropy, FLAG_UNLIKE_NORTH, !is_alike(cursor->actual, like)))
            return code_unlike_column(cursor);
    }
    cursor->column.shape = bottom_is_solid(like);
    for (int i = 0; i < count_of(like); i++) {
        if (!code_height(cursor, like.first + i))
            return false;
    }
    return true;
}

static ALWAYS_INLINE void add_stack(Columns *columns, int axis, Stack stack, bool has_crossing)
{
    size_t *count = &columns->stack_counts[axis / 2];
    columns->stacks[axis / 2][*count] = stack;
    *count += has_crossing;
}

static void link_heights(Height *heights, int axis, int near, int far)
{
    heights[near].links[axis == 0 ? EAST : SOUTH] = (uint16_t)far;
    heights[far].links[axis == 0 ? WEST : NORTH] = (uint16_t)near;
}

static bool share_a_cell(const Height *a, const Height *b)
{
    return (a->y ^ b->y) < EDGE_STEPS;
}

/* Climbs two neighbouring columns together. Wherever one is solid and the other is not, the surface
 * lies between them. `stack` has the place of the near column. */
static ALWAYS_INLINE void climb_columns(Columns *columns, int axis, Column near, Column far,
                                        Stack stack)
{
    Height *heights = columns->heights;
    const int near_end = near.first + count_of(near);
    const int far_end = far.first + count_of(far);
    bool differ = bottom_is_solid(near) != bottom_is_solid(far);
    for (int a = near.first, b = far.first; a + b < near_end + far_end; differ = !differ) {
        const bool is_near = b == far_end || (a < near_end && heights[a].y <= heights[b].y);
        stack.above = (uint16_t)(is_near ? a++ : b++);
        if (differ) {
            const bool is_open = stack.below == NO_HEIGHT;
            add_stack(columns, axis, stack,
                      is_open || !share_a_cell(&heights[stack.below], &heights[stack.above]));
            if (!is_open && (stack.below < near_end) != is_near)
                link_heights(heights, axis, MIN(stack.below, stack.above),
                             MAX(stack.below, stack.above));
        }
        stack.below = stack.above;
        stack.starts_solid ^= is_near;
    }
    stack.above = NO_HEIGHT;
    add_stack(columns, axis, stack, differ);
}

/* Like climb_columns(), but quick where there is no surface or only one. */
static ALWAYS_INLINE void join_columns(Columns *columns, int axis, Column near, Column far, int x,
                                       int z)
{
    Stack stack = {NO_HEIGHT, NO_HEIGHT, (uint8_t)x, (uint8_t)z, bottom_is_solid(near)};
    if (!is_alike(near, far) || count_of(far) > 1) {
        climb_columns(columns, axis, near, far, stack);
    } else if (count_of(far) == 1) {
        const Height *a = &columns->heights[near.first];
        const Height *b = &columns->heights[far.first];
        /* A branch on which is lower could not be predicted. */
        const bool rises = a->y <= b->y;
        const int swap = rises * (far.first - near.first);
        stack.below = (uint16_t)(far.first - swap);
        stack.above = (uint16_t)(near.first + swap);
        stack.starts_solid ^= rises;
        add_stack(columns, axis, stack, !share_a_cell(a, b));
        link_heights(columns->heights, axis, near.first, far.first);
    }
}

static void number_crossings(Columns *columns, const Crossings *crossings)
{
    memset(columns->crossed, 0, sizeof columns->crossed);
    const Edge *edges = crossings->edges;
    const uint32_t count = (uint32_t)crossings->count;
    for (uint32_t i = 0; i < count; i++) {
        const size_t x = edges[i].at[0] - (size_t)EDGE_ORIGIN;
        const size_t y = edges[i].at[1] - (size_t)EDGE_ORIGIN;
        const size_t z = edges[i].at[2] - (size_t)EDGE_ORIGIN;
        const size_t axis = edges[i].axis;
        columns->numbers[y][z][x][axis] = i;
        columns->crossed[z][x] |= (uint32_t)((uint64_t)(axis % 2) << y);
    }
}

static ALWAYS_INLINE void read_column(Cursor *cursor, Contour contour)
{
    const int x = cursor->x;
    const int z = cursor->z;
    int count = 0;
    for (uint32_t crossed = cursor->columns->crossed[z][x]; crossed; crossed &= crossed - 1) {
        const int y = lowest_bit32(crossed);
        const uint16_t step = contour.crossings->steps[cursor->columns->numbers[y][z][x][1]];
        cursor->actual_y[count++] = y * EDGE_STEPS + step;
    }
    cursor->actual.shape = 2 * count + (int)(contour.signs->at[0][z] >> x & 1);
}

/* Each layer of signs is the one below, flipped at the heights between them. */
static void write_signs(const Columns *columns, SignRows *signs)
{
    memset(signs, 0, sizeof *signs);
    for (int z = 0; z < CHUNK_POINTS; z++) {
        for (int x = 0; x < CHUNK_POINTS; x++)
            signs->at[0][z] |= (uint64_t)bottom_is_solid(columns->at[z][x]) << x;
    }
    for (size_t i = NO_HEIGHT + 1; i < columns->height_count; i++) {
        const Height *height = &columns->heights[i];
        signs->at[height->y / EDGE_STEPS + 1][height->z] |= UINT64_C(1) << height->x;
    }
    for (int y = 1; y < CHUNK_POINTS; y++) {
        for (int z = 0; z < CHUNK_POINTS; z++)
            signs->at[y][z] ^= signs->at[y - 1][z];
    }
}

static ALWAYS_INLINE bool code_row(Cursor *cursor, Contour contour, int z)
{
    Columns *columns = cursor->columns;
    const Column *north_row = columns->at[MAX(z - 1, 0)];
    Column *row = columns->at[z];
    Column west = z > 0 ? north_row[0] : (Column){0};
    cursor->z = z;
    for (int x = 0; x < CHUNK_POINTS; west = row[x++]) {
        const Column north = z > 0 ? north_row[x] : west;
        const Column north_east = z > 0 ? north_row[MIN(x + 1, CHUNK_CELLS)] : west;
        cursor->x = x;
        if (!cursor->entropy->is_decoding)
            read_column(cursor, contour);
        const int context = FLAG_UNLIKE_WEST + is_alike(west, north) +
                            2 * is_alike(north, north_east) + 4 * (count_of(west) > 0);
        const bool is_like_west =
            !code_flag(cursor->entropy, context, !is_alike(cursor->actual, west));
        if (is_like_west && is_alike(west, north) && count_of(west) == 0) {
            row[x] = west; /* no surface is near */
            continue;
        }

        cursor->west = west;
        cursor->north = north;
        cursor->column = (Column){.first = (int)columns->height_count};
        cursor->lowest = 0;
        if (!code_column(cursor, is_like_west))
            return false;
        row[x] = cursor->column;
        if (x > 0)
            join_columns(columns, 0, west, cursor->column, x - 1, z);
        if (z > 0)
            join_columns(columns, 2, north, cursor->column, x, z - 1);
    }
    return true;
}

static ALWAYS_INLINE bool code_rows(Entropy *shared, bool is_decoding, Columns *columns,
                                    Contour contour)
{
    Entropy entropy = *shared;
    entropy.is_decoding = is_decoding;
    int32_t actual_y[CHUNK_CELLS + 1] = {0};
    Cursor cursor = {.entropy = &entropy, .columns = columns, .actual_y = actual_y};
    bool ok = true;
    for (int z = 0; ok && z < CHUNK_POINTS; z++)
        ok = code_row(&cursor, contour, z);
    *shared = entropy;
    return ok;
}

/* The compiler makes a copy for each direction, with no tests of it. */
bool code_columns(Entropy *entropy, Columns *columns, Contour contour)
{
    columns->heights[NO_HEIGHT] = (Height){0};
    columns->height_count = NO_HEIGHT + 1;
    columns->stack_counts[0] = columns->stack_counts[1] = 0;
    if (!entropy->is_decoding) {
        number_crossings(columns, contour.crossings);
        return code_rows(entropy, false, columns, contour);
    }
    if (!code_rows(entropy, true, columns, contour))
        return false;
    write_signs(columns, contour.signs);
    contour_list_edges(contour);
    number_crossings(columns, contour.crossings);
    return true;
}
