/* Places tiles by the numbers in names such as hills_x0_y1.png.
 *
 * A name does not say whether neighbours share their edge row, as Unreal's do, or whether y counts
 * down the map or up it, as World Machine's may. The tiles' edges show both, so each tile is read
 * once for those alone. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "engine/field/raster/tiles.h"

enum {
    MAX_DIGITS = 9,
    PLAINLY = 4,        /* times as rough */
    TELLING_PIXELS = 8, /* that repeat on a slope, which chance does not bring about */
};

/* A shared row differs by less than this share of the step to the next row. */
#define SHARED_SHARE 0.05

typedef struct Cell {
    Tile *tile;
    int32_t number[2];
    float *lines[2]; /* owned; the first two and the last two columns, and likewise rows */
} Cell;

typedef struct Sheet {
    TileSet *set;
    Cell *cells;        /* owned; sorted by number */
    int32_t count[2];   /* of columns and of rows of tiles */
    int32_t *widths[2]; /* owned; the pixels across each of those */
    bool shares_edges, y_counts_up;
} Sheet;

/* Total differences in height along where tiles meet. */
typedef struct Seam {
    double across; /* between the two edges */
    double beside; /* between an edge and the next line of its own tile */
    size_t repeats_on_slopes;
    double rise_by_slope, slope_squared; /* for a least-squares fit of the first to the second */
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

static int compare_cells(const void *a, const void *b)
{
    const Cell *one = a;
    const Cell *other = b;
    int axis = one->number[1] != other->number[1];
    return (one->number[axis] > other->number[axis]) - (one->number[axis] < other->number[axis]);
}

/* Counts the cells from 0, and sorts them. */
static bool number_cells(Sheet *sheet)
{
    TileSet *set = sheet->set;
    Cell *cells = sheet->cells;
    for (int axis = 0; axis < 2; axis++) {
        int32_t least = INT32_MAX;
        for (size_t i = 0; i < set->count; i++) {
            cells[i].tile = &set->tiles[i];
            find_number(set->tiles[i].path, "xy"[axis], &cells[i].number[axis]);
            least = MIN(least, cells[i].number[axis]);
        }
        for (size_t i = 0; i < set->count; i++) {
            cells[i].number[axis] -= least;
            sheet->count[axis] = MAX(sheet->count[axis], cells[i].number[axis] + 1);
        }
    }
    qsort(cells, set->count, sizeof *cells, compare_cells);
    for (size_t i = 1; i < set->count; i++) {
        if (compare_cells(&cells[i - 1], &cells[i]) == 0)
            return tiles_refuse(set, cells[i].tile, cells[i - 1].tile,
                                "their numbers are the same");
    }
    return tiles_check_size(set, (uint64_t)sheet->count[0], (uint64_t)sheet->count[1]);
}

/* A column or row with no tile is as wide as the first. */
static bool find_widths(Sheet *sheet, int axis)
{
    static const char *const causes[] = {"they are in one column, and their widths differ",
                                         "they are in one row, and their heights differ"};
    int32_t *widths = sheet->widths[axis] = calloc((size_t)sheet->count[axis], sizeof *widths);
    if (!widths)
        return error_no_memory(sheet->set->map->error);
    for (const Cell *cell = sheet->cells; cell < sheet->cells + sheet->set->count; cell++) {
        int32_t *width = &widths[cell->number[axis]];
        if (*width && *width != cell->tile->size[axis]) {
            const Cell *other = sheet->cells;
            while (other->number[axis] != cell->number[axis])
                other++;
            return tiles_refuse(sheet->set, cell->tile, other->tile, causes[axis]);
        }
        *width = cell->tile->size[axis];
    }
    for (int32_t i = 1; i < sheet->count[axis]; i++)
        widths[i] = widths[i] ? widths[i] : widths[0];
    return true;
}

/* The map is smallest if edges are shared, so a set that is too large even then is not decoded. */
static bool check_least_size(Sheet *sheet)
{
    uint64_t size[2] = {1, 1};
    for (int axis = 0; axis < 2; axis++) {
        for (int32_t i = 0; i < sheet->count[axis]; i++)
            size[axis] += (uint64_t)sheet->widths[axis][i] - 1;
    }
    return tiles_check_size(sheet->set, size[0], size[1]);
}

static bool copy_lines(Cell *cell, const Raster *raster, int axis)
{
    int32_t last = cell->tile->size[axis] - 1;
    int32_t length = cell->tile->size[!axis];
    const int32_t places[] = {0, MIN(1, last), MAX(last - 1, 0), last};
    float *next = cell->lines[axis] = malloc(COUNT_OF(places) * (size_t)length * sizeof *next);
    for (size_t line = 0; next && line < COUNT_OF(places); line++) {
        for (int32_t i = 0; i < length; i++)
            *next++ =
                axis ? raster_row(raster, places[line])[i] : raster_row(raster, i)[places[line]];
    }
    return next != NULL;
}

static bool read_edges(Sheet *sheet)
{
    bool ok = true;
    for (Cell *cell = sheet->cells; ok && cell < sheet->cells + sheet->set->count; cell++) {
        Raster raster = {0};
        ok = tile_read(sheet->set, cell->tile, &raster) &&
             ((copy_lines(cell, &raster, 0) && copy_lines(cell, &raster, 1)) ||
              error_no_memory(sheet->set->map->error));
        raster_free(&raster);
    }
    return ok;
}

/* The cell to the right or below, or NULL. */
static const Cell *neighbour(const Sheet *sheet, const Cell *cell, int axis)
{
    Cell wanted = *cell;
    wanted.number[axis] += axis == 1 && sheet->y_counts_up ? -1 : 1;
    return bsearch(&wanted, sheet->cells, sheet->set->count, sizeof wanted, compare_cells);
}

static void add_seam(Seam *total, Seam seam)
{
    total->across += seam.across;
    total->beside += seam.beside;
    total->repeats_on_slopes += seam.repeats_on_slopes;
    total->rise_by_slope += seam.rise_by_slope;
    total->slope_squared += seam.slope_squared;
}

/* All zeros where there is no neighbour. */
static Seam seam_after(const Sheet *sheet, const Cell *cell, int axis)
{
    Seam seam = {0};
    const Cell *next = neighbour(sheet, cell, axis);
    size_t length = (size_t)cell->tile->size[!axis];
    for (size_t i = 0; next && i < length; i++) {
        double near = cell->lines[axis][3 * length + i];
        double far = next->lines[axis][i];
        double before = near - cell->lines[axis][2 * length + i];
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

static Seam all_seams(const Sheet *sheet, int axis)
{
    Seam total = {0};
    for (size_t i = 0; i < sheet->set->count; i++)
        add_seam(&total, seam_after(sheet, &sheet->cells[i], axis));
    return total;
}

/* The y counts down, unless that leaves cliffs where counting up leaves none. */
static void find_direction(Sheet *sheet)
{
    Seam down = all_seams(sheet, 1);
    sheet->y_counts_up = true;
    Seam up = all_seams(sheet, 1);
    sheet->y_counts_up = up.across <= 2 * up.beside && down.across > PLAINLY * up.across &&
                         down.across > PLAINLY * down.beside;
}

static bool shares_edges(const Sheet *sheet)
{
    Seam total = all_seams(sheet, 0);
    add_seam(&total, all_seams(sheet, 1));
    /* Where the edges leave doubt, the side counts: tools that share edges make odd ones. */
    int32_t side = sheet->widths[sheet->count[0] == 1][0];
    bool is_odd = side > 1 && side % 2 == 1;
    if (total.beside == 0)
        return total.across == 0 && is_odd;
    if (!sheet->set->is_lossy)
        return total.across < SHARED_SHARE * total.beside;
    /* Lossy edges never match, but a slope that carries on across them shows them a pixel apart. */
    return PLAINLY * total.across < total.beside ||
           (is_odd && total.rise_by_slope <= total.slope_squared / 2);
}

/* Refuses a set in which one seam plainly shares its edge and another plainly does not. */
static bool check_seams(Sheet *sheet)
{
    bool has_shared = false;
    const Cell *worst[2] = {NULL, NULL};
    double worst_excess = 0;
    for (const Cell *cell = sheet->cells; cell < sheet->cells + sheet->set->count; cell++) {
        for (int axis = 0; axis < 2; axis++) {
            Seam seam = seam_after(sheet, cell, axis);
            size_t telling = MAX(TELLING_PIXELS, (size_t)cell->tile->size[!axis] / 2);
            has_shared |= seam.across == 0 && seam.repeats_on_slopes >= telling;
            if (seam.across - seam.beside / 2 > worst_excess) {
                worst_excess = seam.across - seam.beside / 2;
                worst[0] = cell;
                worst[1] = neighbour(sheet, cell, axis);
            }
        }
    }
    sheet->shares_edges |= has_shared;
    return !has_shared || !worst[1] ||
           tiles_refuse(sheet->set, worst[1]->tile, worst[0]->tile,
                        "their edges differ, though other tiles of the set share theirs");
}

/* Turns the widths into where each column or row starts. */
static void place_along(Sheet *sheet, int axis)
{
    int32_t count = sheet->count[axis];
    int32_t *starts = sheet->widths[axis];
    int32_t next = 0;
    for (int32_t i = 0; i < count; i++) {
        int32_t *start = &starts[axis == 1 && sheet->y_counts_up ? count - 1 - i : i];
        int32_t width = *start;
        *start = next;
        next += width - sheet->shares_edges;
    }
    for (Cell *cell = sheet->cells; cell < sheet->cells + sheet->set->count; cell++)
        cell->tile->at[axis] = starts[cell->number[axis]];
}

static bool place_cells(Sheet *sheet)
{
    if (!number_cells(sheet) || !find_widths(sheet, 0) || !find_widths(sheet, 1) ||
        !check_least_size(sheet) || !read_edges(sheet))
        return false;
    find_direction(sheet);
    sheet->shares_edges = shares_edges(sheet);
    if (!sheet->set->is_lossy && !check_seams(sheet))
        return false;
    place_along(sheet, 0);
    place_along(sheet, 1);
    return true;
}

bool tiles_place_numbered(TileSet *set)
{
    set->map->is_surveyed = set->tiles->is_surveyed;
    set->map->georeference = set->tiles->georeference;
    Sheet sheet = {.set = set, .cells = calloc(set->count, sizeof(Cell))};
    bool ok = sheet.cells ? place_cells(&sheet) : error_no_memory(set->map->error);
    for (int axis = 0; axis < 2; axis++) {
        for (size_t i = 0; sheet.cells && i < set->count; i++)
            free(sheet.cells[i].lines[axis]);
        free(sheet.widths[axis]);
    }
    free(sheet.cells);
    return ok;
}
