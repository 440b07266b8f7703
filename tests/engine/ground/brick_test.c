#include "engine/ground/brick.h"
#include "support/test.h"

TEST(a_distance_keeps_its_sign_and_survives_a_round_trip)
{
    assert_true(distance_encode(-1e-9F) < 0 && distance_encode(0) == 0 &&
                distance_encode(-0.0F) == 0);
    assert_true(distance_encode(-1e9F) == -INT16_MAX && distance_encode(1e9F) == INT16_MAX);
    for (int steps = -INT16_MAX; steps <= INT16_MAX; steps++)
        assert_int_equal(distance_encode(distance_decode((int16_t)steps)), steps);
}

TEST(a_distance_of_format_1_decodes_to_the_same_float)
{
    for (int steps = -INT8_MAX; steps <= INT8_MAX; steps++)
        assert_true(distance_decode((int16_t)(steps * 64)) == (float)steps * (1 / 63.5F));
}

TEST(only_the_exact_bytes_of_the_right_version_decode)
{
    const BrickVersion version = {{0, {1, -2, 3}}, 7};
    FineBrick *brick = fine_copy(NULL);
    REQUIRE(brick);
    for (int i = 0; i < 100; i++)
        brick->distances[i * 7] = (int16_t)(i * 611 - 30000);
    brick->materials[9] = brick->materials[BRICK_POINTS - 1] = 200;
    BrickCodec codec = {0};
    Buffer bytes = {0};
    Error error;
    REQUIRE(brick_encode(&codec, version, brick, &bytes));
    Brick *decoded = brick_decode(&codec, (StoredBrick){version, {bytes.data, bytes.size}}, &error);
    assert_memory_equal(decoded, brick, sizeof *brick);

    for (size_t i = 0; i < bytes.size; i++) {
        assert_null(brick_decode(&codec, (StoredBrick){version, {bytes.data, i}}, &error));
        bytes.data[i] ^= 4;
        assert_null(brick_decode(&codec, (StoredBrick){version, {bytes.data, bytes.size}}, &error));
        bytes.data[i] ^= 4;
    }
    assert_null(
        brick_decode(&codec, (StoredBrick){{version.place, 8}, {bytes.data, bytes.size}}, &error));
    assert_contains(error.message, "damaged");
    free(decoded);
    free(brick);
    buffer_free(&bytes);
    codec_free(&codec);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_distance_keeps_its_sign_and_survives_a_round_trip),
        cmocka_unit_test(a_distance_of_format_1_decodes_to_the_same_float),
        cmocka_unit_test(only_the_exact_bytes_of_the_right_version_decode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
