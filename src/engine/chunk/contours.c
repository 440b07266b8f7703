#include "engine/chunk/contours.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "core/joiner.h"
#include "core/view_ops.h"

/* The variants of a cached contour. */
enum {
    ENCODED,
    DECODED, /* a StoredContour, kept for a while so that a patch need not decode it */
};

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

/* Caches the contour that is in the scratch. Returns an item that the caller holds, or NULL. */
static const CacheItem *keep_decoded(const Reader *reader, ChunkKey key, uint64_t stamp)
{
    const CacheItem made = {.value = contour_store(contour_in(reader->scratch))};
    return cache_put_spare(reader->chunks->cache, (CacheKey){key, stamp, CACHED_CONTOUR, DECODED},
                           made);
}

static CacheItem encode(const Reader *reader, ChunkKey key, uint64_t stamp)
{
    const Fill fill = ground_contour(reader->scratch, reader_ground(reader), key);
    atomic_fetch_add(&reader->chunks->primaries_made, 1);
    if (fill != FILL_MIXED)
        return (CacheItem){calloc(1, sizeof(LatticeBytes)),
                           fill == FILL_SOLID ? SOLID_ETAG : AIR_ETAG};

    if (stamp > reader->snapshot->least_stamp)
        cache_release(keep_decoded(reader, key, stamp));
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
    *item = cache_fulfil(cache, &reservation, encode(reader, wanted.place, wanted.version));
    return *item || error_no_memory(error) ? OUTCOME_DONE : OUTCOME_FAILED;
}

Outcome contours_get(const Reader *reader, ChunkKey key, uint64_t stamp, const CacheItem **item,
                     Error *error)
{
    const CacheKey wanted = {key, stamp, CACHED_CONTOUR, ENCODED};
    *item = cache_find(reader->chunks->cache, &wanted);
    if (!*item && !reader->scratch)
        return OUTCOME_YIELDED;
    const Outcome outcome = *item ? OUTCOME_DONE : make(reader, wanted, item, error);
    if (outcome != OUTCOME_PARKED)
        brickset_clear(reader->bricks);
    return outcome;
}

/* Returns an item that the caller holds, or NULL when out of memory. */
static const CacheItem *get_decoded(const Reader *reader, ChunkKey key, uint64_t stamp,
                                    const CacheItem *encoded)
{
    const CacheItem *item =
        cache_peek(reader->chunks->cache, &(CacheKey){key, stamp, CACHED_CONTOUR, DECODED});
    const LatticeBytes *bytes = encoded->value;
    if (item || !lattice_decode(reader->scratch->coder, bytes->data, bytes->size,
                                contour_in(reader->scratch)))
        return item;
    return keep_decoded(reader, key, stamp);
}

/* Each pair is of the base, and then of the contour that the patch gives. */
static LatticeBytes *encode_patch(const Reader *reader, ChunkKey key, const uint64_t stamps[2],
                                  const CacheItem *const encoded[2])
{
    const CacheItem *decoded[2];
    for (int i = 0; i < 2; i++)
        decoded[i] = get_decoded(reader, key, stamps[i], encoded[i]);
    LatticeBytes *patch = NULL;
    if (decoded[0] && decoded[1]) {
        StoredContour *before = decoded[0]->value;
        /* Other threads share the cached one, and encoding may write to what it encodes. */
        contour_load(decoded[1]->value, contour_in(reader->scratch));
        size_t size;
        const uint8_t *data = lattice_encode_patch(reader->scratch->coder,
                                                   (Contour){&before->signs, &before->crossings},
                                                   contour_in(reader->scratch), &size);
        patch = copy_bytes(data, size);
    }
    cache_release(decoded[0]);
    cache_release(decoded[1]);
    return patch;
}

Outcome contours_get_patch(const Reader *reader, ChunkKey key, uint64_t base_stamp, uint64_t stamp,
                           const CacheItem *contour, const CacheItem **patch)
{
    Cache *cache = reader->chunks->cache;
    *patch = NULL;
    if (base_stamp >= stamp || stamp - base_stamp > UINT32_MAX)
        return OUTCOME_DONE;
    Reservation reservation = {.key = {key, stamp, CACHED_PATCH, (uint32_t)(stamp - base_stamp)},
                               .is_spare = true};
    if ((*patch = cache_find(cache, &reservation.key)))
        return OUTCOME_DONE;
    if (!reader->scratch)
        return OUTCOME_YIELDED;

    const CacheItem *base =
        cache_peek(cache, &(CacheKey){key, base_stamp, CACHED_CONTOUR, ENCODED});
    if (!base)
        return OUTCOME_DONE;
    const ReserveResult result = cache_reserve(cache, &reservation, reader->waiter, patch);
    if (result == RESERVE_GRANTED) {
        const CacheItem made = {.value = encode_patch(reader, key, (uint64_t[]){base_stamp, stamp},
                                                      (const CacheItem *[]){base, contour})};
        *patch = cache_fulfil(cache, &reservation, made);
        atomic_fetch_add(&reader->chunks->encodings_made, 1);
    }
    cache_release(base);
    return result == RESERVE_PARKED ? OUTCOME_PARKED : OUTCOME_DONE;
}
