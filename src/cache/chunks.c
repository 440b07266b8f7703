#include "cache/chunks.h"

#include <xxhash.h>

static CacheKey mesh_key(ChunkKey key, unsigned mask)
{
    return (CacheKey){.place = key, .variant = mask};
}

static uint64_t mesh_digest(ChunkKey key, unsigned mask, const Mesh *mesh)
{
    const int32_t head[] = {key.lod,   key.at[0],     key.at[1],
                            key.at[2], (int32_t)mask, (int32_t)mesh->vertex_count};
    /* The four arrays lie end to end. */
    size_t size = (size_t)(mesh->materials + mesh->vertex_count - (const uint8_t *)mesh->indices);
    return XXH3_64bits_withSeed(mesh->indices, size, XXH3_64bits(head, sizeof head));
}

/* `primary` is NULL to make the primary itself. */
static Outcome make(const Reader *reader, ChunkKey key, unsigned mask, const Mesh *primary,
                    const CacheItem **item, Error *error)
{
    Chunks *chunks = reader->chunks;
    Claim claim = {.key = mesh_key(key, mask)};
    ClaimResult result = cache_claim(chunks->cache, &claim, reader->waiter, item);
    if (result != CLAIM_GRANTED)
        return result == CLAIM_FOUND ? OUTCOME_DONE : OUTCOME_PARKED;

    Mesh *mesh = primary ? block_secondary(reader->workshop, reader->field, key, primary, mask,
                                           chunks->transition_width)
                         : block_primary(reader->workshop, reader->field, key);
    atomic_fetch_add(primary ? &chunks->secondaries_made : &chunks->primaries_made, 1);
    CacheItem made = {mesh, mesh ? mesh_digest(key, mask, mesh) : 0};
    *item = cache_fulfil(chunks->cache, &claim, made, mesh ? mesh->bytes : 0);
    return *item || error_no_memory(error) ? OUTCOME_DONE : OUTCOME_FAILED;
}

Outcome chunks_get(const Reader *reader, ChunkKey key, unsigned mask, const CacheItem **item,
                   Error *error)
{
    CacheKey wanted = mesh_key(key, mask);
    *item = cache_find(reader->chunks->cache, &wanted);
    if (*item)
        return OUTCOME_DONE;
    if (!reader->workshop)
        return OUTCOME_YIELDED;

    const CacheItem *primary;
    Outcome outcome = make(reader, key, 0, NULL, mask ? &primary : item, error);
    if (outcome != OUTCOME_DONE || mask == 0)
        return outcome;
    outcome = make(reader, key, mask, primary->value, item, error);
    cache_release(primary);
    return outcome;
}
