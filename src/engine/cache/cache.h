/* Immutable, reference-counted values within a byte budget.
 *
 * Any thread may call, between its cache_thread_begin() and cache_thread_end(). A hit takes no
 * lock. An item stays valid while it is held, even if it has been evicted. */
#pragma once

#include <stddef.h>

#include "base/waiter.h"
#include "core/key.h"

typedef struct Cache Cache;

typedef enum CacheKind {
    CACHED_MESH,
    CACHED_BRICK,
    CACHED_ENCODING,
} CacheKind;

/* Compared as bytes, so it has no padding. */
typedef struct CacheKey {
    ChunkKey place;
    uint64_t version;
    uint32_t kind;
    uint32_t variant;
} CacheKey;

typedef struct CacheItem {
    void *value; /* one allocation, which the cache counts and frees */
    uint64_t digest;
} CacheItem;

/* The right to make a missing value. It must stay in place until it is settled. */
typedef struct Reservation {
    CacheKey key;
    bool is_spare; /* it is only a step to another value, so it is the first to be evicted */
    Waiter *waiters;
    struct Reservation *next;
} Reservation;

typedef struct CacheStats {
    size_t budget;
    size_t bytes; /* values, entries, the table, and entries that wait to be freed */
    size_t items;
    uint64_t evictions;
} CacheStats;

void cache_thread_begin(void);
void cache_thread_end(void);

/* NULL when out of memory. Destroying requires that no item is held. */
Cache *cache_create(size_t budget);
void cache_destroy(Cache *cache);

/* The caller holds the item, if there is one. Only a find counts as a use of it. */
const CacheItem *cache_find(Cache *cache, const CacheKey *key);
const CacheItem *cache_peek(Cache *cache, const CacheKey *key);

void cache_hold(const CacheItem *item);

/* Accepts NULL. */
void cache_release(const CacheItem *item);

typedef enum ReserveResult {
    RESERVE_GRANTED, /* the caller must fulfil or abandon it */
    RESERVE_FOUND,   /* `found` is held */
    RESERVE_PARKED,  /* someone else is making it */
} ReserveResult;

ReserveResult cache_reserve(Cache *cache, Reservation *reservation, Waiter *waiter,
                            const CacheItem **found);

/* Takes the value and returns it held. When out of memory it frees the value, abandons the
 * reservation and returns NULL; so does a NULL value. */
const CacheItem *cache_fulfil(Cache *cache, Reservation *reservation, CacheItem item);
void cache_abandon(Cache *cache, Reservation *reservation);

/* As cache_fulfil(), for a value that needs no reservation. If the key is there, that item is
 * returned.
 */
const CacheItem *cache_put(Cache *cache, CacheKey key, CacheItem item);

CacheStats cache_stats(Cache *cache);
