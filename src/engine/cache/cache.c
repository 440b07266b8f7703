/* A liburcu hash table with S3-FIFO eviction.
 *
 * A new entry joins the trial queue, which is allowed a tenth of the budget, and leaves the cache
 * at its end unless it was used again meanwhile. Only reuse earns a place in the main queue, so a
 * one-off scan displaces nothing there. Ghosts remember what left lately, and let it straight in.
 * Spare entries have a smaller trial queue of their own. A tiny entry, such as an empty chunk,
 * takes as long to make as any and costs little to keep. So tiny ones have a queue apart, which is
 * allowed an eighth of the budget, and however many come they displace nothing beyond that.
 *
 * Versions of one value share a hash. A new one makes the older ones spare, since few reads want
 * the past, and only so many are kept.
 *
 * Invariants:
 * - The table holds one reference to each entry in it, and each such entry is in one queue.
 * - The lock guards the queues, the ghosts, the reservations and all writes to the table.
 * - A value is freed with its last reference; its entry only after a grace period. */
#include "engine/cache/cache.h"

#include <assert.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <urcu/list.h>
#include <urcu/urcu-memb.h>
#include <xxhash.h>
/* After the flavour, which it needs. */
#include <urcu/rculfhash.h>

#include "base/tsan.h"
#include "base/util.h"

enum {
    MOST_LIVES = 12,
    MOST_VERSIONS = 8,
    BYTES_PER_BUCKET = 4096, /* of the budget; about three entries, when tiny ones abound */
    BUCKET_SIZE = sizeof(struct cds_lfht_node),
    MALLOC_OVERHEAD = 24,
    TINY_BYTES = 512,
};

typedef struct Entry {
    struct cds_lfht_node node;
    CacheKey key;
    atomic_uint references;
    atomic_uchar lives;
    CacheItem item;
    size_t bytes;
    _Atomic(WeakItem *) pointer;
    Cache *cache;
    uint64_t hash;
    struct Queue *queue;
    struct cds_list_head link;
    struct rcu_head retirement;
} Entry;

typedef struct Queue {
    struct cds_list_head entries; /* oldest first */
    size_t bytes;
} Queue;

struct Cache {
    struct cds_lfht *table;
    uint64_t seed;
    size_t budget;
    size_t fixed_bytes;
    atomic_size_t retired_bytes;

    pthread_mutex_t lock;
    Queue spare, trial, tiny, main;
    uint32_t *ghosts;
    size_t ghost_count;
    Reservation *reservations;
    size_t items;
    uint64_t evictions;
};

void cache_thread_begin(void)
{
    urcu_memb_register_thread();
}

void cache_thread_end(void)
{
    urcu_memb_unregister_thread();
}

Cache *cache_create(size_t budget)
{
    Cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return NULL;
    size_t buckets = 64;
    while (buckets * 2 <= budget / BYTES_PER_BUCKET)
        buckets *= 2;
    cache->budget = budget;
    cache->ghost_count = buckets / 2;
    cache->fixed_bytes = buckets * BUCKET_SIZE + cache->ghost_count * sizeof *cache->ghosts;
    cache->ghosts = calloc(cache->ghost_count, sizeof *cache->ghosts);
    /* A secret seed, so that no client can pick keys that share a bucket. */
    if (cache->ghosts && getentropy(&cache->seed, sizeof cache->seed) == 0)
        cache->table = cds_lfht_new_flavor(buckets, buckets, buckets, 0, &urcu_memb_flavor, NULL);
    if (!cache->table) {
        free(cache->ghosts);
        free(cache);
        return NULL;
    }
    pthread_mutex_init(&cache->lock, NULL);
    CDS_INIT_LIST_HEAD(&cache->spare.entries);
    CDS_INIT_LIST_HEAD(&cache->trial.entries);
    CDS_INIT_LIST_HEAD(&cache->tiny.entries);
    CDS_INIT_LIST_HEAD(&cache->main.entries);
    return cache;
}

