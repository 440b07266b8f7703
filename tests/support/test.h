/* cmocka, a seeded generator and scratch files. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
/* cmocka needs the headers above to come first. */
#include <cmocka.h>

#include "base/error.h"
#include "base/util.h"
#include "core/vec3.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Unlike cmocka's own checks, this is known not to return when it fails. */
#define EXPECT(condition, ...)                                                                     \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg(__VA_ARGS__);                                                                 \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define REQUIRE(condition) EXPECT(condition, "%s", #condition)

#define assert_near(actual, expected, tolerance)                                                   \
    EXPECT(fabs((double)(actual) - (double)(expected)) <= (tolerance), "%s is %.12g, not %.12g",   \
           #actual, (double)(actual), (double)(expected))

#define assert_contains(text, part) EXPECT(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)

/* Parts of configs. */
#define EMPTY_WORLD "[world]\nsource = empty\n"
#define PLANE_WORLD(height) "[world]\nsource = plane\n[plane]\nheight = " #height "\n"
#define SPHERE(center, radius)                                                                     \
    "[shape.ball]\nkind = sphere\ncenter = " center "\nradius = " #radius "\n"

/* Returns the first place of `text` in the bytes, or NULL. */
char *find_text(const void *bytes, size_t size, const char *text);

typedef struct Random {
    uint64_t state;
} Random;

/* Set TEST_SEED to run the property tests on other cases. */
Random random_seeded(uint64_t salt);
uint64_t random_next(Random *random);

/* The result may equal either `min` or `max`. */
int random_int(Random *random, int min, int max);
double random_between(Random *random, double min, double max);
Vec3 random_in_cube(Random *random, double half_side);

typedef struct Path {
    char text[512];
} Path;

/* Returns a path in a folder that is removed when the program ends. */
Path scratch_path(const char *name);
Path scratch_folder(const char *name);
Path scratch_write(const char *name, const void *bytes, size_t size);
