/* Players' tokens: granting, revoking, and keeping one fresh. */
#include "base/util.h"
#include "support/daemon.h"

#define PLANE "[world]\nsource = plane\n[server]\nanonymous = none\n"

static const TerrainView home = {.position = {0, 5, 0}, .radius = 60};
static const TerrainBox elsewhere = {{500, 0, 500}, {600, 100, 600}};

typedef struct Game {
    Daemon daemon;
    TerrainClient *backend, *player;
    TerrainGrant grant;
    const char *answer; /* given in place of a fresh token */
    bool answers_later;
    int asks;
} Game;

static void push_token(Game *game)
{
    TerrainToken *token = terrain_grant(game->backend, &game->grant, NULL);
    REQUIRE(token);
    terrain_set_token(game->player, token->text);
    terrain_free(token);
}

static void on_token_wanted(TerrainClient *client, void *context)
{
    Game *game = context;
    game->asks++;
    if (game->answer)
        terrain_set_token(client, game->answer);
    else if (!game->answers_later)
        push_token(game);
}

static void start(Game *game, const char *name, int timeout_ms)
{
    game->daemon = daemon_start(name, PLANE);
    game->backend = daemon_connect_editor(&game->daemon);
    game->grant.subject = "ada";
    TerrainToken *token = terrain_grant(game->backend, &game->grant, NULL);
    REQUIRE(token);
    game->player = terrain_connect(
        &(TerrainOptions){game->daemon.address, token->text, .timeout_ms = timeout_ms}, NULL);
    terrain_free(token);
    REQUIRE(game->player);
    terrain_on_token_wanted(game->player, on_token_wanted, game);
}

static void stop(Game *game)
{
    terrain_close(game->player);
    terrain_close(game->backend);
    daemon_stop(&game->daemon);
}

static TerrainEvent next_event(TerrainClient *client, TerrainEventType type)
{
    TerrainEvent event;
    REQUIRE(terrain_poll(client, 30000, &event));
    EXPECT(event.type == type, "event %d: %s", (int)event.type, event.error.message);
    return event;
}

/* Returns how many chunks were added or removed on the way. */
static size_t settle(Game *game)
{
    size_t changes = 0;
    for (bool is_settled = false; !is_settled;) {
        TerrainCommit *commit = next_event(game->player, TERRAIN_EVENT_COMMIT).commit;
        REQUIRE(!commit->error);
        changes += commit->added_count + commit->removed_count;
        is_settled = commit->settled;
        terrain_free(commit);
    }
    return changes;
}

static void look(Game *game)
{
    REQUIRE(terrain_view(game->player, &home, NULL));
    REQUIRE(settle(game) > 0);
}

static void expect_rest(Game *game)
{
    TerrainCommit *commit = next_event(game->player, TERRAIN_EVENT_COMMIT).commit;
    REQUIRE(commit->error);
    assert_int_equal(commit->error->code, TERRAIN_UNAUTHORIZED);
    terrain_free(commit);
    assert_false(terrain_poll(game->player, 100, &(TerrainEvent){0}));
}

static void wait_for_asks(Game *game, int count)
{
    for (int i = 0; i < 3000 && game->asks < count; i++)
        assert_false(terrain_poll(game->player, 10, &(TerrainEvent){0}));
    assert_int_equal(game->asks, count);
}

static uint64_t limit_of(const TerrainClient *client, const char *name)
{
    const TerrainCounts limits = terrain_info(client)->limits;
    for (size_t i = 0; i < limits.count; i++) {
        if (strcmp(limits.items[i].name, name) == 0)
            return limits.items[i].value;
    }
    return 0;
}

