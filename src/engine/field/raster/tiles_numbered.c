/* Places tiles by the numbers in names such as hills_x0_y1.png.
 *
 * A name does not say whether neighbours share their edge row, as Unreal's do, or whether y counts
 * down the map or up it, as World Machine's may. The tiles' edges show both, so each tile is read
 * an extra time for its edges alone. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "engine/field/raster/tiles.h"

enum {
    MAX_DIGITS = 9,
    CLEAR_RATIO = 4, /* one arrangement is clearly wrong if it is this many times as rough */
    MIN_REPEATS = 8, /* this many repeated pixels on a slope are no coincidence */
};

/* A shared row differs by less than this fraction of the step to the next row. */
#define SHARED_FRACTION 0.05

typedef struct Slot {
    Tile *tile;
    int32_t number[2];
    float *lines[2]; /* owned; the first two and the last two columns, and likewise rows */
} Slot;

typedef struct TileGrid {
    TileSet *set;
    Slot *slots;        /* owned; sorted by number */
    int32_t count[2];   /* of columns and of rows of tiles */
    int32_t *widths[2]; /* owned; the pixels across each column and row of tiles */
    bool shares_edges, y_counts_up;
} TileGrid;

/* Total differences in height along where tiles meet. */
typedef struct Seam {
    double across; /* between the two edges */
    double beside; /* between an edge and the next line of its own tile */
    size_t repeats_on_slopes;
    double rise_by_slope, slope_squared; /* for a least-squares fit of rise to slope */
} Seam;

/* Finds the last number such as _x12 in the name. */
static bool find_number(const char *path, int letter, int32_t *number)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    bool found = false;
    for (const char *at = name; *at; at++) {
        if (tolower((unsigned char)*at) != letter || (at > name && at[-1] != '_'))
            continue;
        size_t digits = strspn(at + 1 + (at[1] == '-'), "0123456789");
        if (digits > 0 && digits <= MAX_DIGITS) {
            *number = (int32_t)strtol(at + 1, NULL, 10);
            found = true;
        }
    }
    return found;
}

bool tile_is_numbered(const Tile *tile)
{
    int32_t number;
    return find_number(tile->path, 'x', &number) && find_number(tile->path, 'y', &number);
}

static int compare_slots(const void *a, const void *b)
{
    const Slot *one = a;
    const Slot *other = b;
    int axis = one->number[1] != other->number[1];
    return (one->number[axis] > other->number[axis]) - (one->number[axis] < other->number[axis]);
}

/* Renumbers the slots from 0, and sorts them. */
static bool number_slots(TileGrid *grid)
{
    TileSet *set = grid->set;
    Slot *slots = grid->slots;
    for (int axis = 0; axis < 2; axis++) {
        int32_t least = INT32_MAX;
        for (size_t i = 0; i < set->count; i++) {
            slots[i].tile = &set->tiles[i];
            find_number(set->tiles[i].path, "xy"[axis], &slots[i].number[axis]);
            least = MIN(least, slots[i].number[axis]);
        }
        for (size_t i = 0; i < set->count; i++) {
            slots[i].number[axis] -= least;
            grid->count[axis] = MAX(grid->count[axis], slots[i].number[axis] + 1);
        }
    }
    qsort(slots, set->count, sizeof *slots, compare_slots);
    for (size_t i = 1; i < set->count; i++) {
        if (compare_slots(&slots[i - 1], &slots[i]) == 0)
            return tiles_refuse(set, slots[i].tile, slots[i - 1].tile,
                                "their numbers are the same");
    }
    return tiles_check_size(set, (uint64_t)grid->count[0], (uint64_t)grid->count[1]);
}

