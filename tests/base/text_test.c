#include "base/text.h"
#include "support/test.h"

TEST(numbers_may_be_set_apart_by_spaces_or_commas)
{
    const char *const spellings[] = {"1 -2.5 3", "1,-2.5,3", "1, -2.5, 3", " 1\t-25e-1 ,+3 "};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        double numbers[3];
        Error error;
        assert_int_equal(text_numbers(spellings[i], numbers, 3, 3, &error), 3);
        assert_true(numbers[0] == 1 && numbers[1] == -2.5 && numbers[2] == 3);
    }
}

TEST(a_decimal_comma_is_never_guessed)
{
    double numbers[3];
    Error error;
    assert_int_equal(text_numbers("1,5", numbers, 1, 2, &error), 0);
    assert_contains(error.message, "decimal comma");
    assert_int_equal(text_numbers("1,5", numbers, 1, 1, &error), 0);
    assert_contains(error.message, "decimal comma");
    assert_int_equal(text_numbers("1,5 2", numbers, 3, 3, &error), 0);
    assert_contains(error.message, "decimal comma");
    assert_int_equal(text_numbers("1, 5", numbers, 1, 2, &error), 2);
    assert_int_equal(text_numbers("1,5", numbers, 2, 2, &error), 2);
}

TEST(other_text_is_not_numbers)
{
    const char *const bad[] = {"",        "1 2",    "1 2 3 4", "1 2 3m",
                               "1 2 nan", "1,,2,3", "1 2 3,",  "1 2 1e999"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        double numbers[3];
        Error error;
        EXPECT(text_numbers(bad[i], numbers, 3, 3, &error) == 0, "accepted '%s'", bad[i]);
    }
}

TEST(quoted_text_is_short_and_printable)
{
    assert_string_equal(text_quote("a\n\xff\0b", 5).text, "'a\\x0a\\xff\\x00b'");
    char bytes[1000];
    memset(bytes, 0x80, sizeof bytes);
    Quoted quoted = text_quote(bytes, sizeof bytes);
    assert_contains(quoted.text, "\\x80...'");
}

TEST(addresses_have_a_host_and_a_port)
{
    Address address;
    Error error;
    assert_true(text_address("[::1]:80", &address, &error));
    assert_string_equal(address.host, "::1");
    assert_string_equal(address.port, "80");
    const char *const bad[] = {"7373", "host", "host:", ":80", "host:65536", "host:-1", "host:8o"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        EXPECT(!text_address(bad[i], &address, &error), "accepted '%s'", bad[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_may_be_set_apart_by_spaces_or_commas),
        cmocka_unit_test(a_decimal_comma_is_never_guessed),
        cmocka_unit_test(other_text_is_not_numbers),
        cmocka_unit_test(quoted_text_is_short_and_printable),
        cmocka_unit_test(addresses_have_a_host_and_a_port),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
