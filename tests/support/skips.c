/* cmocka counts a skipped case as a success. The linker puts these around its functions, so that a
 * program which skipped one exits with the status that Meson reports as a skip. */
#include "support/test.h"

enum {
    EXIT_SKIPPED = 77
};

typedef void Skip(const char *file, int line);
typedef int RunGroup(const char *name, const struct CMUnitTest *tests, size_t count,
                     CMFixtureFunction setup, CMFixtureFunction teardown);

Skip real_skip __asm__("__real__skip");
Skip noting_skip __asm__("__wrap__skip");
RunGroup real_run_group __asm__("__real__cmocka_run_group_tests");
RunGroup noting_run_group __asm__("__wrap__cmocka_run_group_tests");

static bool has_skipped;

void noting_skip(const char *file, int line)
{
    has_skipped = true;
    real_skip(file, line);
}

int noting_run_group(const char *name, const struct CMUnitTest *tests, size_t count,
                     CMFixtureFunction setup, CMFixtureFunction teardown)
{
    if (real_run_group(name, tests, count, setup, teardown) != 0)
        return EXIT_FAILURE;
    return has_skipped ? EXIT_SKIPPED : EXIT_SUCCESS;
}
