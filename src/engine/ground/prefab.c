#include "engine/ground/prefab.h"

#include <inttypes.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

#include "engine/ground/neighbours.h"

static const char signature[8] = "TERRPFB1";

/* It lies at the start of the zlib stream, as it does in memory. */
typedef struct Header {
    uint32_t size[3];
    uint32_t material_count;
    double cell_size;
} Header;

_Static_assert(sizeof(Header) == 24, "the header has no padding");

#define REFUSE(error, ...) FAIL(error, ERROR_BAD_REQUEST, __VA_ARGS__)

static size_t sample_count(const Prefab *prefab)
{
    return (size_t)prefab->size[0] * (size_t)prefab->size[1] * (size_t)prefab->size[2];
}

static bool set_size(Prefab *prefab, const int64_t size[3], Error *error)
{
    *prefab = (Prefab){0};
    for (int axis = 0; axis < 3; axis++) {
        if (size[axis] < 1)
            return REFUSE(error, "a prefab must be at least one cell along each axis");
        if (size[axis] > MAX_PREFAB_SIDE) {
            return FAIL(error, ERROR_TOO_LARGE, "a prefab may span %d cells, not %" PRId64,
                        MAX_PREFAB_SIDE, size[axis]);
        }
        prefab->size[axis] = (int32_t)size[axis];
    }
    return sample_count(prefab) <= MAX_PREFAB_SAMPLES ||
           FAIL(error, ERROR_TOO_LARGE, "a prefab may have %d samples, not %zu", MAX_PREFAB_SAMPLES,
                sample_count(prefab));
}

static bool allocate(Prefab *prefab, Error *error)
{
    prefab->distances = malloc(sample_count(prefab) * sizeof *prefab->distances);
    prefab->materials = calloc(sample_count(prefab), 1);
    return (prefab->distances && prefab->materials) || error_no_memory(error);
}

bool prefab_create(Prefab *prefab, const int64_t size[3], Error *error)
{
    return set_size(prefab, size, error) && allocate(prefab, error);
}

void prefab_free(Prefab *prefab)
{
    free(prefab->distances);
    free(prefab->materials);
    *prefab = (Prefab){0};
}

static bool shapes_a_surface(const Prefab *prefab, const int16_t *distance)
{
    const int32_t row = prefab->size[0];
    const int32_t layer = row * prefab->size[2];
    for (int i = 0; i < NEAR_NEIGHBOURS; i++) {
        const int8_t *offset = near_offsets[i];
        if ((distance[offset[0] + offset[1] * layer + offset[2] * row] < 0) != (*distance < 0))
            return true;
    }
    return false;
}

/* Far samples compress to almost nothing, and pasting them need not write a brick. Near the border
 * nothing is known of the surface, since it depends on where the prefab is put. */
static void mark_far_samples(Prefab *prefab)
{
    const int32_t *size = prefab->size;
    const Extent all = {{0}, {size[0] - 1, size[1] - 1, size[2] - 1}};
    const Extent inner = extent_grow(all, -2, -2);
    EXTENT_EACH (at, all) {
        int16_t *distance = &prefab->distances[prefab_index(prefab, at)];
        if (extent_holds(inner, at) && !shapes_a_surface(prefab, distance))
            *distance = (int16_t)(*distance < 0 ? -PREFAB_FAR : PREFAB_FAR);
        else if (extent_holds(inner, at))
            *distance = (int16_t)CLAMP(*distance, 1 - PREFAB_FAR, PREFAB_FAR - 1);
        else
            *distance = (int16_t)MAX(*distance, -PREFAB_FAR);
    }
}

static void write_plain(const Prefab *prefab, const Materials *materials, double cell_size,
                        Buffer *plain)
{
    const size_t count = sample_count(prefab);
    bool is_used[MATERIAL_COUNT] = {false};
    for (size_t i = 0; i < count; i++)
        is_used[prefab->materials[i]] |= prefab->distances[i] < 0;
    Header header = {{prefab->size[0], prefab->size[1], prefab->size[2]}, 0, cell_size};
    uint8_t places[MATERIAL_COUNT] = {0};
    for (int id = 0; id < MATERIAL_COUNT; id++)
        places[id] = (uint8_t)(is_used[id] ? header.material_count++ : 0);

    BUFFER_PUSH(plain, header);
    for (int id = 0; id < MATERIAL_COUNT; id++) {
        const char *name = materials->by_id[id].name;
        if (is_used[id])
            buffer_append(plain, name, strlen(name) + 1);
    }
    buffer_append(plain, prefab->distances, count * sizeof *prefab->distances);
    for (size_t i = 0; i < count; i++)
        buffer_append(plain,
                      &(uint8_t){prefab->distances[i] < 0 ? places[prefab->materials[i]] : 0}, 1);
}

