#include "support/test.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#ifdef _WIN32
#define mkdir(path, mode) mkdir(path)
#define mkdtemp(path) (mktemp(path) && mkdir(path, 0) == 0)
#endif

char *find_text(const void *bytes, size_t size, const char *text)
{
    for (size_t at = 0; at + strlen(text) <= size; at++) {
        if (memcmp((const char *)bytes + at, text, strlen(text)) == 0)
            return (char *)bytes + at;
    }
    return NULL;
}

Random random_seeded(uint64_t salt)
{
    const char *seed = getenv("TEST_SEED");
    return (Random){XXH3_64bits_withSeed(seed, seed ? strlen(seed) : 0, salt)};
}

uint64_t random_next(Random *random)
{
    random->state++;
    return XXH3_64bits(&random->state, sizeof random->state);
}

int random_int(Random *random, int min, int max)
{
    return min + (int)(random_next(random) % (uint64_t)(max - min + 1));
}

double random_between(Random *random, double min, double max)
{
    return min + (max - min) * (double)(random_next(random) >> 11) * 0x1p-53;
}

Vec3 random_in_cube(Random *random, double half_side)
{
    Vec3 point;
    for (int axis = 0; axis < 3; axis++)
        point.at[axis] = random_between(random, -half_side, half_side);
    return point;
}

static char folder[256];

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

Path scratch_path(const char *name)
{
    if (!folder[0]) {
        const char *temporary = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/terraind-test-XXXXXX", temporary ? temporary : "/tmp");
        REQUIRE(mkdtemp(folder));
        atexit(remove_folder);
    }
    Path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

Path scratch_folder(const char *name)
{
    const Path path = scratch_path(name);
    REQUIRE(mkdir(path.text, S_IRWXU) == 0);
    return path;
}

Path scratch_write(const char *name, const void *bytes, size_t size)
{
    Path path = scratch_path(name);
    FILE *file = fopen(path.text, "wb");
    REQUIRE(file);
    REQUIRE(fwrite(bytes, 1, size, file) == size);
    REQUIRE(fclose(file) == 0);
    return path;
}
