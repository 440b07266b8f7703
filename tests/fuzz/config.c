#include "config/config.h"

#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Config config;
    Error error = {0};
    Path path = scratch_write("fuzz.ini", data, size);
    if (!config_load(&config, &(Flags){.config = path.text}, &error))
        assert_contains(error.message, "fuzz.ini");
    config_free(&config);
    return 0;
}
