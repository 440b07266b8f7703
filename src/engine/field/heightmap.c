/* Heights come from bicubic Catmull-Rom interpolation. Bounds come from a min-max pyramid of tiles,
 * widened by the most that the spline can overshoot. */
#include "engine/field/heightmap.h"

#include <stdlib.h>
#include <string.h>

#include "base/material.h"

enum {
    TILE_SHIFT = 3, /* the pyramid's finest tiles are 8 pixels square */
    MAX_LEVELS = 18,
};

/* The negative weights of the spline's 16 pixels add up to 9/32 at most. */
#define OVERSHOOT (9.0 / 32)

#define SAND_BELOW_METRES 2
#define ROCK_ABOVE_METRES 1500
#define SNOW_ABOVE_METRES 1900

typedef struct Extremes {
    float min, max;
} Extremes;

/* One level of the pyramid: bounds on the surface over square tiles, which are twice as wide as
 * those of the level below. */
typedef struct PyramidLevel {
    int32_t width, height;
    Extremes *tiles;
} PyramidLevel;

struct Heightmap {
    Source source;
    Raster raster;
    HeightmapPlace place;
    double cell_size;
    PyramidLevel levels[MAX_LEVELS];
    int level_count;
    int32_t base; /* as in Columns */
};

/* The four pixels that a coordinate blends along one axis. */
typedef struct Taps {
    int32_t at[4];
    double weight[4];
} Taps;

static int32_t side_of(const Heightmap *map, int side)
{
    return side == 0 ? map->raster.width : map->raster.height;
}

/* The result is clamped, so that the border's heights continue outside the map. */
static double to_pixels(const Heightmap *map, int side, double cells)
{
    double pixels = (cells * map->cell_size - map->place.origin[side]) / map->place.spacing[side];
    return CLAMP(pixels, 0, side_of(map, side) - 1);
}

/* Extrapolates the missing pixel beyond a border from the slope at the border. */
static void fold_tap(Taps *taps, int missing, int inward)
{
    taps->weight[missing + inward] += 2 * taps->weight[missing];
    taps->weight[missing + 2 * inward] -= taps->weight[missing];
    taps->weight[missing] = 0;
}

static Taps taps_at(const Heightmap *map, int side, double cells)
{
    double pixels = to_pixels(map, side, cells);
    int32_t pixel = (int32_t)pixels;
    int32_t last = side_of(map, side) - 1;
    double t = pixels - pixel;
    double u = 1 - t;
    Taps taps = {
        .at = {MAX(pixel - 1, 0), pixel, MIN(pixel + 1, last), MIN(pixel + 2, last)},
        .weight = {-0.5 * t * u * u, u * (1 + t * (1 - 1.5 * t)), t * (1 + u * (1 - 1.5 * u)),
                   -0.5 * u * t * t},
    };
    if (pixel == 0)
        fold_tap(&taps, 0, 1);
    if (pixel + 2 > last)
        fold_tap(&taps, 3, -1);
    return taps;
}

static double blend_row(const float *row, const Taps *x)
{
    return (row[x->at[0]] * x->weight[0] + row[x->at[1]] * x->weight[1]) +
           (row[x->at[2]] * x->weight[2] + row[x->at[3]] * x->weight[3]);
}

static Cover cover_at(double metres)
{
    if (metres < SAND_BELOW_METRES)
        return (Cover){MATERIAL_SAND, MATERIAL_SAND};
    if (metres > ROCK_ABOVE_METRES)
        return (Cover){metres > SNOW_ABOVE_METRES ? MATERIAL_SNOW : MATERIAL_ROCK, MATERIAL_ROCK};
    return (Cover){MATERIAL_GRASS, MATERIAL_DIRT};
}

/* Works through a grid's rows of columns. */
typedef struct RowSampler {
    const Heightmap *map;
    const Grid *grid;
    Taps columns[GRID_MAX_SIDE];

    /* These are pixel rows blended along x. They are kept while the grid's rows still use them. */
    double blended[4][GRID_MAX_SIDE];
    int32_t kept[4];
} RowSampler;

static void begin_rows(RowSampler *sampler, const Heightmap *map, const Grid *grid)
{
    sampler->map = map;
    sampler->grid = grid;
    memset(sampler->kept, -1, sizeof sampler->kept);
    for (int x = 0; x < grid->size[0]; x++)
        sampler->columns[x] = taps_at(map, 0, grid_coordinate(grid, 0, x));
}

