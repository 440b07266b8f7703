#include "config/config.h"

#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char text[] = "[world]\nsource = recipe\n[recipe]\nfile = fuzz.lua\n";
    Config config;
    Error error = {0};
    scratch_write("fuzz.lua", data, size);
    Path path = scratch_write("fuzz.ini", text, strlen(text));
    if (!config_load(&config, &(Flags){.config = path.text}, &error))
        assert_contains(error.message, scratch_path("").text);
    config_free(&config);
    return 0;
}
