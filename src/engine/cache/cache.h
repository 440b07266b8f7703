/* The cache owns immutable, reference-counted values, within a budget of bytes.
 *
 * Any thread may use it, between that thread's cache_thread_begin() and cache_thread_end(). A hit
 * takes no lock. An item stays valid while it is held, even if it has been evicted. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "base/prefetch.h"
#include "base/waiter.h"
#include "core/key.h"

typedef struct Cache Cache;

typedef enum CacheKind {
    CACHED_MESH,
    CACHED_BRICK,
    CACHED_ENCODING,
    CACHED_BUILDINGS,
    CACHED_CONTOUR,
    CACHED_PATCH,
} CacheKind;

/* Keys are compared as bytes, so this struct must have no padding. */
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

/* A reservation is the sole right to make a missing value. The caller owns it, and must not move it
 * until it is fulfilled or abandoned. */
typedef struct Reservation {
    CacheKey key;
    bool is_spare; /* the value is only a step towards another, so it is evicted first */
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

/* cache_create() returns NULL when out of memory. No item may be held at cache_destroy(). */
Cache *cache_create(size_t budget);
void cache_destroy(Cache *cache);

/* These return an item that the caller then holds, or NULL. cache_find() counts as a use of the
 * item, which delays its eviction, and cache_peek() does not. */
const CacheItem *cache_find(Cache *cache, const CacheKey *key);
const CacheItem *cache_peek(Cache *cache, const CacheKey *key);

/* Accepts NULL. */
void cache_release(const CacheItem *item);

/* A weak pointer leads to an item without a lookup, and does not hold it: it becomes NULL when the
 * item is freed. It must outlive the cache. An item can have only one, always the same. */
typedef _Atomic(const CacheItem *) WeakItem;

/* The caller must hold the item. */
void cache_point(WeakItem *pointer, const CacheItem *item);

/* Like cache_find(), but finds only the item that the pointer leads to. */
const CacheItem *cache_follow(WeakItem *pointer, const CacheKey *key);

/* Prefetches what cache_follow() will read. */
static inline void cache_prefetch(const WeakItem *pointer)
{
    const char *item = (const char *)atomic_load_explicit(pointer, memory_order_relaxed);
    if (item) {
        prefetch(item - sizeof(CacheKey) - sizeof(uint64_t));
        prefetch(item);
    }
}

typedef enum ReserveResult {
    RESERVE_GRANTED, /* the caller must then call cache_fulfil() */
    RESERVE_FOUND,   /* the caller holds `found` */
    RESERVE_PARKED,  /* another job is making the value, and will wake the waiter */
} ReserveResult;

ReserveResult cache_reserve(Cache *cache, Reservation *reservation, Waiter *waiter,
                            const CacheItem **found);

/* Gives the cache a reserved value, and returns its item, which the caller holds. If the value is
 * NULL or memory runs out, it frees the value, abandons the reservation and returns NULL. */
const CacheItem *cache_fulfil(Cache *cache, Reservation *reservation, CacheItem item);

/* Like cache_fulfil(), for a value that needs no reservation. If the key is already cached, the
 * existing item is returned. */
const CacheItem *cache_put(Cache *cache, CacheKey key, CacheItem item);

/* The same for a spare value: see Reservation. */
const CacheItem *cache_put_spare(Cache *cache, CacheKey key, CacheItem item);

CacheStats cache_stats(Cache *cache);
