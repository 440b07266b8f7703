#include "engine/chunk/chunks.h"

#include <stdlib.h>

#include "wire/digest.h"

Outcome reader_await_bricks(const Reader *reader, bool required, Error *error)
{
    BrickSet *set = reader->bricks;
    if (!required)
        error_no_memory(&set->error);
    if (set->error.code != ERROR_NONE) {
        *error = set->error;
        return OUTCOME_FAILED;
    }
    if (set->missing == 0)
        return OUTCOME_DONE;
    set->waiter = reader->waiter;
    reader->chunks->page_in(reader->chunks->pager, set);
    return OUTCOME_PARKED;
}

Ground reader_ground(const Reader *reader)
{
    const Buffer *bricks = &reader->bricks->bricks;
    return (Ground){reader->snapshot->field, BUFFER_ITEMS(bricks, PlacedBrick),
                    BUFFER_COUNT(bricks, PlacedBrick)};
}

static Outcome gather_bricks(const Reader *reader, ChunkKey key, unsigned mask, bool for_primary,
                             Error *error)
{
    Cache *cache = reader->chunks->cache;
    bool ok = !for_primary || brickset_require(reader->bricks, cache, reader->snapshot,
                                               grid_grow(grid_of_chunk(key), APRON));
    for (int face = 0; ok && face < FACE_COUNT; face++) {
        ok = !(mask >> face & 1) || brickset_require(reader->bricks, cache, reader->snapshot,
                                                     grid_grow(grid_of_face(key, face), APRON));
    }
    return reader_await_bricks(reader, ok, error);
}

/* Makes a secondary mesh from `primary`, or the primary mesh itself if that is NULL. */
static Outcome make(const Reader *reader, Reservation reservation, const Mesh *primary,
                    const CacheItem **item, Error *error)
{
    Chunks *chunks = reader->chunks;
    const CacheKey wanted = reservation.key;
    ReserveResult result = cache_reserve(chunks->cache, &reservation, reader->waiter, item);
    if (result != RESERVE_GRANTED)
        return result == RESERVE_FOUND ? OUTCOME_DONE : OUTCOME_PARKED;

    ChunkKey key = wanted.place;
    Mesh *mesh = primary ? ground_mesh_secondary(reader->scratch, reader_ground(reader), key,
                                                 primary, wanted.variant, chunks->transition_width)
                         : ground_mesh_primary(reader->scratch, reader_ground(reader), key);
    atomic_fetch_add(primary ? &chunks->secondaries_made : &chunks->primaries_made, 1);
    CacheItem made = {mesh, mesh ? mesh_digest(key, wanted.variant, mesh) : 0};
    *item = cache_fulfil(chunks->cache, &reservation, made);
    return *item || error_no_memory(error) ? OUTCOME_DONE : OUTCOME_FAILED;
}

/* The bricks are gathered first, so that no reservation is held while the job is parked. */
static Outcome make_missing(const Reader *reader, CacheKey wanted, bool is_spare,
                            const CacheItem **item, Error *error)
{
    CacheKey unmasked = wanted;
    unmasked.variant = 0;
    const CacheItem *primary = wanted.variant ? cache_peek(reader->chunks->cache, &unmasked) : NULL;
    Outcome outcome = gather_bricks(reader, wanted.place, wanted.variant, !primary, error);
    if (outcome == OUTCOME_DONE && !primary) {
        outcome = make(reader, (Reservation){.key = unmasked, .is_spare = is_spare}, NULL,
                       wanted.variant ? &primary : item, error);
    }
    if (outcome == OUTCOME_DONE && primary)
        outcome = make(reader, (Reservation){.key = wanted, .is_spare = is_spare}, primary->value,
                       item, error);
    cache_release(primary);
    return outcome;
}

static Outcome get_mesh(const Reader *reader, ChunkKey key, unsigned mask, bool is_spare,
                        const CacheItem **item, Error *error)
{
    CacheKey wanted = {key, snapshot_stamp(reader->snapshot, key), CACHED_MESH, mask};
    *item = cache_find(reader->chunks->cache, &wanted);
    if (!*item && !reader->scratch)
        return OUTCOME_YIELDED;
    Outcome outcome = *item ? OUTCOME_DONE : make_missing(reader, wanted, is_spare, item, error);
    if (outcome != OUTCOME_PARKED)
        brickset_clear(reader->bricks);
    return outcome;
}

Outcome chunks_get(const Reader *reader, ChunkKey key, unsigned mask, const CacheItem **item,
                   Error *error)
{
    return get_mesh(reader, key, mask, false, item, error);
}

