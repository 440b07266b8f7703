/* Runs a target on each file of a folder, whole and cut short, without libFuzzer. */
#include <glob.h>
#include <stdio.h>

#include "base/text.h"
#include "fuzz/fuzz.h"

int main(int argc, char **argv)
{
    static uint8_t bytes[1 << 16];
    char *pattern = argc == 2 ? text_format("%s/*", argv[1]) : NULL;
    glob_t found;
    REQUIRE(pattern && glob(pattern, 0, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        FILE *file = fopen(found.gl_pathv[i], "rb");
        REQUIRE(file);
        size_t size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        for (size_t eighths = 1; eighths <= 8; eighths++)
            LLVMFuzzerTestOneInput(bytes, size * eighths / 8);
    }
    printf("replayed %zu files\n", found.gl_pathc);
    globfree(&found);
    free(pattern);
    return EXIT_SUCCESS;
}