bool prefab_encode(Prefab *prefab, const Materials *materials, double cell_size, Buffer *out,
                   Error *error)
{
    Buffer plain = {0};
    mark_far_samples(prefab);
    write_plain(prefab, materials, cell_size, &plain);
    uLongf size = compressBound(plain.size);
    const bool ok =
        !plain.failed && buffer_append(out, signature, sizeof signature) &&
        buffer_reserve(out, size) &&
        compress2(out->data + out->size, &size, plain.data, plain.size, Z_BEST_SPEED) == Z_OK;
    out->size += ok ? size : 0;
    buffer_free(&plain);
    return ok || error_no_memory(error);
}

typedef struct Unpacker {
    z_stream stream;
    Error *error;
    uint32_t material_count;
    uint8_t ids[MATERIAL_COUNT]; /* the world's, by their places in the prefab's list */
} Unpacker;

static bool refuse_stream(const Unpacker *unpacker, int status)
{
    if (status == Z_MEM_ERROR)
        return error_no_memory(unpacker->error);
    const char *cause = unpacker->stream.msg;
    return REFUSE(unpacker->error, "the prefab in data is damaged: %s",
                  cause ? cause : "its length does not match its size");
}

static bool unpack(Unpacker *unpacker, void *bytes, size_t size)
{
    unpacker->stream.next_out = bytes;
    unpacker->stream.avail_out = (uInt)size;
    const int status = inflate(&unpacker->stream, Z_NO_FLUSH);
    return ((status == Z_OK || status == Z_STREAM_END) && unpacker->stream.avail_out == 0) ||
           refuse_stream(unpacker, status);
}

static bool read_material(Unpacker *unpacker, const Materials *materials, uint8_t *id)
{
    char name[MATERIAL_NAME_MAX + 1];
    for (size_t size = 0; size < sizeof name; size++) {
        if (!unpack(unpacker, &name[size], 1))
            return false;
        if (name[size] == '\0')
            return materials_find(materials, name, size, id, unpacker->error);
    }
    return REFUSE(unpacker->error, "the prefab in data has a material's name of over %d bytes",
                  MATERIAL_NAME_MAX);
}

/* The caller ends the stream, whether or not this fails. */
static bool read_head(Unpacker *unpacker, Bytes data, const Materials *materials, double cell_size,
                      Prefab *prefab)
{
    Error *error = unpacker->error;
    *prefab = (Prefab){0};
    if (data.size < sizeof signature || memcmp(data.data, signature, sizeof signature) != 0)
        return REFUSE(error, "data must be a prefab from copy, which starts with %.8s", signature);
    unpacker->stream.next_in = (const uint8_t *)data.data + sizeof signature;
    unpacker->stream.avail_in = (uInt)(data.size - sizeof signature);
    Header header;
    if (inflateInit(&unpacker->stream) != Z_OK)
        return error_no_memory(error);
    if (!unpack(unpacker, &header, sizeof header))
        return false;
    /* Damage would show only at the stream's end, so a size past the limits may well be that. */
    if (!set_size(prefab, (int64_t[]){header.size[0], header.size[1], header.size[2]}, error)) {
        error->code = ERROR_BAD_REQUEST;
        return false;
    }
    if (!(fabs(header.cell_size - cell_size) <= 1e-6 * cell_size)) {
        return REFUSE(error, "the prefab in data has cells of %g m, and this world's are %g m",
                      header.cell_size, cell_size);
    }
    if (header.material_count > MATERIAL_COUNT)
        return REFUSE(error, "the prefab in data has over %d materials", MATERIAL_COUNT);
    unpacker->material_count = header.material_count;
    for (size_t i = 0; i < header.material_count; i++) {
        if (!read_material(unpacker, materials, &unpacker->ids[i]))
            return false;
    }
    return true;
}

static bool read_samples(Unpacker *unpacker, Prefab *prefab)
{
    const size_t count = sample_count(prefab);
    if (!unpack(unpacker, prefab->distances, count * sizeof *prefab->distances) ||
        !unpack(unpacker, prefab->materials, count))
        return false;
    const int status = inflate(&unpacker->stream, Z_FINISH);
    if (status != Z_STREAM_END || unpacker->stream.avail_in > 0)
        return refuse_stream(unpacker, status);
    for (size_t i = 0; i < count; i++) {
        const uint8_t place = prefab->materials[i];
        if (prefab->distances[i] < 0 && place >= unpacker->material_count)
            return REFUSE(unpacker->error, "the prefab in data does not list its material %d",
                          place);
        prefab->materials[i] = unpacker->ids[place];
    }
    mark_far_samples(prefab);
    return true;
}

bool prefab_inspect(Bytes data, const Materials *materials, double cell_size, int32_t size[3],
                    Error *error)
{
    Unpacker unpacker = {.error = error};
    Prefab prefab;
    const bool ok = read_head(&unpacker, data, materials, cell_size, &prefab);
    inflateEnd(&unpacker.stream);
    memcpy(size, prefab.size, sizeof prefab.size);
    return ok;
}

bool prefab_decode(Prefab *prefab, Bytes data, const Materials *materials, double cell_size,
                   Error *error)
{
    Unpacker unpacker = {.error = error};
    const bool ok = read_head(&unpacker, data, materials, cell_size, prefab) &&
                    allocate(prefab, error) && read_samples(&unpacker, prefab);
    inflateEnd(&unpacker.stream);
    return ok;
}