/* A column or row with no tile is as wide as the first. */
static bool find_widths(TileGrid *grid, int axis)
{
    static const char *const causes[] = {"they are in one column, and their widths differ",
                                         "they are in one row, and their heights differ"};
    int32_t *widths = grid->widths[axis] = calloc((size_t)grid->count[axis], sizeof *widths);
    if (!widths)
        return error_no_memory(grid->set->map->error);
    for (const Slot *slot = grid->slots; slot < grid->slots + grid->set->count; slot++) {
        int32_t *width = &widths[slot->number[axis]];
        if (*width && *width != slot->tile->size[axis]) {
            const Slot *other = grid->slots;
            while (other->number[axis] != slot->number[axis])
                other++;
            return tiles_refuse(grid->set, slot->tile, other->tile, causes[axis]);
        }
        *width = slot->tile->size[axis];
    }
    for (int32_t i = 1; i < grid->count[axis]; i++)
        widths[i] = widths[i] ? widths[i] : widths[0];
    return true;
}

/* The map is smallest if edges are shared, so a set that is too large even then is not decoded. */
static bool check_least_size(TileGrid *grid)
{
    uint64_t size[2] = {1, 1};
    for (int axis = 0; axis < 2; axis++) {
        for (int32_t i = 0; i < grid->count[axis]; i++)
            size[axis] += (uint64_t)grid->widths[axis][i] - 1;
    }
    return tiles_check_size(grid->set, size[0], size[1]);
}

static bool copy_lines(Slot *slot, const Raster *raster, int axis)
{
    int32_t last = slot->tile->size[axis] - 1;
    int32_t length = slot->tile->size[!axis];
    const int32_t places[] = {0, MIN(1, last), MAX(last - 1, 0), last};
    float *next = slot->lines[axis] = malloc(COUNT_OF(places) * (size_t)length * sizeof *next);
    for (size_t line = 0; next && line < COUNT_OF(places); line++) {
        for (int32_t i = 0; i < length; i++)
            *next++ =
                axis ? raster_row(raster, places[line])[i] : raster_row(raster, i)[places[line]];
    }
    return next != NULL;
}

static bool read_edges(TileGrid *grid)
{
    bool ok = true;
    for (Slot *slot = grid->slots; ok && slot < grid->slots + grid->set->count; slot++) {
        Raster raster = {0};
        ok = tile_read(grid->set, slot->tile, &raster) &&
             ((copy_lines(slot, &raster, 0) && copy_lines(slot, &raster, 1)) ||
              error_no_memory(grid->set->map->error));
        raster_free(&raster);
    }
    return ok;
}

/* Returns the slot to the right or below, or NULL. */
static const Slot *neighbour(const TileGrid *grid, const Slot *slot, int axis)
{
    Slot wanted = *slot;
    wanted.number[axis] += axis == 1 && grid->y_counts_up ? -1 : 1;
    return bsearch(&wanted, grid->slots, grid->set->count, sizeof wanted, compare_slots);
}

static void add_seam(Seam *total, Seam seam)
{
    total->across += seam.across;
    total->beside += seam.beside;
    total->repeats_on_slopes += seam.repeats_on_slopes;
    total->rise_by_slope += seam.rise_by_slope;
    total->slope_squared += seam.slope_squared;
}

/* Measures the seam to the right of a slot or below it. The result is zero if there is no
 * neighbour. */
static Seam seam_after(const TileGrid *grid, const Slot *slot, int axis)
{
    Seam seam = {0};
    const Slot *next = neighbour(grid, slot, axis);
    size_t length = (size_t)slot->tile->size[!axis];
    for (size_t i = 0; next && i < length; i++) {
        double near = slot->lines[axis][3 * length + i];
        double far = next->lines[axis][i];
        double before = near - slot->lines[axis][2 * length + i];
        double after = next->lines[axis][length + i] - far;
        double beside = (fabs(before) + fabs(after)) / 2;
        double slope = (before + after) / 2;
        if (isfinite(beside)) {
            add_seam(&seam, (Seam){fabs(far - near), beside, near == far && beside > 0,
                                   (far - near) * slope, slope * slope});
        }
    }
    return seam;
}

static Seam all_seams(const TileGrid *grid, int axis)
{
    Seam total = {0};
    for (size_t i = 0; i < grid->set->count; i++)
        add_seam(&total, seam_after(grid, &grid->slots[i], axis));
    return total;
}