/* Recovers the contour from the primary mesh, and samples only the faces. The counts and the etag
 * are those of the packed mesh, so a chunk with a mask is stitched too. */
static CacheItem encode_lattice(const Reader *reader, ChunkKey key, unsigned mask,
                                const CacheItem *primary)
{
    Scratch *scratch = reader->scratch;
    const Mesh *mesh = primary->value;
    if (!mask && mesh->triangle_count == 0)
        return (CacheItem){lattice_encoding(mesh, NULL, 0), primary->digest};

    const int width = reader->chunks->transition_width;
    const Contour contour = {&scratch->mesher->signs, &scratch->mesher->crossings};
    contour_of_mesh(mesh, contour);
    lattice_begin_chunk(scratch->coder, contour, mask, width);
    Mesh *secondary = NULL;
    if (mask) {
        mesh = secondary =
            ground_code_secondary(scratch, reader_ground(reader), key, mesh, mask, width);
        atomic_fetch_add(&reader->chunks->secondaries_made, 1);
        if (!secondary)
            return (CacheItem){0};
    }
    size_t size;
    const uint8_t *data = lattice_finish_chunk(scratch->coder, &size);
    CacheItem made = {lattice_encoding(mesh, data, size),
                      mask ? mesh_digest(key, mask, mesh) : primary->digest};
    free(secondary);
    return made;
}

static CacheItem encode_mesh(const Chunks *chunks, ChunkKey key, Format format,
                             const CacheItem *mesh)
{
    return (CacheItem){mesh_encode(mesh->value, key, format, chunks->encode_settings),
                       encoding_digest(mesh->digest, format, chunks->encode_settings)};
}

/* `mesh` is the primary for the lattice format, and the masked mesh for any other. */
static Outcome encode(const Reader *reader, CacheKey wanted, Format format, const CacheItem *mesh,
                      const CacheItem **item, Error *error)
{
    Chunks *chunks = reader->chunks;
    Reservation reservation = {.key = wanted};
    ReserveResult result = cache_reserve(chunks->cache, &reservation, reader->waiter, item);
    if (result != RESERVE_GRANTED)
        return result == RESERVE_FOUND ? OUTCOME_DONE : OUTCOME_PARKED;

    CacheItem made = format == FORMAT_LATTICE
                         ? encode_lattice(reader, wanted.place, wanted.variant & ALL_FACES, mesh)
                         : encode_mesh(chunks, wanted.place, format, mesh);
    atomic_fetch_add(&chunks->encodings_made, 1);
    *item = cache_fulfil(chunks->cache, &reservation, made);
    return *item || error_no_memory(error) ? OUTCOME_DONE : OUTCOME_FAILED;
}

/* The bricks of the faces are gathered with the primary's, and stay until the chunk is encoded. */
static Outcome make_lattice(const Reader *reader, CacheKey wanted, unsigned mask,
                            const CacheItem **item, Error *error)
{
    const CacheKey unmasked = {wanted.place, wanted.version, CACHED_MESH, 0};
    const CacheItem *primary = cache_peek(reader->chunks->cache, &unmasked);
    Outcome outcome = gather_bricks(reader, wanted.place, mask, !primary, error);
    if (outcome == OUTCOME_DONE && !primary)
        outcome =
            make(reader, (Reservation){.key = unmasked, .is_spare = true}, NULL, &primary, error);
    if (outcome == OUTCOME_DONE)
        outcome = encode(reader, wanted, FORMAT_LATTICE, primary, item, error);
    cache_release(primary);
    if (outcome != OUTCOME_PARKED)
        brickset_clear(reader->bricks);
    return outcome;
}

Outcome chunks_get_as(const Reader *reader, ChunkKey key, unsigned mask, Format format,
                      const CacheItem **item, Error *error)
{
    if (format == FORMAT_PACKED)
        return chunks_get(reader, key, mask, item, error);
    CacheKey wanted = {key, snapshot_stamp(reader->snapshot, key), CACHED_ENCODING,
                       (unsigned)format << FACE_COUNT | mask};
    *item = cache_find(reader->chunks->cache, &wanted);
    if (*item)
        brickset_clear(reader->bricks);
    if (*item || !reader->scratch)
        return *item ? OUTCOME_DONE : OUTCOME_YIELDED;
    if (format == FORMAT_LATTICE)
        return make_lattice(reader, wanted, mask, item, error);

    const CacheItem *mesh;
    Outcome outcome = get_mesh(reader, key, mask, true, &mesh, error);
    if (outcome != OUTCOME_DONE)
        return outcome;
    outcome = encode(reader, wanted, format, mesh, item, error);
    cache_release(mesh);
    return outcome;
}
