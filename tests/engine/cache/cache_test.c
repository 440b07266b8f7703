#include <pthread.h>
#include <stdatomic.h>

#include "engine/cache/cache.h"
#include "support/test.h"

#define BUDGET (1 * MIB)
#define VALUE_BYTES (10 * KIB)

static CacheKey key_of(uint64_t number)
{
    return (CacheKey){.variant = (uint32_t)number};
}

static const CacheItem *fulfil(Cache *cache, Reservation *reservation)
{
    uint64_t *value = malloc(VALUE_BYTES);
    REQUIRE(value);
    *value = reservation->key.variant;
    return cache_fulfil(cache, reservation, (CacheItem){value, 0});
}

static void ignore_wake(Waiter *waiter)
{
    free(waiter);
}

/* Returns whether the lookup was a hit. */
static bool use(Cache *cache, uint64_t number)
{
    Reservation reservation = {.key = key_of(number)};
    const CacheItem *item = cache_find(cache, &reservation.key);
    bool hit = item != NULL;
    if (!hit) {
        Waiter *waiter = malloc(sizeof *waiter);
        REQUIRE(waiter);
        waiter->wake = ignore_wake;
        ReserveResult result = cache_reserve(cache, &reservation, waiter, &item);
        if (result == RESERVE_PARKED)
            return false;
        free(waiter);
        item = result == RESERVE_GRANTED ? fulfil(cache, &reservation) : item;
    }
    REQUIRE(*(const uint64_t *)item->value == number);
    cache_release(item);
    return hit;
}

static Cache *begin(void)
{
    cache_thread_begin();
    return cache_create(BUDGET);
}

static void end(Cache *cache)
{
    cache_destroy(cache);
    cache_thread_end();
}

TEST(a_scan_keeps_to_the_budget_and_does_not_flush_what_is_reused)
{
    Cache *cache = begin();
    for (uint64_t i = 0; i < 100; i++)
        use(cache, i % 50);
    for (uint64_t i = 1000; i < 2000; i++) {
        assert_false(use(cache, i));
        assert_true(cache_stats(cache).bytes <= BUDGET + VALUE_BYTES / 10);
    }
    for (uint64_t i = 0; i < 50; i++)
        assert_true(use(cache, i));
    assert_true(cache_stats(cache).evictions > 900);
    end(cache);
}

TEST(a_new_working_set_displaces_an_old_one)
{
    Cache *cache = begin();
    for (uint64_t i = 0; i < 360; i++)
        use(cache, i % 90);
    int hits = 0;
    for (uint64_t i = 0; i < 1200; i++)
        hits += use(cache, 1000 + i % 60) && i >= 1140;
    assert_true(hits > 50);
    end(cache);
}

TEST(a_held_item_outlives_its_eviction)
{
    Cache *cache = begin();
    CacheKey key = key_of(7);
    use(cache, 7);
    const CacheItem *held = cache_peek(cache, &key);
    for (uint64_t i = 100; i < 300; i++)
        use(cache, i);
    assert_null(cache_peek(cache, &key));
    assert_int_equal(*(const uint64_t *)held->value, 7);
    cache_release(held);
    end(cache);
}

static void put_version(Cache *cache, uint64_t version, bool is_spare)
{
    Reservation reservation = {
        .key = {.version = version, .variant = is_spare ? 2000 + version : 2000},
        .is_spare = is_spare};
    const CacheItem *item;
    assert_int_equal(cache_reserve(cache, &reservation, NULL, &item), RESERVE_GRANTED);
    cache_release(fulfil(cache, &reservation));
}

TEST(spare_values_and_old_versions_displace_nothing)
{
    Cache *cache = begin();
    for (uint64_t i = 0; i < 80; i++)
        use(cache, i);
    for (uint64_t version = 1; version <= 500; version++)
        put_version(cache, version, false);
    assert_in_range(cache_stats(cache).items, 82, 90);
    for (uint64_t version = 1; version <= 500; version++)
        put_version(cache, version, true);
    for (uint64_t i = 0; i < 80; i++)
        assert_true(use(cache, i));
    end(cache);
}

static int wakes;

static void count_wake(Waiter *waiter)
{
    (void)waiter;
    wakes++;
}

TEST(one_reservation_is_granted_and_the_rest_wait_for_it)
{
    Cache *cache = begin();
    Reservation first = {.key = key_of(1)};
    Reservation second = first;
    Waiter waiter = {.wake = count_wake};
    const CacheItem *item;
    assert_int_equal(cache_reserve(cache, &first, NULL, &item), RESERVE_GRANTED);
    assert_int_equal(cache_reserve(cache, &second, &waiter, &item), RESERVE_PARKED);
    assert_null(cache_fulfil(cache, &first, (CacheItem){0}));
    assert_int_equal(wakes, 1);

    assert_int_equal(cache_reserve(cache, &second, NULL, &item), RESERVE_GRANTED);
    assert_int_equal(cache_reserve(cache, &first, &waiter, &item), RESERVE_PARKED);
    cache_release(fulfil(cache, &second));
    assert_int_equal(wakes, 2);
    assert_int_equal(cache_reserve(cache, &first, NULL, &item), RESERVE_FOUND);
    cache_release(item);
    end(cache);
}

static atomic_int racing_hits;

static void *race(void *cache)
{
    static atomic_uint salt;
    Random random = random_seeded(salt++);
    cache_thread_begin();
    for (int i = 0; i < 30000; i++)
        racing_hits += use(cache, random_next(&random) % 200);
    cache_thread_end();
    return NULL;
}

TEST(threads_may_race_hits_and_evictions)
{
    Cache *cache = begin();
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        REQUIRE(pthread_create(&threads[i], NULL, race, cache) == 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_true(racing_hits > 0 && cache_stats(cache).evictions > 0);
    end(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scan_keeps_to_the_budget_and_does_not_flush_what_is_reused),
        cmocka_unit_test(a_new_working_set_displaces_an_old_one),
        cmocka_unit_test(a_held_item_outlives_its_eviction),
        cmocka_unit_test(spare_values_and_old_versions_displace_nothing),
        cmocka_unit_test(one_reservation_is_granted_and_the_rest_wait_for_it),
        cmocka_unit_test(threads_may_race_hits_and_evictions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
