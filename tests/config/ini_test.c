/* The syntax of INI files. */
#include "config/ini.h"

#include <stdio.h>

#include "support/test.h"

#define NO_BREAK "\xc2\xa0"

/* Compares the entries, written as `LINE[name]` and `LINE<key=value>`, or else the error. */
static void assert_bytes_read_as(const char *bytes, size_t size, const char *expected)
{
    Path path = scratch_write("test.ini", bytes, size);
    Ini ini;
    Error error;
    ini_read(&ini, path.text, &error);
    Buffer found = {0};
    for (size_t i = 0; i < BUFFER_COUNT(&ini.entries, IniEntry); i++) {
        IniEntry entry = BUFFER_ITEMS(&ini.entries, IniEntry)[i];
        if (entry.key)
            buffer_printf(&found, "%d<%s=%s>", entry.line, entry.key, entry.value);
        else
            buffer_printf(&found, "%d[%s]", entry.line, entry.value);
    }
    REQUIRE(buffer_append(&found, "", 1));
    assert_string_equal(ini_ok(&ini) ? (char *)found.data : error.message + strlen(path.text),
                        expected);
    buffer_free(&found);
    ini_free(&ini);
}

#define assert_read_as(literal, expected)                                                          \
    assert_bytes_read_as(literal, sizeof(literal) - 1, expected)

TEST(lines_end_in_any_way_and_spaces_are_trimmed)
{
    assert_read_as("", "");
    assert_read_as("[a]\rb=1\r\n\n\rc:2", "1[a]2<b=1>5<c=2>");
    assert_read_as(" [ A ] \n\f\n\tB C\v= \fD E\f", "1[a]3<b c=D E>");
    assert_read_as("[a]\n\f[b]\n  c = 1\n    d = 2", "1[a]2[b]3<c=1>4<d=2>");
    assert_read_as("[a] the first\nb = c=d:e\nf: g=h\n= i\nj =",
                   "1[a]2<b=c=d:e>3<f=g=h>4<=i>5<j=>");
    assert_read_as(NO_BREAK "[a]\nb" NO_BREAK "=" NO_BREAK "c" NO_BREAK "d" NO_BREAK,
                   "1[a]2<b=c" NO_BREAK "d>");
}

TEST(a_comment_needs_a_blank_beside_it_and_no_quotes_around_it)
{
    assert_read_as(";a\n #b\n\f;c\n[d];e\n[f#g] #h", "4[d]5[f#g]");
    assert_read_as("[a]\nb = 1 ;2\nc = 1; d\ne = 1;", "1[a]2<b=1>3<c=1>4<e=1>");
    assert_read_as("[a]\nb = c#d\ne = 30; 20", "1[a]2<b=c#d>3<e=30; 20>");
    assert_read_as("[a]\nb = 'c ; d'#e\nf = \"g ; h\ni = \"", "1[a]2<b=c ; d>3<f=\"g>4<i=\">");
}

TEST(a_byte_order_mark_gives_the_encoding)
{
    const char *globe = "1[\xf0\x9f\x8c\x8d]";
    assert_read_as("\xef\xbb\xbf[\xf0\x9f\x8c\x8d]", globe);
    assert_read_as("\xff\xfe[\0\x3c\xd8\x0d\xdf]\0", globe);
    assert_read_as("\xfe\xff\0[\xd8\x3c\xdf\x0d\0]", globe);
    assert_read_as("\xff\xfe\0\0[\0\0\0\x0d\xf3\x01\0]\0\0\0", globe);
    assert_read_as("\0\0\xfe\xff\0\0\0[\0\x01\xf3\x0d\0\0\0]", globe);
    assert_read_as("\xff\xfe", "");
    assert_read_as("\xef\xbb\xbf" NO_BREAK "[a]", "1[a]");
}

TEST(invalid_bytes_are_replaced_only_in_a_file_with_a_byte_order_mark)
{
    assert_read_as("[\xe9]", "1[\xe9]");
    assert_read_as("\xef\xbb\xbf[\xe9]", "1[\xef\xbf\xbd]");
    assert_read_as("\xff\xfe[\0\x3c\xd8]\0;\0x", "1[\xef\xbf\xbd]");
}

TEST(bad_syntax_is_refused_at_its_line)
{
    assert_read_as("\n[a ;b]", ":2: expected [section] or key = value");
    assert_read_as("[a]\nb ; c = d", ":2: expected [section] or key = value");
    assert_read_as("[a]\n\xef\xbb\xbf[b]", ":2: expected [section] or key = value");
    assert_read_as("\nKey = 1", ":2: 'Key' comes before any [section]");
    assert_read_as("[\0a\0]\0", ":1: this is not plain text; save the file as UTF-8");
}

TEST(names_and_lines_have_limits)
{
    static char text[64 * 1024 + 1];
    char expected[64];
    snprintf(expected, sizeof expected, "1[%048d]", 0);
    assert_bytes_read_as(text, (size_t)snprintf(text, sizeof text, "[%048d]", 0), expected);
    assert_bytes_read_as(text, (size_t)snprintf(text, sizeof text, "[%049d]", 0),
                         ":1: a section's name has 48 bytes at most");
    memset(text, ';', sizeof text);
    assert_bytes_read_as(text, sizeof text - 1, "");
    assert_bytes_read_as(text, sizeof text, ":1: past the limit of 65536 bytes a line");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_end_in_any_way_and_spaces_are_trimmed),
        cmocka_unit_test(a_comment_needs_a_blank_beside_it_and_no_quotes_around_it),
        cmocka_unit_test(a_byte_order_mark_gives_the_encoding),
        cmocka_unit_test(invalid_bytes_are_replaced_only_in_a_file_with_a_byte_order_mark),
        cmocka_unit_test(bad_syntax_is_refused_at_its_line),
        cmocka_unit_test(names_and_lines_have_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
