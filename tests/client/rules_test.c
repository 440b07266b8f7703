/* libterrain's full edits, copies, reverts and prunes. */

#include "support/daemon.h"

#define PLANE                                                                                      \
    "[world]\nsource = plane\n[plane]\nheight = 0.5\n[material.sand]\nunbreakable = true\n"

static const TerrainFullBrush dig = {.brush = {TERRAIN_SUBTRACT, .shape.radius = 6}};

typedef struct Fixture {
    Daemon daemon;
    TerrainClient *client;
} Fixture;

static Fixture start(const char *name)
{
    Fixture fixture = {.daemon = daemon_start(name, PLANE)};
    fixture.client = daemon_connect_editor(&fixture.daemon);
    return fixture;
}

static void stop(Fixture *fixture)
{
    terrain_close(fixture->client);
    daemon_stop(&fixture->daemon);
}

static TerrainEvent next_event(TerrainClient *client, TerrainEventType type)
{
    TerrainEvent event;
    REQUIRE(terrain_poll(client, 30000, &event));
    EXPECT(event.type == type, "event %d: %s", (int)event.type, event.error.message);
    return event;
}

static TerrainFullEditResult *apply(TerrainClient *client, TerrainFullEdit edit)
{
    TerrainError error;
    TerrainFullEditResult *result = terrain_full_edit(client, &edit, &error);
    EXPECT(result, "%s", error.message);
    return result;
}

static TerrainLogPage *read_log(TerrainClient *client, size_t count)
{
    TerrainLogPage *page = terrain_log(client, &(TerrainLogQuery){0}, NULL);
    REQUIRE(page && page->count == count);
    return page;
}

TEST(structs_that_programs_make_or_index_keep_their_sizes)
{
    assert_int_equal(sizeof(TerrainBrush), 200);
    assert_int_equal(sizeof(TerrainEdit), 32);
    assert_int_equal(sizeof(TerrainLogEntry), 88);
    assert_int_equal(sizeof(TerrainMaterial), 16);
    assert_int_equal(sizeof(TerrainEvent), 528);
}

TEST(rules_and_pieces_go_out_and_come_back_in_the_log)
{
    Fixture fixture = start("rules");
    TerrainClient *client = fixture.client;
    const TerrainMaterial *materials = terrain_info(client)->materials;
    assert_true(materials[3].is_unbreakable && !materials[0].is_unbreakable);

    const TerrainFullBrush built[] = {
        {.brush = {TERRAIN_ADD, .shape = {TERRAIN_BOX,
                                          {0, 10, 0},
                                          .half_size = {2, 12, 2},
                                          .material = "sand"}}},
        {.brush = {TERRAIN_GROW, .shape = {.center.x = 50, .radius = 3}}, .depth = 1.5},
    };
    terrain_free(apply(client, (TerrainFullEdit){built, .brush_count = 2}));
    const TerrainFullBrush cut = {
        .brush = {TERRAIN_SUBTRACT, .shape = {TERRAIN_BOX, {0, 8, 0}, .half_size = {4, 2, 4}}},
        .only = (const char *[]){"sand", "dirt", NULL},
        .except = (const char *[]){"dirt", NULL}};
    const TerrainShape far = {.center.x = 900, .radius = 2};
    TerrainFullEdit edit = {&cut, 1, "cut", "ann", &far, 1, .loose = 500, .dry_run = true};
    TerrainFullEditResult *result = apply(client, edit);
    assert_true(result->edit.revision == 1 && result->edit.removed.count == 0);
    terrain_free(result);

    edit.dry_run = false;
    edit.force = true;
    terrain_send_full_edit(client, &edit);
    result = next_event(client, TERRAIN_EVENT_FULL_EDIT).full_edit;
    REQUIRE(result->edit.revision == 2 && result->piece_count == 1);
    const TerrainPiece *piece = result->pieces;
    assert_near(piece->center.y, 16, 0.6);
    assert_near(piece->removed.items[0].cubic_metres, 192, 0);
    REQUIRE(piece->mesh && piece->mesh->triangle_count > 0);
    for (size_t i = 0; i < piece->mesh->vertex_count; i++) {
        const double y = piece->center.y + (double)piece->mesh->positions[3 * i + 1];
        assert_true(y > piece->box.min.y - 1e-4 && y < piece->box.max.y + 1e-4);
        assert_int_equal(piece->mesh->materials[i], 3);
    }
    terrain_free(result);

    TerrainLogPage *page = read_log(client, 2);
    const TerrainFullBrush *grown = &terrain_full_log_entry(page, 0)->edit.brushes[1];
    assert_true(grown->depth == 1.5 && !grown->brush.shape.material && !grown->only);
    assert_string_equal(page->entries[0].edit.brushes[1].shape.material, "");
    const TerrainFullLogEntry *entry = terrain_full_log_entry(page, 1);
    assert_true(entry->edit.force && entry->edit.loose == 500 && !entry->of);
    assert_true(entry->edit.protect_count == 1 && entry->edit.protect[0].center.x == 900);
    assert_true(entry->result.piece_count == 1 && !entry->result.pieces[0].mesh);
    assert_string_equal(entry->edit.brushes[0].only[1], "sand");
    /* An entry is the edit itself, so to send it again is a retry. */
    result = apply(client, entry->edit);
    assert_int_equal(result->edit.revision, 2);
    terrain_free(result);
    terrain_free(page);
    stop(&fixture);
}

