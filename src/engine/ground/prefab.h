/* A prefab is a box of level-0 samples apart from any world: what `copy` gives and `paste` takes.
 * proto/prefab.md specifies its bytes. A Prefab owns its arrays, and any thread may use these
 * functions. */
#pragma once

#include "base/material.h"
#include "engine/ground/brick.h"

enum {
    MAX_PREFAB_SIDE = 512,
    MAX_PREFAB_SAMPLES = 1 << 22,

    /* A sample with this distance, of either sign, is too far from the surface to shape it. */
    PREFAB_FAR = INT16_MAX,
};

/* Its samples are in a brick's order: x fastest, then z, then y. */
typedef struct Prefab {
    int32_t size[3];
    int16_t *distances; /* as a FineBrick's, but never UNEDITED */
    uint8_t *materials; /* the world's ids, and never NATURAL; any value where it is air */
} Prefab;

static inline size_t prefab_index(const Prefab *prefab, const int32_t at[3])
{
    return (size_t)at[0] + (size_t)prefab->size[0] * (size_t)(at[2] + prefab->size[2] * at[1]);
}

/* Checks the size against the limits, and leaves the samples for the caller to set. Call
 * prefab_free() whether or not this or prefab_decode() fails. */
bool prefab_create(Prefab *prefab, const int64_t size[3], Error *error);
void prefab_free(Prefab *prefab);

/* Appends its bytes. Samples that shape no surface become PREFAB_FAR first. */
bool prefab_encode(Prefab *prefab, const Materials *materials, double cell_size, Buffer *out,
                   Error *error);

/* Checks all that can be checked without unpacking the samples, and gives the size. */
bool prefab_inspect(Bytes data, const Materials *materials, double cell_size, int32_t size[3],
                    Error *error);

/* Damaged data is a `bad_request`. Samples that shape no surface become PREFAB_FAR. */
bool prefab_decode(Prefab *prefab, Bytes data, const Materials *materials, double cell_size,
                   Error *error);
