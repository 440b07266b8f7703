#include "engine/field/samples.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = _Alignof(Samples)
};

/* The scratch memory follows the samples. A recipe's may be large and little used, and calloc()
 * leaves its pages untouched. */
Samples *samples_create(size_t scratch_bytes)
{
    char *memory = calloc(1, ALIGNMENT + sizeof(Samples) + scratch_bytes);
    if (!memory)
        return NULL;
    Samples *samples = (void *)(memory + ALIGNMENT - (uintptr_t)memory % ALIGNMENT);
    samples->allocation = memory;
    samples->scratch = samples + 1;
    return samples;
}

void samples_destroy(Samples *samples)
{
    if (samples)
        free(samples->allocation);
}

void samples_lay_out(Samples *samples, Grid grid)
{
    for (int axis = 0; axis < 3; axis++)
        assert(grid.size[axis] > 0 && grid.size[axis] <= GRID_MAX_SIDE);

    /* A strip is always written whole, so a layer ends where its last strip does. */
    int strip_rows = STRIP_WIDTH / grid.size[0];
    int last_strip = (grid.size[2] - 1) / strip_rows * strip_rows * grid.size[0];
    samples->grid = grid;
    samples->stride[0] = 1;
    samples->stride[1] = (int32_t)round_up((size_t)last_strip + STRIP_WIDTH, 8);
    samples->stride[2] = grid.size[0];
    assert(samples->stride[1] * grid.size[1] <= GRID_MAX_POINTS);
    samples->ground = samples->natural = samples->storage[STAGE_GROUND];
}

void samples_fork(Samples *samples, float **array, Stage stage)
{
    size_t size = sizeof(float) * (size_t)samples->stride[1] * (size_t)samples->grid.size[1];
    if (*array != samples->storage[stage])
        *array = memcpy(samples->storage[stage], *array, size);
}