TEST(a_copy_is_pasted)
{
    Fixture fixture = start("paste");
    TerrainClient *client = fixture.client;
    const TerrainCopyQuery query = {.box = {{0, 0, 0}, {4, 3, 2}}};
    TerrainCopy *copy = terrain_copy(client, &query, NULL);
    terrain_send_copy(client, &query);
    TerrainCopy *sent = next_event(client, TERRAIN_EVENT_COPY).copy;
    REQUIRE(copy && copy->data.size == sent->data.size);

    const TerrainFullBrush paste = {.brush.op = TERRAIN_PASTE,
                                    .paste = {copy->data, {0, 20, 0}, -1, .no_air = true}};
    TerrainFullEditResult *result = apply(client, (TerrainFullEdit){&paste, .brush_count = 1});
    REQUIRE(result->edit.added.count == 1);
    assert_near(result->edit.added.items[0].cubic_metres, 8, 0);
    TerrainLogPage *page = read_log(client, 1);
    const TerrainPaste *logged = &terrain_full_log_entry(page, 0)->edit.brushes[0].paste;
    REQUIRE(logged->data.size == sent->data.size);
    assert_memory_equal(logged->data.data, sent->data.data, sent->data.size);
    assert_true(logged->at.y == 20 && logged->turns == 3 && logged->no_air);
    terrain_free(page);
    terrain_free(result);
    terrain_free(sent);
    terrain_free(copy);
    stop(&fixture);
}

TEST(a_revert_whose_reply_is_lost_applies_once)
{
    Fixture fixture = start("revert");
    TerrainClient *client = fixture.client;
    TerrainError error;
    terrain_free(apply(client, (TerrainFullEdit){&dig, 1, .tag = "ann"}));
    assert_null(terrain_revert(client, &(TerrainRevert){0}, &error));
    assert_int_equal(error.code, TERRAIN_BAD_REQUEST);
    const TerrainRevert trial = {.of = {(uint64_t[]){1}, .revision_count = 1}, .dry_run = true};
    TerrainEditResult *result = terrain_revert(client, &trial, NULL);
    REQUIRE(result && result->revision == 1 && result->added.count == 3);
    terrain_free(result);

    /* With the daemon paused, the request goes out and no reply can come back in the same poll. */
    const TerrainBox box = {{-1, -1, -1}, {1, 1, 1}};
    terrain_send_revert(client, &(TerrainRevert){.of = {.tag = "ann", .box = &box}});
    process_pause(fixture.daemon.process);
    assert_false(terrain_poll(client, 0, &(TerrainEvent){0}));
    process_resume(fixture.daemon.process);
    lose_reply(client, "added");

    result = next_event(client, TERRAIN_EVENT_EDIT).edit;
    assert_true(result->revision == 2 && result->added.count == 3);
    assert_int_equal(terrain_traffic(client).connections, 2);
    terrain_free(result);
    TerrainLogPage *page = read_log(client, 2);
    const TerrainSelection *of = terrain_full_log_entry(page, 1)->of;
    REQUIRE(of && of->box && !of->revisions && !of->has_since);
    assert_string_equal(of->tag, "ann");
    assert_memory_equal(of->box, &box, sizeof box);
    terrain_free(page);
    stop(&fixture);
}

TEST(a_pruned_log_says_where_it_starts)
{
    Fixture fixture = start("prune");
    TerrainClient *client = fixture.client;
    for (int i = 0; i < 3; i++)
        terrain_free(apply(client, (TerrainFullEdit){&dig, .brush_count = 1}));
    TerrainLogPage *whole = read_log(client, 3);
    TerrainPruneResult *pruned = terrain_prune(client, 2, NULL);
    REQUIRE(pruned && pruned->first == 2);
    terrain_free(pruned);
    terrain_send_prune(client, 3);
    pruned = next_event(client, TERRAIN_EVENT_PRUNE).prune;
    TerrainLogPage *rest = read_log(client, 1);
    assert_true(pruned->first == 3 && terrain_log_first(rest) == 3 &&
                terrain_log_first(whole) == 1);
    terrain_free(rest);
    terrain_free(pruned);
    terrain_free(whole);
    stop(&fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(structs_that_programs_make_or_index_keep_their_sizes),
        cmocka_unit_test(rules_and_pieces_go_out_and_come_back_in_the_log),
        cmocka_unit_test(a_copy_is_pasted),
        cmocka_unit_test(a_revert_whose_reply_is_lost_applies_once),
        cmocka_unit_test(a_pruned_log_says_where_it_starts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
