/* Fills voids with a membrane stretched from their rims.
 *
 * A half-size copy is filled first and gives each void its starting height; a few sweeps of
 * averaging then smooth it. So the time is linear in the pixels, however large a void is, and a
 * filled height never leaves the range of the known ones. */
#include <stdlib.h>

#include "base/progress.h"
#include "engine/field/raster/raster.h"

enum {
    SWEEPS = 24,
    MAX_HALVINGS = 18,
};

typedef struct Level {
    Raster raster;
    uint64_t *voids; /* one bit for each pixel */
    size_t void_count;
} Level;

static float pixel_clamped(const Raster *raster, int32_t x, int32_t y)
{
    return raster_row(raster, CLAMP(y, 0, raster->height - 1))[CLAMP(x, 0, raster->width - 1)];
}

static bool find_voids(Level *level, Error *error)
{
    size_t pixels = raster_pixel_count(&level->raster);
    level->voids = calloc(pixels / 64 + 1, sizeof *level->voids);
    if (!level->voids)
        return error_no_memory(error);
    for (size_t i = 0; i < pixels; i++) {
        if (!isfinite(level->raster.pixels[i])) {
            level->voids[i / 64] |= (uint64_t)1 << i % 64;
            level->void_count++;
        }
    }
    return level->void_count < pixels ||
           FAIL(error, ERROR_BAD_REQUEST, "every pixel of the map is a void");
}

static bool halve(const Raster *fine, Raster *half, Error *error)
{
    if (!raster_allocate(half, ((uint64_t)fine->width + 1) / 2, ((uint64_t)fine->height + 1) / 2,
                         error))
        return false;
    for (int32_t y = 0; y < half->height; y++) {
        for (int32_t x = 0; x < half->width; x++) {
            double sum = 0;
            int known = 0;
            for (int corner = 0; corner < 4; corner++) {
                float height = pixel_clamped(fine, 2 * x + corner % 2, 2 * y + corner / 2);
                sum += isfinite(height) ? height : 0;
                known += isfinite(height) != 0;
            }
            raster_row(half, y)[x] = known ? (float)(sum / known) : NAN;
        }
    }
    return true;
}

static float from_half(const Raster *half, int32_t x, int32_t y)
{
    int32_t other_x = x / 2 + (x % 2 ? 1 : -1);
    int32_t other_y = y / 2 + (y % 2 ? 1 : -1);
    return (float)((9.0 * pixel_clamped(half, x / 2, y / 2) +
                    3.0 * pixel_clamped(half, other_x, y / 2) +
                    3.0 * pixel_clamped(half, x / 2, other_y) +
                    pixel_clamped(half, other_x, other_y)) /
                   16);
}

static float from_neighbours(const Raster *raster, int32_t x, int32_t y)
{
    return (float)(((double)pixel_clamped(raster, x - 1, y) + pixel_clamped(raster, x + 1, y) +
                    pixel_clamped(raster, x, y - 1) + pixel_clamped(raster, x, y + 1)) /
                   4);
}

static void set_voids(Level *level, float (*guess)(const Raster *, int32_t, int32_t),
                      const Raster *basis)
{
    uint32_t width = (uint32_t)level->raster.width;
    for (uint32_t word = 0; word <= raster_pixel_count(&level->raster) / 64; word++) {
        for (uint64_t bits = level->voids[word]; bits; bits &= bits - 1) {
            uint32_t i = word * 64 + (uint32_t)__builtin_ctzll(bits);
            level->raster.pixels[i] = guess(basis, (int32_t)(i % width), (int32_t)(i / width));
        }
    }
}

bool raster_fill_voids(Raster *raster, size_t *count, Error *error)
{
    Level levels[MAX_HALVINGS + 1] = {{.raster = *raster}};
    int last = 0;
    bool ok = find_voids(&levels[0], error);
    for (; ok && levels[last].void_count > 0; last++) {
        ok = halve(&levels[last].raster, &levels[last + 1].raster, error) &&
             find_voids(&levels[last + 1], error);
    }
    for (int i = last - 1; ok && i >= 0; i--) {
        set_voids(&levels[i], from_half, &levels[i + 1].raster);
        for (int sweep = 0; sweep < SWEEPS; sweep++) {
            set_voids(&levels[i], from_neighbours, &levels[i].raster);
            if (i == 0)
                progress_show("smoothing voids", (size_t)sweep + 1, SWEEPS);
        }
    }
    *count = levels[0].void_count;
    for (int i = 0; i <= last; i++) {
        free(levels[i].voids);
        if (i > 0)
            raster_free(&levels[i].raster);
    }
    return ok;
}