static void sample_row(RowSampler *sampler, int z, double *restrict metres)
{
    const int count = sampler->grid->size[0];
    const Taps rows = taps_at(sampler->map, 1, grid_coordinate(sampler->grid, 2, z));
    for (int i = 0; i < 4; i++) {
        const int32_t row = rows.at[i];
        const float *pixels = raster_row(&sampler->map->raster, row);
        for (int x = 0; x < count && sampler->kept[row % 4] != row; x++)
            sampler->blended[row % 4][x] = blend_row(pixels, &sampler->columns[x]);
        sampler->kept[row % 4] = row;
    }
    for (int x = 0; x < count; x++) {
        metres[x] = 0;
        for (int i = 0; i < 4; i++)
            metres[x] += sampler->blended[rows.at[i] % 4][x] * rows.weight[i];
    }
}

void heightmap_fill(const Heightmap *map, const Grid *grid, float *metres)
{
    RowSampler sampler;
    begin_rows(&sampler, map, grid);
    for (int z = 0; z < grid->size[2]; z++) {
        double row[GRID_MAX_SIDE];
        sample_row(&sampler, z, row);
        for (int x = 0; x < grid->size[0]; x++)
            *metres++ = (float)row[x];
    }
}

static Range heightmap_sample_columns(const Source *source, Samples *samples)
{
    const Heightmap *map = (const Heightmap *)source;
    const Grid *grid = &samples->grid;
    Columns *columns = columns_of(samples);
    columns->base = map->base;
    RowSampler sampler;
    begin_rows(&sampler, map, grid);
    Range range = {INFINITY, -INFINITY};
    for (int z = 0, column = 0; z < grid->size[2]; z++) {
        double metres[GRID_MAX_SIDE];
        sample_row(&sampler, z, metres);
        for (int x = 0; x < grid->size[0]; x++, column++) {
            float height = (float)(metres[x] / map->cell_size - map->base);
            columns->height[column] = height;
            columns->cover[column] = cover_at(metres[x]);
            range = (Range){MIN(range.min, height), MAX(range.max, height)};
        }
    }
    return range_above(grid_box(grid), (Range){range.min + map->base, range.max + map->base});
}

static Extremes extremes_join(Extremes a, Extremes b)
{
    return (Extremes){MIN(a.min, b.min), MAX(a.max, b.max)};
}

/* Returns bounds on the surface over the patches whose top-left pixels are in the given ranges. */
static Extremes scan_patches(const Raster *raster, const int32_t first[2], const int32_t last[2])
{
    Extremes pixels = {INFINITY, -INFINITY};
    for (int32_t y = MAX(first[1] - 1, 0); y <= MIN(last[1] + 2, raster->height - 1); y++) {
        const float *row = raster_row(raster, y);
        for (int32_t x = MAX(first[0] - 1, 0); x <= MIN(last[0] + 2, raster->width - 1); x++)
            pixels = extremes_join(pixels, (Extremes){row[x], row[x]});
    }
    float overshoot = (float)OVERSHOOT * (pixels.max - pixels.min);
    return (Extremes){pixels.min - overshoot, pixels.max + overshoot};
}

static Extremes scan_tiles(const PyramidLevel *level, const int32_t first[2], const int32_t last[2],
                           int shift)
{
    Extremes all = {INFINITY, -INFINITY};
    for (int32_t y = first[1] >> shift; y <= MIN(last[1] >> shift, level->height - 1); y++) {
        for (int32_t x = first[0] >> shift; x <= MIN(last[0] >> shift, level->width - 1); x++)
            all = extremes_join(all, level->tiles[(size_t)y * (size_t)level->width + (size_t)x]);
    }
    return all;
}

Range heightmap_range(const Heightmap *map, Box box)
{
    int32_t first[2] = {(int32_t)to_pixels(map, 0, box.min.x),
                        (int32_t)to_pixels(map, 1, box.min.z)};
    int32_t last[2] = {(int32_t)to_pixels(map, 0, box.max.x),
                       (int32_t)to_pixels(map, 1, box.max.z)};
    int32_t span = MAX(last[0] - first[0], last[1] - first[1]);
    int level = 0;
    while (span >> (TILE_SHIFT + level) > 3)
        level++;
    Extremes metres = span < 1 << TILE_SHIFT
                          ? scan_patches(&map->raster, first, last)
                          : scan_tiles(&map->levels[level], first, last, TILE_SHIFT + level);
    return (Range){metres.min, metres.max};
}

static Range heightmap_bounds(const Source *source, Box box)
{
    const Heightmap *map = (const Heightmap *)source;
    Range metres = heightmap_range(map, box);
    Range height = {metres.min / map->cell_size, metres.max / map->cell_size};
    double rounding = 3e-7 * (fabs(height.min) + fabs(height.max) + fabs((double)map->base));
    return range_above(box, (Range){height.min - rounding, height.max + rounding});
}