static Entry *entry_of(const CacheItem *item)
{
    return CONTAINER_OF(item, Entry, item);
}

static void entry_reclaim(struct rcu_head *retirement)
{
    Entry *entry = CONTAINER_OF(retirement, Entry, retirement);
    tsan_acquire(entry);
    Cache *cache = entry->cache;
    tsan_acquire(&cache->table);
    free(entry);
    atomic_fetch_sub(&cache->retired_bytes, sizeof *entry);
}

void cache_release(const CacheItem *item)
{
    if (!item || atomic_fetch_sub(&entry_of(item)->references, 1) > 1)
        return;
    Entry *entry = entry_of(item);
    WeakItem *pointer = entry->pointer;
    if (pointer)
        atomic_compare_exchange_strong(pointer, &(const CacheItem *){item}, NULL);
    free(item->value);
    atomic_fetch_add(&entry->cache->retired_bytes, sizeof *entry);
    tsan_release(entry);
    urcu_memb_call_rcu(&entry->retirement, entry_reclaim);
}

static uint64_t hash_of(const Cache *cache, const CacheKey *key)
{
    CacheKey any_version = *key;
    any_version.version = 0;
    return XXH3_64bits_withSeed(&any_version, sizeof any_version, cache->seed);
}

static int entry_matches(struct cds_lfht_node *node, const void *key)
{
    Entry *entry = CONTAINER_OF(node, Entry, node);
    tsan_acquire(entry);
    return memcmp(&entry->key, key, sizeof entry->key) == 0;
}

static bool entry_hold_unless_dead(Entry *entry)
{
    unsigned references = atomic_load(&entry->references);
    while (references > 0) {
        if (atomic_compare_exchange_weak(&entry->references, &references, references + 1))
            return true;
    }
    return false;
}

const CacheItem *cache_peek(Cache *cache, const CacheKey *key)
{
    struct cds_lfht_iter iterator;
    uint64_t hash = hash_of(cache, key);
    urcu_memb_read_lock();
    cds_lfht_lookup(cache->table, hash, entry_matches, key, &iterator);
    struct cds_lfht_node *node = cds_lfht_iter_get_node(&iterator);
    Entry *entry = node ? CONTAINER_OF(node, Entry, node) : NULL;
    bool held = entry && entry_hold_unless_dead(entry);
    tsan_release(&cache->table);
    urcu_memb_read_unlock();
    return held ? &entry->item : NULL;
}

/* How many rounds of the main queue a use buys. A byte of a mesh is the quickest to make again. */
static unsigned char worth_of(const Entry *entry)
{
    return entry->key.kind == CACHED_MESH && entry->bytes >= TINY_BYTES ? 1 : MOST_LIVES;
}

static const CacheItem *note_use(const CacheItem *item)
{
    Entry *entry = item ? entry_of(item) : NULL;
    /* Read first, so that threads do not pass the line back and forth. */
    if (entry && atomic_load_explicit(&entry->lives, memory_order_relaxed) < worth_of(entry))
        atomic_store_explicit(&entry->lives, worth_of(entry), memory_order_relaxed);
    return item;
}

const CacheItem *cache_find(Cache *cache, const CacheKey *key)
{
    return note_use(cache_peek(cache, key));
}

void cache_point(WeakItem *pointer, const CacheItem *item)
{
    entry_of(item)->pointer = pointer;
    *pointer = item;
}

const CacheItem *cache_follow(WeakItem *pointer, const CacheKey *key)
{
    urcu_memb_read_lock();
    const CacheItem *item = *pointer;
    Entry *entry = item ? entry_of(item) : NULL;
    const bool held = entry && entry_matches(&entry->node, key) && entry_hold_unless_dead(entry);
    if (entry)
        tsan_release(&entry->cache->table);
    urcu_memb_read_unlock();
    return held ? note_use(item) : NULL;
}

static void queue_push(Queue *queue, Entry *entry)
{
    cds_list_add_tail(&entry->link, &queue->entries);
    queue->bytes += entry->bytes;
    entry->queue = queue;
}

