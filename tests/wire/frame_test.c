#include "support/test.h"
#include "wire/frame.h"
#include "wire/rpc.h"

static const FrameLimits roomy = {1 << 24, 1 << 20};

static void pack_random(Buffer *out, Random *random, int depth)
{
    static const uint8_t filler[70000];
    static const size_t sizes[] = {0, 1, 2, 4, 15, 16, 31, 32, 255, 256, 65536};
    static const char *const extensions[] = {"\xd4\x01z", "\xd6\x01zzzz", "\xc7\x02\x01zz",
                                             "\xca\x3f\x80\x01\x01"};
    size_t size = sizes[random_next(random) % COUNT_OF(sizes)];
    size_t count = size % 19;
    switch (random_int(random, 0, depth < 3 ? 7 : 5)) {
    case 0:
        pack_int(out, (int64_t)random_next(random) >> random_int(random, 0, 63));
        break;
    case 1:
        pack_double(out, 1.5);
        break;
    case 2:
        pack_text(out, (const char *)filler, size);
        break;
    case 3:
        pack_bytes(out, filler, size);
        break;
    case 4:
        pack_nil(out);
        break;
    case 5:
        buffer_append(out, extensions[size % 4], strlen(extensions[size % 4]));
        break;
    case 6:
        for (pack_array(out, count); count > 0; count--)
            pack_random(out, random, depth + 1);
        break;
    default:
        pack_map(out, count);
        for (count *= 2; count > 0; count--)
            pack_random(out, random, depth + 1);
    }
}

TEST(a_message_ends_where_msgpack_says_however_it_arrives)
{
    Random random = random_seeded(1);
    FrameScanner scanner = {0};
    for (int round = 0; round < 100; round++) {
        Buffer message = {0};
        rpc_begin_request(&message, 7, "chunk");
        pack_random(&message, &random, 0);
        size_t size = message.size;
        pack_nil(&message);

        size_t length = 0;
        for (size_t arrived = 0; arrived < size; arrived++)
            REQUIRE(frame_scan(&scanner, message.data, arrived, roomy, &length) == FRAME_PARTIAL);
        assert_int_equal(frame_scan(&scanner, message.data, message.size, roomy, &length),
                         FRAME_WHOLE);
        assert_int_equal(length, size);

        Message read;
        msgpack_zone zone;
        REQUIRE(msgpack_zone_init(&zone, 1024) && rpc_read(message.data, length, &zone, &read));
        assert_true(read.id == 7 && text_is(read.method, "chunk"));
        msgpack_zone_destroy(&zone);
        buffer_free(&message);
    }
}

#define SCAN(bytes, limits)                                                                        \
    frame_scan(&(FrameScanner){0}, (const uint8_t *)(bytes), sizeof(bytes) - 1, limits,            \
               &(size_t){0})

TEST(a_header_alone_is_enough_to_refuse)
{
    assert_int_equal(SCAN("\x93\xdd\xff\xff\xff\xff", roomy), FRAME_TOO_LARGE);
    assert_int_equal(SCAN("\x93\xdf\x80\x00\x00\x00", roomy), FRAME_TOO_LARGE);
    assert_int_equal(SCAN("\x93\xc6\x7f\xff\xff\xff", roomy), FRAME_TOO_LARGE);
    assert_int_equal(SCAN("G", roomy), FRAME_FOREIGN);
    assert_int_equal(SCAN("\xdb", roomy), FRAME_FOREIGN);
    assert_int_equal(SCAN("\x95", roomy), FRAME_FOREIGN);
    assert_int_equal(SCAN("\x93\xc1", roomy), FRAME_FOREIGN);
}

TEST(each_limit_is_exact)
{
    assert_int_equal(SCAN("\x93\x02\xa1z\x91\x01", ((FrameLimits){6, 4})), FRAME_WHOLE);
    assert_int_equal(SCAN("\x93\x02\xa1z\x91\x01", ((FrameLimits){5, 4})), FRAME_TOO_LARGE);
    assert_int_equal(SCAN("\x93\x02\xa1z\x91\x01", ((FrameLimits){6, 3})), FRAME_TOO_LARGE);

    uint8_t nested[FRAME_MAX_DEPTH + 1];
    memset(nested, 0x93, sizeof nested);
    FrameScanner scanner = {0};
    size_t length;
    assert_int_equal(frame_scan(&scanner, nested, FRAME_MAX_DEPTH, roomy, &length), FRAME_PARTIAL);
    assert_int_equal(frame_scan(&scanner, nested, sizeof nested, roomy, &length), FRAME_TOO_LARGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_ends_where_msgpack_says_however_it_arrives),
        cmocka_unit_test(a_header_alone_is_enough_to_refuse),
        cmocka_unit_test(each_limit_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
