#include "engine/chunk/contours.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "core/joiner.h"
#include "core/view_ops.h"

static LatticeBytes *copy_bytes(const uint8_t *data, size_t size)
{
    LatticeBytes *bytes = malloc(sizeof *bytes + size);
    if (bytes) {
        bytes->size = size;
        memcpy(bytes->data, data, size);
    }
    return bytes;
}

static Contour contour_in(Scratch *scratch)
{
    return (Contour){&scratch->mesher->signs, &scratch->mesher->crossings};
}

static CacheItem encode(const Reader *reader, ChunkKey key)
{
    const Fill fill = ground_contour(reader->scratch, reader_ground(reader), key);
    atomic_fetch_add(&reader->chunks->primaries_made, 1);
    if (fill != FILL_MIXED)
        return (CacheItem){calloc(1, sizeof(LatticeBytes)),
                           fill == FILL_SOLID ? SOLID_ETAG : AIR_ETAG};

    size_t size;
    const uint8_t *data =
        lattice_encode(reader->scratch->coder, contour_in(reader->scratch), &size);
    atomic_fetch_add(&reader->chunks->encodings_made, 1);
    const uint64_t digest = XXH3_64bits_withSeed(data, size, XXH3_64bits(&key, sizeof key));
    return (CacheItem){copy_bytes(data, size), MAX(digest, (uint64_t)SOLID_ETAG + 1)};
}

/* The bricks are gathered first, so that no reservation is held while the job is parked. */
static Outcome make(const Reader *reader, CacheKey wanted, const CacheItem **item, Error *error)
{
    Cache *cache = reader->chunks->cache;
    const Grid grid = grid_grow(grid_of_chunk(wanted.place), APRON);
    const Outcome outcome = reader_await_bricks(
        reader, brickset_require(reader->bricks, cache, reader->snapshot, grid), error);
    if (outcome != OUTCOME_DONE)
        return outcome;

    Reservation reservation = {.key = wanted};
    const ReserveResult result = cache_reserve(cache, &reservation, reader->waiter, item);
    if (result != RESERVE_GRANTED)
        return result == RESERVE_FOUND ? OUTCOME_DONE : OUTCOME_PARKED;
    *item = cache_fulfil(cache, &reservation, encode(reader, wanted.place));
    return *item || error_no_memory(error) ? OUTCOME_DONE : OUTCOME_FAILED;
}

Outcome contours_get(const Reader *reader, ChunkKey key, const CacheItem **item, Error *error)
{
    const CacheKey wanted = {key, snapshot_stamp(reader->snapshot, key), CACHED_CONTOUR, 0};
    *item = cache_find(reader->chunks->cache, &wanted);
    if (!*item && !reader->scratch)
        return OUTCOME_YIELDED;
    const Outcome outcome = *item ? OUTCOME_DONE : make(reader, wanted, item, error);
    if (outcome != OUTCOME_PARKED)
        brickset_clear(reader->bricks);
    return outcome;
}

static bool decode(Scratch *scratch, const CacheItem *contour)
{
    const LatticeBytes *bytes = contour->value;
    return lattice_decode(scratch->coder, bytes->data, bytes->size, contour_in(scratch));
}

static LatticeBytes *encode_patch(Scratch *scratch, const CacheItem *base, const CacheItem *contour)
{
    StoredContour *before = decode(scratch, base) ? contour_store(contour_in(scratch)) : NULL;
    LatticeBytes *patch = NULL;
    if (before && decode(scratch, contour)) {
        size_t size;
        const uint8_t *data =
            lattice_encode_patch(scratch->coder, (Contour){&before->signs, &before->crossings},
                                 contour_in(scratch), &size);
        patch = copy_bytes(data, size);
    }
    free(before);
    return patch;
}

Outcome contours_get_patch(const Reader *reader, ChunkKey key, uint64_t base_stamp,
                           const CacheItem *contour, const CacheItem **patch)
{
    Cache *cache = reader->chunks->cache;
    const uint64_t stamp = snapshot_stamp(reader->snapshot, key);
    *patch = NULL;
    if (base_stamp >= stamp || stamp - base_stamp > UINT32_MAX)
        return OUTCOME_DONE;
    Reservation reservation = {.key = {key, stamp, CACHED_PATCH, (uint32_t)(stamp - base_stamp)},
                               .is_spare = true};
    if ((*patch = cache_find(cache, &reservation.key)))
        return OUTCOME_DONE;
    if (!reader->scratch)
        return OUTCOME_YIELDED;

    const CacheItem *base = cache_peek(cache, &(CacheKey){key, base_stamp, CACHED_CONTOUR, 0});
    if (!base)
        return OUTCOME_DONE;
    const ReserveResult result = cache_reserve(cache, &reservation, reader->waiter, patch);
    if (result == RESERVE_GRANTED) {
        const CacheItem made = {.value = encode_patch(reader->scratch, base, contour)};
        *patch = cache_fulfil(cache, &reservation, made);
        atomic_fetch_add(&reader->chunks->encodings_made, 1);
    }
    cache_release(base);
    return result == RESERVE_PARKED ? OUTCOME_PARKED : OUTCOME_DONE;
}
