/* Contours and patches survive the lattice format, whatever they hold, and damage is refused. */
#include "support/contours.h"
#include "support/world.h"

typedef enum Terrain {
    HILLS,
    BALLS,
    BOXES,
    STATIC,
    TERRAINS
} Terrain;

typedef struct Encoded {
    uint8_t *data;
    size_t size;
} Encoded;

static LatticeCoder *coder;
static OwnedContour *before, *after, *decoded;

static void flip_box(Random *random, SignRows *signs, bool is_round)
{
    const Vec3 center = vec3_add(random_in_cube(random, 20), vec3_splat(16));
    const double radius = random_between(random, 0.5, 14);
    EXTENT_EACH (at, ((Extent){{0, 0, 0}, {CHUNK_CELLS, CHUNK_CELLS, CHUNK_CELLS}})) {
        const Vec3 to = vec3_sub(vec3(at[0], at[1], at[2]), center);
        const double distance =
            is_round ? vec3_length(to) : fmax(fmax(fabs(to.x), fabs(to.y)), fabs(to.z));
        signs->at[at[1]][at[2]] ^= (uint64_t)(distance < radius) << at[0];
    }
}

static void make_signs(Random *random, Terrain terrain, SignRows *signs)
{
    const Vec3 wave = random_in_cube(random, 0.5);
    const double density = pow(random_between(random, 0, 1), 3);
    const bool is_inverted = random_int(random, 0, 1);
    memset(signs, 0, sizeof *signs);
    EXTENT_EACH (at, ((Extent){{0, 0, 0}, {CHUNK_CELLS, CHUNK_CELLS, CHUNK_CELLS}})) {
        bool solid = terrain == HILLS &&
                     at[1] < 16 + 60 * wave.y * sin(wave.x * at[0]) * cos(wave.z * at[2]);
        solid |= terrain == STATIC && random_between(random, 0, 1) < density;
        signs->at[at[1]][at[2]] |= (uint64_t)(solid != is_inverted) << at[0];
    }
    for (int i = random_int(random, 0, 5); i > 0 && (terrain == BALLS || terrain == BOXES); i--)
        flip_box(random, signs, terrain == BALLS);
}

/* Returns any value, or one of those at which the format has a special case. */
static int8_t random_normal_byte(Random *random)
{
    static const int8_t special[] = {-128, -127, -126, -1, 0, 1, 126, 127};
    if (random_int(random, 0, 1))
        return special[random_int(random, 0, COUNT_OF(special) - 1)];
    return (int8_t)random_int(random, INT8_MIN, INT8_MAX);
}

static void scramble_crossing(Random *random, Crossings *crossings, size_t i)
{
    const int step = random_int(random, -100, 600);
    crossings->steps[i] = (uint16_t)CLAMP(step, 1, EDGE_STEPS - 1);
    crossings->normals[2 * i] = random_normal_byte(random);
    crossings->normals[2 * i + 1] = random_normal_byte(random);
    crossings->materials[i] = (uint8_t)random_int(random, 0, i % 8 ? 2 : UINT8_MAX);
}

static void scramble_crossings(Random *random, Contour contour)
{
    contour_list_edges(contour);
    for (size_t i = 0; i < contour.crossings->count; i++)
        scramble_crossing(random, contour.crossings, i);
}

static void make_contour(Random *random, Terrain terrain, Contour contour)
{
    make_signs(random, terrain, contour.signs);
    scramble_crossings(random, contour);
}

/* The copy has no spare bytes, so a sanitizer sees any read past its end. */
static Encoded copy_of(const uint8_t *data, size_t size)
{
    Encoded copy = {malloc(MAX(size, 1)), size};
    REQUIRE(copy.data && size <= LATTICE_MAX_BYTES);
    memcpy(copy.data, data, size);
    return copy;
}

static Encoded encode(bool is_patch)
{
    size_t size;
    const uint8_t *data = is_patch
                              ? lattice_encode_patch(coder, before->contour, after->contour, &size)
                              : lattice_encode(coder, after->contour, &size);
    return copy_of(data, size);
}

static bool decode(bool is_patch, Encoded encoded)
{
    return is_patch ? lattice_decode_patch(coder, encoded.data, encoded.size, before->contour,
                                           decoded->contour)
                    : lattice_decode(coder, encoded.data, encoded.size, decoded->contour);
}

/* Encodes `after`, and returns the size. */
static size_t round_trip(bool is_patch)
{
    const Encoded encoded = encode(is_patch);
    REQUIRE(decode(is_patch, encoded));
    REQUIRE(contours_equal(decoded->contour, after->contour));
    const Encoded again = encode(is_patch);
    assert_int_equal(again.size, encoded.size);
    assert_memory_equal(again.data, encoded.data, encoded.size);
    free(again.data);
    free(encoded.data);
    return encoded.size;
}