static Entry *queue_take(Entry *entry)
{
    cds_list_del(&entry->link);
    entry->queue->bytes -= entry->bytes;
    return entry;
}

static Entry *queue_pop(Queue *queue)
{
    return queue_take(CONTAINER_OF(queue->entries.next, Entry, link));
}

static uint32_t *ghost_of(Cache *cache, const Entry *entry)
{
    return &cache->ghosts[entry->hash % cache->ghost_count];
}

static uint32_t fingerprint_of(const Entry *entry)
{
    return (uint32_t)(entry->hash >> 32) | 1;
}

static void remove_entry(Cache *cache, Entry *entry)
{
    urcu_memb_read_lock();
    cds_lfht_del(cache->table, &entry->node);
    urcu_memb_read_unlock();
    cache->items--;
    cache_release(&entry->item);
}

static size_t bytes_in_use(Cache *cache)
{
    return cache->fixed_bytes + cache->spare.bytes + cache->trial.bytes + cache->tiny.bytes +
           cache->main.bytes + atomic_load(&cache->retired_bytes);
}

/* Requires an item. */
static Queue *queue_to_shorten(Cache *cache)
{
    if (cache->spare.bytes > cache->budget / 32)
        return &cache->spare;
    if (cache->tiny.bytes > cache->budget / 8)
        return &cache->tiny;
    if (cache->trial.bytes > cache->budget / 10)
        return &cache->trial;
    if (cache->main.bytes > 0)
        return &cache->main;
    return cache->spare.bytes ? &cache->spare : cache->trial.bytes ? &cache->trial : &cache->tiny;
}

static void evict_to_budget(Cache *cache)
{
    while (bytes_in_use(cache) > cache->budget && cache->items > 0) {
        Queue *queue = queue_to_shorten(cache);
        Entry *entry = queue_pop(queue);
        unsigned char lives = atomic_load_explicit(&entry->lives, memory_order_relaxed);
        if (lives > 0) {
            atomic_store_explicit(&entry->lives, lives - 1, memory_order_relaxed);
            queue_push(entry->bytes < TINY_BYTES ? &cache->tiny : &cache->main, entry);
            continue;
        }
        if (queue == &cache->trial)
            *ghost_of(cache, entry) = fingerprint_of(entry);
        cache->evictions++;
        remove_entry(cache, entry);
    }
}

static int is_version_of(struct cds_lfht_node *node, const void *key)
{
    CacheKey other = CONTAINER_OF(node, Entry, node)->key;
    other.version = ((const CacheKey *)key)->version;
    return memcmp(&other, key, sizeof other) == 0;
}

static void supersede(Cache *cache, const Entry *entry)
{
    struct cds_lfht_iter iterator;
    struct cds_lfht_node *node;
    Entry *oldest = NULL;
    int count = 0;
    urcu_memb_read_lock();
    cds_lfht_for_each_duplicate (cache->table, entry->hash, is_version_of, &entry->key, &iterator,
                                 node) {
        Entry *other = CONTAINER_OF(node, Entry, node);
        oldest = count++ == 0 || other->key.version < oldest->key.version ? other : oldest;
        if (other->key.version < entry->key.version && other->queue != &cache->spare) {
            atomic_store_explicit(&other->lives, 0, memory_order_relaxed);
            queue_push(&cache->spare, queue_take(other));
        }
    }
    urcu_memb_read_unlock();
    if (count >= MOST_VERSIONS)
        remove_entry(cache, queue_take(oldest));
}

static Queue *first_queue(Cache *cache, Entry *entry, bool is_spare)
{
    if (entry->bytes < TINY_BYTES)
        return &cache->tiny;
    if (is_spare)
        return &cache->spare;
    if (*ghost_of(cache, entry) != fingerprint_of(entry))
        return &cache->trial;
    atomic_store_explicit(&entry->lives, worth_of(entry) - 1, memory_order_relaxed);
    return &cache->main;
}