/* The y in the names counts down the map, unless that leaves cliffs and counting up leaves none. */
static void find_direction(TileGrid *grid)
{
    Seam down = all_seams(grid, 1);
    grid->y_counts_up = true;
    Seam up = all_seams(grid, 1);
    grid->y_counts_up = up.across <= 2 * up.beside && down.across > CLEAR_RATIO * up.across &&
                        down.across > CLEAR_RATIO * down.beside;
}

static bool shares_edges(const TileGrid *grid)
{
    Seam total = all_seams(grid, 0);
    add_seam(&total, all_seams(grid, 1));
    /* If the edges leave doubt, the tile's size decides: tools that share edges make odd sizes. */
    int32_t side = grid->widths[grid->count[0] == 1][0];
    bool is_odd = side > 1 && side % 2 == 1;
    if (total.beside == 0)
        return total.across == 0 && is_odd;
    if (!grid->set->is_lossy)
        return total.across < SHARED_FRACTION * total.beside;
    /* Lossy edges never match, but a slope that carries on across them shows them a pixel apart. */
    return CLEAR_RATIO * total.across < total.beside ||
           (is_odd && total.rise_by_slope <= total.slope_squared / 2);
}

/* Refuses a set in which one seam plainly shares its edge and another plainly does not. */
static bool check_seams(TileGrid *grid)
{
    bool has_shared = false;
    const Slot *worst[2] = {NULL, NULL};
    double worst_excess = 0;
    for (const Slot *slot = grid->slots; slot < grid->slots + grid->set->count; slot++) {
        for (int axis = 0; axis < 2; axis++) {
            Seam seam = seam_after(grid, slot, axis);
            size_t telling = MAX(MIN_REPEATS, (size_t)slot->tile->size[!axis] / 2);
            has_shared |= seam.across == 0 && seam.repeats_on_slopes >= telling;
            if (seam.across - seam.beside / 2 > worst_excess) {
                worst_excess = seam.across - seam.beside / 2;
                worst[0] = slot;
                worst[1] = neighbour(grid, slot, axis);
            }
        }
    }
    grid->shares_edges |= has_shared;
    return !has_shared || !worst[1] ||
           tiles_refuse(grid->set, worst[1]->tile, worst[0]->tile,
                        "their edges differ, though other tiles of the set share theirs");
}

/* Turns the widths into where each column or row starts. */
static void place_along(TileGrid *grid, int axis)
{
    int32_t count = grid->count[axis];
    int32_t *starts = grid->widths[axis];
    int32_t next = 0;
    for (int32_t i = 0; i < count; i++) {
        int32_t *start = &starts[axis == 1 && grid->y_counts_up ? count - 1 - i : i];
        int32_t width = *start;
        *start = next;
        next += width - grid->shares_edges;
    }
    for (Slot *slot = grid->slots; slot < grid->slots + grid->set->count; slot++)
        slot->tile->at[axis] = starts[slot->number[axis]];
}

static bool place_slots(TileGrid *grid)
{
    if (!number_slots(grid) || !find_widths(grid, 0) || !find_widths(grid, 1) ||
        !check_least_size(grid) || !read_edges(grid))
        return false;
    find_direction(grid);
    grid->shares_edges = shares_edges(grid);
    if (!grid->set->is_lossy && !check_seams(grid))
        return false;
    place_along(grid, 0);
    place_along(grid, 1);
    return true;
}

bool tiles_place_numbered(TileSet *set)
{
    set->map->has_georeference = set->tiles->has_georeference;
    set->map->georeference = set->tiles->georeference;
    TileGrid grid = {.set = set, .slots = calloc(set->count, sizeof(Slot))};
    bool ok = grid.slots ? place_slots(&grid) : error_no_memory(set->map->error);
    for (int axis = 0; axis < 2; axis++) {
        for (size_t i = 0; grid.slots && i < set->count; i++)
            free(grid.slots[i].lines[axis]);
        free(grid.widths[axis]);
    }
    free(grid.slots);
    return ok;
}
