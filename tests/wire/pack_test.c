#include "wire/pack.h"

#include "support/test.h"

static void a_map_writer_gives_the_bytes_of_a_counted_map(void **state)
{
    (void)state;
    /* The header grows from one byte to three at 16 pairs. */
    static const size_t counts[] = {0, 1, 15, 16, 255, 256, UINT16_MAX};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        Buffer expected = {0};
        Buffer written = {0};
        pack_string(&expected, "before");
        pack_string(&written, "before");
        pack_map(&expected, counts[i]);
        MapWriter map = map_begin(&written);
        for (size_t pair = 0; pair < counts[i]; pair++) {
            pack_string(&expected, "key");
            pack_uint(&expected, pair);
            map_key(&map, "key");
            pack_uint(&written, pair);
        }
        map_end(&map);
        assert_int_equal(written.size, expected.size);
        assert_memory_equal(written.data, expected.data, expected.size);
        buffer_free(&expected);
        buffer_free(&written);
    }
}

static void a_map_writer_leaves_a_failed_buffer_alone(void **state)
{
    (void)state;
    Buffer out = {.failed = true};
    MapWriter map = map_begin(&out);
    map_key(&map, "key");
    pack_nil(&out);
    map_end(&map);
    assert_int_equal(out.size, 0);
}

static void a_string_has_the_same_bytes_whatever_room_the_buffer_has(void **state)
{
    (void)state;
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789";
    Buffer expected = {0};
    Buffer written = {0};
    for (size_t i = 0; i < 1000; i++) {
        const char *string = letters + i % sizeof letters;
        pack_text(&expected, string, strlen(string));
        pack_string(&written, string);
        assert_true(written.size <= written.capacity);
    }
    assert_int_equal(written.size, expected.size);
    assert_memory_equal(written.data, expected.data, expected.size);
    buffer_free(&expected);
    buffer_free(&written);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_writer_gives_the_bytes_of_a_counted_map),
        cmocka_unit_test(a_map_writer_leaves_a_failed_buffer_alone),
        cmocka_unit_test(a_string_has_the_same_bytes_whatever_room_the_buffer_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
