/* Properties of random edits with random rules, checked against every sample. */
#include "engine/ground/neighbours.h"
#include "support/lattice.h"
#include "support/layout.h"

#define INNER extent_grow(LATTICE, -1, -1)

static void step_to(const int32_t at[3], int face, int32_t next[3])
{
    for (int axis = 0; axis < 3; axis++)
        next[axis] = at[axis] + near_offsets[face][axis];
}

static bool is_protected(const Rules *rules, const int32_t at[3])
{
    bool is_inside = false;
    for (size_t i = 0; i < rules->protect_count; i++)
        is_inside |= shape_lattice_distance(&rules->protect[i], vec3(at[0], at[1], at[2])) < 0;
    return is_inside;
}

static bool is_kept(const EditRequest *request, const Lattice *lattice, const int32_t at[3])
{
    const int content = lattice_at(lattice, at)->content;
    bool is_spared = content != LATTICE_AIR && !request->rules.finds_pieces;
    for (size_t i = 0; i < request->brush_count && is_spared; i++)
        is_spared = material_set_has(&request->brushes[i].spared, content);
    return is_spared || (content == MATERIAL_BEDROCK && !request->rules.is_forced) ||
           is_protected(&request->rules, at);
}

/* Air beside kept solid keeps its value, and so the crossing, unless it is built over. */
static void check_change(const EditRequest *request, const Lattice *before, const Lattice *after,
                         const int32_t at[3])
{
    EXPECT(!is_kept(request, before, at), "(%d, %d, %d) changed", at[0], at[1], at[2]);
    if (request->brush_count > 1 || request->rules.finds_pieces ||
        lattice_at(before, at)->value < 0 || lattice_at(after, at)->value < 0)
        return;
    for (int face = 0; face < FACE_NEIGHBOURS; face++) {
        int32_t next[3];
        step_to(at, face, next);
        REQUIRE(lattice_at(before, next)->value >= 0 || !is_kept(request, before, next));
    }
}

static Volumes compare(const EditRequest *request, const Lattice *before, const Lattice *after)
{
    Volumes volumes = {0};
    EXTENT_EACH (at, LATTICE) {
        const LatticePoint *was = lattice_at(before, at);
        const LatticePoint *is = lattice_at(after, at);
        if (was->value != is->value || was->content != is->content)
            check_change(request, before, after, at);
        if (was->content != is->content && was->content != LATTICE_AIR)
            volumes.removed[was->content]++;
        if (was->content != is->content && is->content != LATTICE_AIR)
            volumes.added[is->content]++;
    }
    return volumes;
}

static void assert_sealed_at_mixed_levels(TestWorld *world)
{
    Layout layout = layout_around((ChunkKey){.lod = 2});
    layout_split(&layout, (ChunkKey){2, {0, 0, 0}});
    layout_split(&layout, (ChunkKey){1, {0, 0, 0}});
    assert_layout_sealed(&layout, world);
    layout_free(&layout);
}

TEST(kept_samples_never_change_the_books_balance_and_seams_stay_closed)
{
    Random random = random_seeded(21);
    for (int variant = 0; variant < 4; variant++) {
        TestWorld *world = lattice_world(variant);
        Lattice *before = lattice_read(world);
        for (int round = 0; round < 50; round++) {
            RandomEdit edit;
            random_edit_make(&edit, world, &random, 9);
            EditRequest trial = edit.request;
            trial.is_dry_run = true;
            const Volumes foretold = test_request(world, trial);
            assert_int_equal(world_revision(world->world), round);

            const Volumes reported = test_request(world, edit.request);
            Lattice *after = lattice_read(world);
            const Volumes found = compare(&edit.request, before, after);
            assert_memory_equal(&reported, &found, sizeof found);
            assert_memory_equal(&reported, &foretold, sizeof found);
            free(before);
            before = after;
            random_edit_free(&edit);
            if (round % 10 == 9)
                assert_sealed_at_mixed_levels(world);
        }
        free(before);
        test_world_free(world);
    }
}

typedef struct Component {
    int32_t points[LATTICE_SIDE * LATTICE_SIDE * LATTICE_SIDE][3];
    size_t count;
    bool is_held, is_cut;
} Component;

/* Fills the whole component, however large, and turns it to air in `solid`. */
static void fill(Lattice *solid, const Lattice *before, const Lattice *after, const Rules *rules,
                 const int32_t start[3], Component *component)
{
    memcpy(component->points[0], start, sizeof component->points[0]);
    solid->points[lattice_index(start)].content = LATTICE_AIR;
    component->count = 1;
    component->is_held = component->is_cut = false;
    for (size_t i = 0; i < component->count; i++) {
        const int32_t *at = component->points[i];
        component->is_held =
            component->is_held || !extent_holds(INNER, at) || is_protected(rules, at) ||
            (lattice_at(after, at)->content == MATERIAL_BEDROCK && !rules->is_forced);
        for (int face = 0; face < FACE_NEIGHBOURS && extent_holds(INNER, at); face++) {
            int32_t next[3];
            step_to(at, face, next);
            component->is_cut |=
                lattice_at(before, next)->value < 0 && lattice_at(after, next)->value >= 0;
            if (lattice_at(solid, next)->content != LATTICE_AIR) {
                solid->points[lattice_index(next)].content = LATTICE_AIR;
                memcpy(component->points[component->count++], next, sizeof next);
            }
        }
    }
}

