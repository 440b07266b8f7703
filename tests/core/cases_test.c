/* Each case stands alone in air, so any fault in it leaves an open edge. */
#include "support/soup.h"
#include "support/world.h"

enum {
    PITCH = 4, /* level-0 cells from one case to the next */
    TILES = 15,
};

static float regular_case(const int32_t point[3], const void *context)
{
    const int32_t *p = point;
    bool in_cell = p[0] >> 1 == 2 && p[1] >> 1 == 2 && p[2] >> 1 == 2;
    return in_cell && *(const int *)context >> (p[0] % 2 + p[2] % 2 * 2 + p[1] % 2 * 4) & 1 ? -1
                                                                                            : 1;
}

TEST(every_regular_case_closes_and_faces_the_air)
{
    int solid = 0;
    TestWorld *world = test_world_of(regular_case, &solid);
    for (solid = 1; solid < REGULAR_CASES; solid++) {
        Soup soup = {0};
        Mesh *mesh = ground_mesh_primary(world->reader.scratch, reader_ground(&world->reader),
                                         (ChunkKey){0});
        soup_add(&soup, (ChunkKey){0}, mesh);
        assert_sealed(&soup, NULL);
        assert_true(soup_volume(&soup) > 0);
        soup_free(&soup);
        free(mesh);
    }
    test_world_free(world);
}

typedef struct Sheet {
    int face;
    int first_case;
} Sheet;

/* Tiles a face of chunk (1, 0, 0, 0) with cases. */
static float transition_cases(const int32_t point[3], const void *context)
{
    const Sheet *sheet = context;
    int axis = sheet->face / 2;
    int u = point[(axis + 1) % 3] - 2;
    int v = point[(axis + 2) % 3] - 2;
    if (point[axis] != sheet->face % 2 * 2 * CHUNK_CELLS || MIN(u, v) < 0 ||
        MAX(u, v) >= TILES * PITCH || u % PITCH == 3 || v % PITCH == 3)
        return 1;
    int solid = sheet->first_case + v / PITCH * TILES + u / PITCH;
    return solid >> (u % PITCH + v % PITCH * 3) & 1 ? -1.5F : 1;
}

TEST(every_transition_case_closes_on_every_face)
{
    const ChunkKey coarse = {1, {0, 0, 0}};
    for (int face = 0; face < FACE_COUNT; face++) {
        for (int first = 0; first < TRANSITION_CASES; first += TILES * TILES) {
            Sheet sheet = {face, first};
            TestWorld *world = test_world_of(transition_cases, &sheet);
            Soup soup = {0};
            for (int octant = 0; octant < 8; octant++) {
                ChunkKey fine = key_child(key_neighbour(coarse, face), octant);
                soup_add(&soup, fine, test_mesh(world, fine, 0));
            }
            assert_true(soup_open_edges(&soup, NULL) > 0);
            soup_add(&soup, coarse, test_mesh(world, coarse, 1U << face));
            assert_sealed(&soup, NULL);
            soup_free(&soup);
            test_world_free(world);
        }
    }
}

/* Rays rely on this, because a triangle in a face would belong to two cells. */
TEST(no_regular_triangle_lies_in_a_face)
{
    RegularCases table;
    regular_cases_derive(&table);
    for (int solid = 0; solid < REGULAR_CASES; solid++) {
        const Case *cell = &table.cases[solid];
        for (int first = 0; first < cell->count; first += 3) {
            unsigned shared_faces = ALL_FACES;
            for (int i = first; i < first + 3; i++) {
                CellEdge edge = table.edges[cell->edges[i]];
                unsigned faces = 0;
                for (int axis = 0; axis < 3; axis++)
                    faces |= axis == edge.axis ? 0 : 1U << (2 * axis + edge.at[axis]);
                shared_faces &= faces;
            }
            assert_int_equal(shared_faces, 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_regular_case_closes_and_faces_the_air),
        cmocka_unit_test(every_transition_case_closes_on_every_face),
        cmocka_unit_test(no_regular_triangle_lies_in_a_face),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