TEST(any_contour_and_any_pair_survive)
{
    Random random = random_seeded(1);
    for (int round = 0; round < 2 * TERRAINS * TERRAINS; round++) {
        make_contour(&random, round / TERRAINS % TERRAINS, before->contour);
        make_contour(&random, round % TERRAINS, after->contour);
        round_trip(false);
        round_trip(true);
    }
}

TEST(a_crossing_on_every_edge_fits)
{
    Random random = random_seeded(2);
    memset(&before->signs, 0, sizeof before->signs);
    contour_list_edges(before->contour);
    for (int y = 0; y < CHUNK_POINTS; y++) {
        for (int z = 0; z < CHUNK_POINTS; z++)
            after->signs.at[y][z] = UINT64_C(0x155555555) >> (y + z) % 2;
    }
    scramble_crossings(&random, after->contour);
    assert_int_equal(after->crossings.count, MAX_VERTICES);
    round_trip(false);
    round_trip(true);
}

TEST(a_patch_of_a_few_crossings_is_small)
{
    for (int changes = 0; changes < 4; changes++) {
        Random random = random_seeded(3);
        Random same = random;
        make_contour(&same, HILLS, before->contour);
        make_contour(&random, HILLS, after->contour);
        const size_t first = (size_t)random_int(&random, 0, (int)after->crossings.count - 4);
        for (int i = 0; i < changes; i++)
            scramble_crossing(&random, &after->crossings, first + (size_t)i);
        assert_in_range(round_trip(true), 1, 13 + 20 * changes);
    }
}

/* Leaves in `before` and `after` a chunk of the default world, without and with a dig. */
static void dig(int lod, double x)
{
    TestWorld *world = test_world("[world]\nsource = noise\n");
    const Vec3 center = vec3(x, test_ground(world, x, 16), 16);
    const ChunkKey key = {lod,
                          {(int32_t)x >> (CHUNK_SHIFT + lod),
                           (int32_t)floor((center.y - 1) / (CHUNK_CELLS << lod)), 0}};
    contour_of_mesh(test_mesh(world, key, 0), before->contour);
    test_brush(world, test_sphere(BRUSH_SUBTRACT, center, 3.5, 0));
    contour_of_mesh(test_mesh(world, key, 0), after->contour);
    test_world_free(world);
}

TEST(real_ground_and_digs_are_small)
{
    static const size_t most_patch_bytes[] = {500, 200, 80, 50};
    for (int lod = 0; lod < 4; lod++) {
        for (int x = 16; x < 400; x += 96) {
            dig(lod, x);
            REQUIRE(!contours_equal(before->contour, after->contour));
            assert_in_range(round_trip(true), 1, most_patch_bytes[lod]);
            assert_in_range(round_trip(false), 1, 3 * after->crossings.count);
        }
    }
}

TEST(every_truncated_or_extended_encoding_is_refused)
{
    dig(0, 16);
    for (int is_patch = 0; is_patch < 2; is_patch++) {
        const Encoded whole = encode(is_patch);
        for (size_t size = 0; size < whole.size; size++) {
            const Encoded prefix = copy_of(whole.data, size);
            EXPECT(!decode(is_patch, prefix), "%zu of %zu bytes were taken", size, whole.size);
            free(prefix.data);
        }
        uint8_t *longer = realloc(whole.data, whole.size + 1);
        REQUIRE(longer);
        longer[whole.size] = 0;
        REQUIRE(!decode(is_patch, (Encoded){longer, whole.size + 1}));
        longer[0]++;
        REQUIRE(!decode(is_patch, (Encoded){longer, whole.size}));
        free(longer);
    }
}

/* A flipped raw bit can give another valid contour, so not all damage is seen. */
TEST(damage_is_refused_or_gives_a_valid_contour)
{
    Random random = random_seeded(4);
    dig(0, 16);
    for (int is_patch = 0; is_patch < 2; is_patch++) {
        const Encoded encoded = encode(is_patch);
        int refused = 0;
        for (int round = 0; round < 1000; round++) {
            uint8_t *byte = &encoded.data[random_int(&random, 0, (int)encoded.size - 1)];
            const uint8_t flips = (uint8_t)random_int(&random, 1, UINT8_MAX);
            *byte ^= flips;
            if (decode(is_patch, encoded))
                REQUIRE(contour_is_valid(decoded->contour));
            else
                refused++;
            *byte ^= flips;
        }
        assert_in_range(refused, 400, 1000);
        free(encoded.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_contour_and_any_pair_survive),
        cmocka_unit_test(a_crossing_on_every_edge_fits),
        cmocka_unit_test(a_patch_of_a_few_crossings_is_small),
        cmocka_unit_test(real_ground_and_digs_are_small),
        cmocka_unit_test(every_truncated_or_extended_encoding_is_refused),
        cmocka_unit_test(damage_is_refused_or_gives_a_valid_contour),
    };
    coder = lattice_coder_create();
    before = owned_contour_create();
    after = owned_contour_create();
    decoded = owned_contour_create();
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    owned_contour_destroy(before);
    owned_contour_destroy(after);
    owned_contour_destroy(decoded);
    lattice_coder_destroy(coder);
    return failures;
}