/* Returns how many pieces it turned to air in `after`. */
static size_t drop_pieces(const Lattice *before, Lattice *after, const Rules *rules)
{
    static Component component;
    static Lattice solid;
    static Lattice standing;
    solid = standing = *after;
    size_t count = 0;
    EXTENT_EACH (at, INNER) {
        if (lattice_at(&solid, at)->content == LATTICE_AIR)
            continue;
        fill(&solid, before, &standing, rules, at, &component);
        if (component.is_held || !component.is_cut || component.count > rules->loose_samples)
            continue;
        count++;
        for (size_t i = 0; i < component.count; i++)
            after->points[lattice_index(component.points[i])].content = LATTICE_AIR;
    }
    return count;
}

static void assert_closed(const Value *mesh)
{
    const msgpack_object_bin positions = value_get(mesh, "positions")->via.bin;
    const msgpack_object_bin indices = value_get(mesh, "indices")->via.bin;
    Soup soup = {0};
    for (size_t i = 0; i < indices.size / sizeof(uint32_t); i++) {
        uint32_t index;
        float position[3];
        memcpy(&index, indices.ptr + i * sizeof index, sizeof index);
        REQUIRE(index < positions.size / sizeof position);
        memcpy(position, positions.ptr + index * sizeof position, sizeof position);
        const Point point = {
            {llround(position[0] * 1e6), llround(position[1] * 1e6), llround(position[2] * 1e6)}};
        BUFFER_PUSH(&soup.facets, point);
    }
    assert_sealed(&soup, NULL);
    soup_free(&soup);
}

static size_t check_debris(const Edit *edit)
{
    const Bytes coded = edit_reply_pieces(edit);
    msgpack_unpacked list;
    msgpack_unpacked_init(&list);
    REQUIRE(msgpack_unpack_next(&list, coded.data, coded.size, NULL) > 0);
    const size_t count = list.data.via.array.size;
    for (size_t i = 0; i < count; i++)
        assert_closed(value_get(&list.data.via.array.ptr[i], "mesh"));
    msgpack_unpacked_destroy(&list);
    return count;
}

TEST(loose_agrees_with_a_flood_fill_of_everything)
{
    Random random = random_seeded(22);
    size_t piece_count = 0;
    for (int variant = 0; variant < 4; variant++) {
        TestWorld *world = lattice_world(variant);
        for (int round = 0; round < 30; round++) {
            RandomEdit given;
            random_edit_make(&given, world, &random, 5);
            given.request.rules.loose_samples = 0;
            given.request.rules.finds_pieces = true;
            Lattice *before = lattice_read(world);
            test_request(world, given.request);
            Lattice *expected = lattice_read(world);
            test_revert(world, &(uint64_t){world_revision(world->world)}, 1);

            Edit edit = {.request = given.request};
            edit.request.rules.loose_samples =
                (size_t)(round % 2 ? random_int(&random, 1, 9) : 2000);
            test_submit(world, &edit);
            const size_t count = drop_pieces(before, expected, &edit.request.rules);
            assert_int_equal(check_debris(&edit), count);
            piece_count += count;
            Lattice *found = lattice_read(world);
            for (size_t i = 0; i < COUNT_OF(found->points); i++)
                REQUIRE(found->points[i].content == expected->points[i].content);
            edit_free(&edit);
            random_edit_free(&given);
            free(before);
            free(expected);
            free(found);
        }
        test_world_free(world);
    }
    print_message("%zu pieces\n", piece_count);
    assert_true(piece_count > 0);
}

TEST(a_piece_longer_than_a_chunk_has_one_closed_mesh_and_comes_loose_only_up_to_the_limit)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    test_brush(world, test_box(BRUSH_ADD, vec3(0, 50, 0), vec3(1, 50, 1), MATERIAL_SNOW));
    const Brush cut = test_box(BRUSH_SUBTRACT, vec3(0, 5, 0), vec3(3, 1, 3), 0);
    const size_t above = (size_t)4 * 94;
    for (size_t limit = above - 1; limit <= above; limit++) {
        Edit edit = {.request = {&cut, 1, .rules = {.finds_pieces = true, .loose_samples = limit},
                                 .is_dry_run = true}};
        test_submit(world, &edit);
        assert_int_equal(check_debris(&edit), limit == above);
        assert_int_equal(test_volumes(world, &edit).removed[MATERIAL_SNOW],
                         8 + (limit == above) * above);
    }
    test_world_free(world);
}

TEST(a_tool_shows_what_stopped_it_and_writes_nothing_where_it_breaks_nothing)
{
    TestWorld *world = test_world(PLANE_WORLD(0.5));
    Brush spade = test_sphere(BRUSH_SUBTRACT, vec3(0, 0, 0), 8, 0);
    material_set_add(&spade.spared, MATERIAL_ROCK);
    test_brush(world, spade);
    const Traced floor =
        test_trace(world, vec3(0, 9, 0), vec3(0, -1, 0), (Range){0, 20}, RAY_FIRST, 0);
    assert_int_equal(floor.hit.material, MATERIAL_ROCK);

    const uint64_t dug = test_digest(world);
    spade.shape = test_sphere(BRUSH_SUBTRACT, vec3(0, -4, 0), 2.5, 0).shape;
    spade.depth = 1;
    for (spade.op = BRUSH_SUBTRACT; spade.op <= BRUSH_GROW; spade.op++) {
        spade.height = -20;
        test_brush(world, spade);
        assert_int_equal(test_digest(world), dug);
    }
    test_world_free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kept_samples_never_change_the_books_balance_and_seams_stay_closed),
        cmocka_unit_test(loose_agrees_with_a_flood_fill_of_everything),
        cmocka_unit_test(
            a_piece_longer_than_a_chunk_has_one_closed_mesh_and_comes_loose_only_up_to_the_limit),
        cmocka_unit_test(a_tool_shows_what_stopped_it_and_writes_nothing_where_it_breaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