TEST(the_send_forms_grant_and_revoke)
{
    Game game = {0};
    start(&game, "send", 0);
    terrain_send_grant(game.backend, &(TerrainGrant){"bob", .may_read = true, .max_radius = 50});
    TerrainToken *token = next_event(game.backend, TERRAIN_EVENT_TOKEN).token;
    const TerrainOptions options = {game.daemon.address, .token = token->text};
    TerrainError error;
    TerrainClient *bob = terrain_connect(&options, NULL);
    REQUIRE(bob);
    assert_string_equal(terrain_info(bob)->role, "read");
    assert_false(terrain_view(bob, &home, &error));
    assert_contains(error.message, "max_radius");
    assert_null(terrain_grant(bob, &game.grant, &error));
    assert_int_equal(error.code, TERRAIN_UNAUTHORIZED);

    terrain_send_revoke(game.backend, "bob");
    next_event(game.backend, TERRAIN_EVENT_DONE);
    assert_null(terrain_connect(&options, &error));
    assert_contains(error.message, "revoked");
    terrain_close(bob);
    terrain_free(token);
    stop(&game);
}

TEST(a_token_is_renewed_before_it_ends)
{
    Game game = {.grant.ttl = 2};
    start(&game, "renewed", 0);
    look(&game);
    wait_for_asks(&game, 3);
    assert_int_equal(terrain_traffic(game.player).connections, 1);
    stop(&game);
}

TEST(a_refused_client_waits_for_a_token_that_comes_later)
{
    Game game = {.answers_later = true};
    start(&game, "later", 0);
    look(&game);
    REQUIRE(terrain_revoke(game.backend, "ada", NULL));
    wait_for_asks(&game, 2);
    push_token(&game);
    assert_int_equal(settle(&game), 0);
    stop(&game);
}

TEST(a_banned_player_is_told_so)
{
    Game game = {.answers_later = true};
    start(&game, "banned", 1500);
    look(&game);
    REQUIRE(terrain_revoke(game.backend, "ada", NULL));
    const TerrainEvent event = next_event(game.player, TERRAIN_EVENT_CLOSED);
    assert_int_equal(event.error.code, TERRAIN_UNAUTHORIZED);
    assert_contains(event.error.message, "revoked");
    stop(&game);
}

TEST(the_third_refusal_is_the_last)
{
    Game game = {.answer = "a.b.c"};
    start(&game, "third", -1);
    look(&game);
    REQUIRE(terrain_revoke(game.backend, "ada", NULL));
    const TerrainEvent event = next_event(game.player, TERRAIN_EVENT_CLOSED);
    assert_int_equal(event.error.code, TERRAIN_UNAUTHORIZED);
    assert_int_equal(game.asks, 2);
    stop(&game);
}

TEST(a_client_with_no_view_learns_that_its_token_has_ended)
{
    Game game = {.grant.may_read = true};
    start(&game, "idle", 0);
    REQUIRE(terrain_revoke(game.backend, "ada", NULL));
    for (TerrainCounts *stats; (stats = terrain_stats(game.player, NULL));)
        terrain_free(stats);
    wait_for_asks(&game, 1);
    TerrainCounts *stats = terrain_stats(game.player, NULL);
    REQUIRE(stats);
    terrain_free(stats);
    stop(&game);
}

TEST(a_resting_view_goes_on_after_a_newer_token)
{
    Game game = {0};
    start(&game, "resting", 0);
    look(&game);
    for (int restarts = 0; restarts < 2; restarts++) {
        game.grant.box = &elsewhere;
        push_token(&game);
        expect_rest(&game);
        if (restarts) {
            daemon_kill(&game.daemon);
            daemon_restart(&game.daemon, "resting", PLANE);
            while (terrain_traffic(game.player).connections < 2)
                assert_false(terrain_poll(game.player, 10, &(TerrainEvent){0}));
            assert_false(terrain_view(game.player, &home, NULL));
        }
        game.grant.box = NULL;
        push_token(&game);
        assert_int_equal(settle(&game), 0);
    }
    stop(&game);
}

