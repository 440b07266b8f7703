#include "core/mesher.h"
#include "support/test.h"

static Mesher *triangulate(Simd simd, const SignRows *signs)
{
    Mesher *mesher = mesher_create(simd);
    REQUIRE(mesher);
    mesher->signs = *signs;
    mesher_triangulate(mesher);
    return mesher;
}

/* Sets random signs. The rounds range from a few solid points to more vertices than 16 bits can
 * number, and cover every case. */
static void scatter(Random *random, int round, SignRows *signs)
{
    const uint64_t row = ((uint64_t)1 << CHUNK_POINTS) - 1;
    for (int i = 0; i < CHUNK_POINTS * CHUNK_POINTS; i++) {
        uint64_t bits = random_next(random);
        for (int thinning = 0; thinning < round % 12; thinning++)
            bits &= random_next(random);
        bits = round == 1 ? 0x5555555555555555U << i % 2 : bits;
        signs->at[i / CHUNK_POINTS][i % CHUNK_POINTS] = (round < 12 ? bits : ~bits) & row;
    }
}

TEST(the_vector_cells_equal_the_plain_ones)
{
    Random random = random_seeded(1);
    for (int round = 0; round < 24; round++) {
        SignRows signs;
        scatter(&random, round, &signs);
        Mesher *plain = triangulate(SIMD_OFF, &signs);
        Mesher *avx2 = triangulate(simd_detect(), &signs);
        assert_true(round != 1 || plain->crossings.count > UINT16_MAX);
        assert_int_equal(avx2->crossings.count, plain->crossings.count);
        assert_int_equal(avx2->cells.index_count, plain->cells.index_count);
        assert_memory_equal(avx2->crossings.edges, plain->crossings.edges,
                            plain->crossings.count * sizeof(Edge));
        for (size_t i = 0; i < plain->cells.index_count; i++) {
            REQUIRE(((uint32_t *)plain->cells.indices)[i] ==
                    (avx2->cells.is_narrow ? ((uint16_t *)avx2->cells.indices)[i]
                                           : ((uint32_t *)avx2->cells.indices)[i]));
        }
        assert_memory_equal(avx2->cells.index, plain->cells.index,
                            sizeof(CellIndex) + (plain->cells.cell_count + 1) * sizeof(uint32_t));
        mesher_destroy(plain);
        mesher_destroy(avx2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_vector_cells_equal_the_plain_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