static void admit(Cache *cache, Entry *entry, bool is_spare)
{
    supersede(cache, entry);
    tsan_release(entry);
    urcu_memb_read_lock();
    cds_lfht_add(cache->table, entry->hash, &entry->node);
    urcu_memb_read_unlock();
    cache->items++;
    queue_push(first_queue(cache, entry, is_spare), entry);
    evict_to_budget(cache);
}

ReserveResult cache_reserve(Cache *cache, Reservation *reservation, Waiter *waiter,
                            const CacheItem **found)
{
    ReserveResult result = RESERVE_GRANTED;
    pthread_mutex_lock(&cache->lock);
    Reservation *other = cache->reservations;
    while (other && memcmp(&other->key, &reservation->key, sizeof reservation->key) != 0)
        other = other->next;
    *found = other ? NULL : cache_peek(cache, &reservation->key);
    if (other) {
        assert(waiter);
        waiters_push(&other->waiters, waiter);
        result = RESERVE_PARKED;
    } else if (*found) {
        result = RESERVE_FOUND;
    } else {
        reservation->waiters = NULL;
        reservation->next = cache->reservations;
        cache->reservations = reservation;
    }
    pthread_mutex_unlock(&cache->lock);
    return result;
}

static void settle(Cache *cache, Reservation *reservation, Entry *entry)
{
    pthread_mutex_lock(&cache->lock);
    Reservation **link = &cache->reservations;
    while (*link != reservation)
        link = &(*link)->next;
    *link = reservation->next;
    if (entry)
        admit(cache, entry, reservation->is_spare);
    pthread_mutex_unlock(&cache->lock);
    waiters_wake(reservation->waiters);
}

/* Held by the table and by the caller. On failure it frees the value. */
static Entry *entry_create(Cache *cache, CacheKey key, CacheItem item)
{
    Entry *entry = item.value ? malloc(sizeof *entry) : NULL;
    if (!entry) {
        free(item.value);
        return NULL;
    }
    *entry = (Entry){
        .key = key,
        .references = 2,
        .item = item,
        .cache = cache,
        .bytes = malloc_usable_size(item.value) + sizeof *entry + (size_t)2 * MALLOC_OVERHEAD,
        .hash = hash_of(cache, &key),
    };
    return entry;
}

const CacheItem *cache_fulfil(Cache *cache, Reservation *reservation, CacheItem item)
{
    Entry *entry = entry_create(cache, reservation->key, item);
    settle(cache, reservation, entry);
    return entry ? &entry->item : NULL;
}

static const CacheItem *put(Cache *cache, CacheKey key, CacheItem item, bool is_spare)
{
    Entry *entry = entry_create(cache, key, item);
    if (!entry)
        return NULL;
    pthread_mutex_lock(&cache->lock);
    const CacheItem *found = cache_peek(cache, &key);
    if (!found)
        admit(cache, entry, is_spare);
    pthread_mutex_unlock(&cache->lock);
    if (!found)
        return &entry->item;
    free(item.value);
    free(entry);
    return found;
}

const CacheItem *cache_put(Cache *cache, CacheKey key, CacheItem item)
{
    return put(cache, key, item, false);
}

const CacheItem *cache_put_spare(Cache *cache, CacheKey key, CacheItem item)
{
    return put(cache, key, item, true);
}

CacheStats cache_stats(Cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    CacheStats stats = {cache->budget, bytes_in_use(cache), cache->items, cache->evictions};
    pthread_mutex_unlock(&cache->lock);
    return stats;
}

void cache_destroy(Cache *cache)
{
    if (!cache)
        return;
    while (cache->items > 0)
        remove_entry(cache, queue_pop(queue_to_shorten(cache)));
    urcu_memb_barrier();
    size_t unreclaimed = atomic_load(&cache->retired_bytes);
    assert(unreclaimed == 0);
    (void)unreclaimed;
    cds_lfht_destroy(cache->table, NULL);
    pthread_mutex_destroy(&cache->lock);
    free(cache->ghosts);
    free(cache);
}