TEST(the_info_follows_a_new_token_and_new_limits)
{
    Game game = {0};
    start(&game, "info", 0);
    look(&game);
    const TerrainInfo *first = terrain_info(game.player);
    assert_true(first->spawn.position.x < elsewhere.min.x);
    game.grant.box = &elsewhere;
    push_token(&game);
    expect_rest(&game);
    assert_ptr_equal(terrain_info(game.player), first);
    assert_true(first->spawn.position.x >= elsewhere.min.x);

    daemon_kill(&game.daemon);
    daemon_restart(&game.daemon, "info", PLANE "history = 7\n");
    while (terrain_traffic(game.player).connections < 2)
        assert_false(terrain_poll(game.player, 10, &(TerrainEvent){0}));
    assert_int_equal(limit_of(game.player, "history_ms"), 7000);
    stop(&game);
}

TEST(an_offline_event_tells_a_refused_token_from_a_lost_daemon)
{
    Game game = {.answers_later = true};
    start(&game, "offline", 0);
    terrain_close(game.player);
    game.player =
        terrain_open(&(TerrainOptions){game.daemon.address, .token = "a.b.c"}, NULL, NULL);
    terrain_on_token_wanted(game.player, on_token_wanted, &game);
    TerrainEvent event = next_event(game.player, TERRAIN_EVENT_OFFLINE);
    assert_int_equal(event.error.code, TERRAIN_UNAUTHORIZED);
    push_token(&game);
    next_event(game.player, TERRAIN_EVENT_CONNECTED);
    daemon_kill(&game.daemon);
    event = next_event(game.player, TERRAIN_EVENT_OFFLINE);
    assert_int_equal(event.error.code, TERRAIN_DISCONNECTED);
    daemon_restart(&game.daemon, "offline", PLANE);
    stop(&game);
}

TEST(a_wrong_token_leaves_the_old_one_in_use)
{
    Game game = {0};
    start(&game, "wrong", 0);
    look(&game);
    terrain_set_token(game.player, "wrong");
    const TerrainEvent event = next_event(game.player, TERRAIN_EVENT_ERROR);
    assert_int_equal(event.request, 0);
    assert_int_equal(event.error.code, TERRAIN_UNAUTHORIZED);
    daemon_kill(&game.daemon);
    daemon_restart(&game.daemon, "wrong", PLANE);
    assert_int_equal(settle(&game), 0);
    assert_int_equal(game.asks, 0);
    stop(&game);
}

TEST(a_low_rate_does_not_drop_the_link)
{
    Game game = {0};
    start(&game, "slow", 0);
    terrain_set_heartbeat_timeout(game.player, 1000);
    game.grant.max_rate = 500;
    push_token(&game);
    terrain_send_view(game.player, &home);
    TerrainEvent event;
    for (const int64_t end = clock_now() + 3 * SECOND; clock_now() < end;) {
        if (terrain_poll(game.player, 50, &event))
            terrain_free(event.result);
        assert_true(terrain_socket(game.player) >= 0);
    }
    assert_int_equal(terrain_traffic(game.player).connections, 1);
    stop(&game);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_send_forms_grant_and_revoke),
        cmocka_unit_test(a_token_is_renewed_before_it_ends),
        cmocka_unit_test(a_refused_client_waits_for_a_token_that_comes_later),
        cmocka_unit_test(a_banned_player_is_told_so),
        cmocka_unit_test(the_third_refusal_is_the_last),
        cmocka_unit_test(a_client_with_no_view_learns_that_its_token_has_ended),
        cmocka_unit_test(a_resting_view_goes_on_after_a_newer_token),
        cmocka_unit_test(the_info_follows_a_new_token_and_new_limits),
        cmocka_unit_test(an_offline_event_tells_a_refused_token_from_a_lost_daemon),
        cmocka_unit_test(a_wrong_token_leaves_the_old_one_in_use),
        cmocka_unit_test(a_low_rate_does_not_drop_the_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
