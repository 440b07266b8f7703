/* The first byte picks whether the rest is a prefab, or what its zlib stream holds. The stream is
 * then made here, or nothing would get past its checksum. */
#include "engine/ground/prefab.h"

#include <zlib.h>

#include "fuzz/fuzz.h"

static size_t sample_count(const Prefab *prefab)
{
    return (size_t)prefab->size[0] * (size_t)prefab->size[1] * (size_t)prefab->size[2];
}

/* Whatever is accepted must come through another round unchanged. */
static void check_round_trip(Prefab *prefab, const Materials *materials)
{
    Error error = {0};
    Buffer data = {0};
    Prefab again;
    REQUIRE(prefab_encode(prefab, materials, 1, &data, &error));
    REQUIRE(prefab_decode(&again, bytes_of(&data), materials, 1, &error));
    REQUIRE(memcmp(again.size, prefab->size, sizeof again.size) == 0);
    for (size_t i = 0; i < sample_count(prefab); i++) {
        REQUIRE(again.distances[i] == prefab->distances[i] && again.distances[i] != UNEDITED);
        REQUIRE(again.distances[i] >= 0 || (again.materials[i] == prefab->materials[i] &&
                                            material_exists(materials, again.materials[i])));
    }
    prefab_free(&again);
    buffer_free(&data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t packed[1 << 17] = "TERRPFB1";
    if (size < 1 || size > sizeof packed / 2)
        return 0;
    Bytes bytes = {data + 1, size - 1};
    if (data[0] & 1) {
        uLongf room = sizeof packed - 8;
        REQUIRE(compress2(packed + 8, &room, data + 1, size - 1, Z_BEST_SPEED) == Z_OK);
        bytes = (Bytes){packed, 8 + room};
    }
    Materials materials;
    materials_init(&materials);
    Error error = {0};
    Prefab prefab;
    if (prefab_decode(&prefab, bytes, &materials, 1, &error)) {
        int32_t inspected[3];
        REQUIRE(prefab_inspect(bytes, &materials, 1, inspected, &error));
        REQUIRE(memcmp(inspected, prefab.size, sizeof inspected) == 0);
        check_round_trip(&prefab, &materials);
    } else {
        REQUIRE(error.code == ERROR_BAD_REQUEST);
    }
    prefab_free(&prefab);
    return 0;
}