double heightmap_at(const Heightmap *map, Vec3 point)
{
    Taps columns = taps_at(map, 0, point.x);
    Taps rows = taps_at(map, 1, point.z);
    double metres = 0;
    for (int i = 0; i < 4; i++)
        metres += blend_row(raster_row(&map->raster, rows.at[i]), &columns) * rows.weight[i];
    return metres;
}

static uint8_t heightmap_material_at(const Source *source, Vec3 point)
{
    const Heightmap *map = (const Heightmap *)source;
    double metres = heightmap_at(map, point);
    return strata_material(source, point.y - metres / map->cell_size, cover_at(metres));
}

/* Over one pixel the spline rises by less than twice its pixels' range. */
static double rise_of(Range surface)
{
    return 2 / (1 + 2 * OVERSHOOT) * (surface.max - surface.min);
}

static double pixels_in(const Heightmap *map, Vec3 metres)
{
    return fabs(metres.x) / map->place.spacing[0] + fabs(metres.z) / map->place.spacing[1];
}

double heightmap_slope(const Heightmap *map, Box box, Vec3 step)
{
    return rise_of(heightmap_range(map, box)) * pixels_in(map, step) * map->cell_size;
}

static DistanceBound heightmap_distance_bound(const Source *source, Vec3 point, Vec3 direction)
{
    const Heightmap *map = (const Heightmap *)source;
    const int32_t patch[2] = {(int32_t)to_pixels(map, 0, point.x),
                              (int32_t)to_pixels(map, 1, point.z)};
    Extremes near = scan_patches(&map->raster, (int32_t[]){patch[0] - 1, patch[1] - 1},
                                 (int32_t[]){patch[0] + 1, patch[1] + 1});
    double rise = rise_of((Range){near.min, near.max});
    double pixels_per_metre = pixels_in(map, direction);
    return bound_of(point.y - heightmap_at(map, point) / map->cell_size,
                    fabs(direction.y) + rise * pixels_per_metre,
                    pixels_per_metre > 0 ? 1 / (pixels_per_metre * map->cell_size) : INFINITY);
}

static bool build_level(Heightmap *map, int index)
{
    PyramidLevel *level = &map->levels[index];
    int shift = TILE_SHIFT + index;
    level->width = ((map->raster.width - 1) >> shift) + 1;
    level->height = ((map->raster.height - 1) >> shift) + 1;
    level->tiles = calloc((size_t)level->width * (size_t)level->height, sizeof *level->tiles);
    Extremes *tile = level->tiles;
    for (int32_t y = 0; tile && y < level->height; y++) {
        for (int32_t x = 0; x < level->width; x++) {
            int32_t first[2] = {x << shift, y << shift};
            int32_t last[2] = {((x + 1) << shift) - 1, ((y + 1) << shift) - 1};
            *tile++ = index == 0 ? scan_patches(&map->raster, first, last)
                                 : scan_tiles(level - 1, first, last, shift - 1);
        }
    }
    return tile != NULL;
}

void heightmap_destroy(Heightmap *map)
{
    for (int i = 0; i < map->level_count; i++)
        free(map->levels[i].tiles);
    raster_free(&map->raster);
    free(map);
}

static void destroy_source(Source *source)
{
    heightmap_destroy((Heightmap *)source);
}

Source *heightmap_source(Heightmap *map)
{
    return &map->source;
}

static bool heightmap_prepare(Heightmap *map, Error *error)
{
    const PyramidLevel *top;
    do {
        top = &map->levels[map->level_count];
        if (!build_level(map, map->level_count++))
            return error_no_memory(error);
    } while (top->width > 1 || top->height > 1);

    Extremes all = top->tiles[0];
    if (!(MAX(-all.min, all.max) < WORLD_CELLS * map->cell_size)) {
        return FAIL(error, ERROR_BAD_REQUEST, "the map's heights pass the world's end at %.0f m",
                    WORLD_CELLS * map->cell_size);
    }
    map->base = (int32_t)((all.min + all.max) / 2 / map->cell_size);
    return true;
}

Heightmap *heightmap_create(Raster *raster, HeightmapPlace place, double cell_size, Error *error)
{
    Heightmap *map = malloc(sizeof *map);
    if (!map) {
        raster_free(raster);
        error_no_memory(error);
        return NULL;
    }
    *map = (Heightmap){
        .source = {.cell_size = cell_size,
                   .scratch_bytes = sizeof(Columns),
                   .bounds = heightmap_bounds,
                   .sample_columns = heightmap_sample_columns,
                   .fill = strata_fill,
                   .materials = strata_materials,
                   .destroy = destroy_source,
                   .distance_bound = heightmap_distance_bound,
                   .material_at = heightmap_material_at},
        .raster = *raster,
        .place = place,
        .cell_size = cell_size,
    };
    *raster = (Raster){0};
    if (heightmap_prepare(map, error))
        return map;
    heightmap_destroy(map);
    return NULL;
}
