#include "engine/query/wide.h"
#include "support/test.h"

static bool same(Wide a, Wide b)
{
    return a.low == b.low && a.high == b.high;
}

/* Long multiplication, a bit at a time. */
static Wide scale_slowly(Wide a, int64_t factor)
{
    Wide product = factor < 0 ? wide_subtract(wide_of(0), a) : wide_of(0);
    for (int bit = 62; bit >= 0; bit--) {
        product = wide_add(product, product);
        if ((uint64_t)factor >> bit & 1)
            product = wide_add(product, a);
    }
    return product;
}

TEST(the_extremes_carry_and_keep_their_signs)
{
    assert_true(same(wide_add((Wide){UINT64_MAX, 0}, wide_of(1)), (Wide){0, 1}));
    assert_true(same(wide_subtract((Wide){0, 1}, wide_of(1)), (Wide){UINT64_MAX, 0}));
    assert_true(same(wide_scale(wide_of(INT64_MIN), INT64_MIN), (Wide){0, UINT64_C(1) << 62}));
    assert_true(
        same(wide_cross(INT64_MAX, INT64_MAX - 2, INT64_MAX - 1, INT64_MAX - 1), wide_of(-1)));
    assert_int_equal(wide_sign(wide_of(-1)), -1);
    assert_int_equal(wide_sign(wide_of(0)), 0);
    assert_int_equal(wide_sign((Wide){UINT64_MAX, 0}), 1);
    assert_int_equal(wide_sign((Wide){0, 1}), 1);
}

TEST(products_are_those_of_long_multiplication)
{
    Random random = random_seeded(1);
    for (int i = 0; i < 20000; i++) {
        Wide a = {random_next(&random), random_next(&random)};
        int64_t factor = (int64_t)random_next(&random) >> random_int(&random, 0, 63);
        assert_true(same(wide_scale(a, factor), scale_slowly(a, factor)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_extremes_carry_and_keep_their_signs),
        cmocka_unit_test(products_are_those_of_long_multiplication),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
