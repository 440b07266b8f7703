/* The engine through its public headers alone: plain calls, and no socket. */
#include <semaphore.h>

#include "config/config.h"
#include "engine/view.h"
#include "engine/watch.h"
#include "support/test.h"
#include "support/viewer.h"
#include "support/world.h"

typedef struct Fixture {
    Config config;
    World *world;
    Account account;
    sem_t work_ended;
} Fixture;

static void post(void *signal)
{
    sem_post(signal);
}

static int open_world(void **state)
{
    static const char text[] = "[server]\nworkers = 2\n" PLANE_WORLD(0.5);
    static int serial;
    char name[32];
    snprintf(name, sizeof name, "engine-%d.ini", serial++);
    const Path path = scratch_write(name, text, strlen(text));
    Fixture *fixture = *state = calloc(1, sizeof *fixture);
    Error error;
    REQUIRE(fixture && config_load(&fixture->config, &(Flags){.config = path.text}, &error));
    sem_init(&fixture->work_ended, 0, 0);
    account_init(&fixture->account);
    const WorldSettings settings = config_world_settings(&fixture->config);
    fixture->world = world_open(&settings, (Notifier){post, &fixture->work_ended}, &error);
    EXPECT(fixture->world, "%s", error.message);
    return 0;
}

static int close_world(void **state)
{
    Fixture *fixture = *state;
    world_close(fixture->world);
    config_free(&fixture->config);
    free(fixture);
    return 0;
}

static void run_until(Fixture *fixture, const bool *is_true)
{
    while (!*is_true) {
        sem_wait(&fixture->work_ended);
        world_dispatch(fixture->world);
    }
}

typedef struct Dig {
    Edit edit;
    bool has_ended;
} Dig;

static void on_dig_ended(Edit *edit)
{
    ((Dig *)edit)->has_ended = true;
}

static uint64_t dig_at(Fixture *fixture, double x)
{
    const Brush brush = test_sphere(BRUSH_SUBTRACT, vec3(x, 0, 8), 4, MATERIAL_ROCK);
    Dig dig = {
        .edit = {.request.brushes = &brush, .request.brush_count = 1, .ended = on_dig_ended}};
    world_edit(fixture->world, &fixture->account, &dig.edit);
    run_until(fixture, &dig.has_ended);
    EXPECT(dig.edit.error.code == ERROR_NONE, "%s", dig.edit.error.message);
    edit_free(&dig.edit);
    return dig.edit.revision;
}

/* Reads the chunk at the origin, or else past changes. */
typedef struct TestRead {
    Read read;
    uint64_t etag, revision;
    PastChanges past;
    bool has_ended;
} TestRead;

static Outcome get_chunk(Read *read, const Reader *reader, int64_t deadline)
{
    (void)deadline;
    const CacheItem *item;
    const Outcome outcome = chunks_get(reader, (ChunkKey){0}, 0, &item, &read->error);
    if (outcome == OUTCOME_DONE) {
        ((TestRead *)read)->etag = item->digest;
        ((TestRead *)read)->revision = reader->snapshot->revision;
        cache_release(item);
    }
    return outcome;
}

static Outcome get_past(Read *read, const Reader *reader, int64_t deadline)
{
    (void)reader;
    return watch_read_past(&((TestRead *)read)->past, read, deadline);
}

static void on_read_ended(Read *read)
{
    ((TestRead *)read)->has_ended = true;
    read_free(read);
}

static void start_chunk(Fixture *fixture, TestRead *chunk, Moment moment)
{
    *chunk = (TestRead){.read = {get_chunk, on_read_ended, .moment = moment}};
    world_read(fixture->world, &fixture->account, &chunk->read);
}

TEST(a_read_waits_for_its_revision_and_a_cached_one_ends_at_once)
{
    Fixture *fixture = *state;
    TestRead before;
    TestRead after;
    TestRead again;
    start_chunk(fixture, &after, (Moment){.revision = 1});
    start_chunk(fixture, &before, (Moment){0});
    assert_false(before.has_ended);
    run_until(fixture, &before.has_ended);
    assert_false(after.has_ended);

    assert_int_equal(dig_at(fixture, 8), 1);
    run_until(fixture, &after.has_ended);
    assert_true(after.read.succeeded && after.revision == 1 && after.etag != before.etag);
    start_chunk(fixture, &again, (Moment){1, .exactly = true});
    assert_true(again.has_ended && again.etag == after.etag);
    assert_int_equal(world_stats(fixture->world).primaries_made, 2);
}

TEST(a_cancelled_read_stops_waiting)
{
    Fixture *fixture = *state;
    TestRead chunk;
    start_chunk(fixture, &chunk, (Moment){.revision = 99});
    world_check_deadlines(fixture->world);
    assert_false(chunk.has_ended);
    read_cancel(&chunk.read);
    world_check_deadlines(fixture->world);
    assert_true(chunk.has_ended && !chunk.read.succeeded);
}

static int changes_heard;

static void count_change(Watch *watch)
{
    (void)watch;
    changes_heard++;
}

TEST(a_watch_merges_what_is_not_taken_and_the_log_has_the_past)
{
    Fixture *fixture = *state;
    Watch watch = {{vec3(0, -9, 0), vec3(30, 9, 30)}, .changed = count_change};
    world_watch(fixture->world, &watch);
    dig_at(fixture, 5);
    dig_at(fixture, 500);
    dig_at(fixture, 25);
    assert_int_equal(changes_heard, 2);
    const Change change = watch_take_change(&watch);
    assert_true(change.revision == 3 && change.written.min[0] < 5 && change.written.max[0] > 25);
    assert_false(watch_has_change(&watch));
    watch_end(&watch);

    TestRead log = {{get_past, on_read_ended, .uses_store = true},
                    .past = {watch.box, .until = 3, .limit = 9}};
    world_read(fixture->world, &fixture->account, &log.read);
    run_until(fixture, &log.has_ended);
    const Change *past = BUFFER_ITEMS(&log.past.changes, Change);
    assert_int_equal(BUFFER_COUNT(&log.past.changes, Change), 2);
    assert_true(past[0].revision == 1 && past[1].revision == 3);
    buffer_free(&log.past.changes);
}

typedef struct Player {
    ViewListener listener;
    Viewer viewer;
    double radius;
    uint64_t settled_at; /* one more than the revision of the last settled commit */
    bool is_awake, is_freed;
} Player;

static void on_wake(ViewListener *listener)
{
    ((Player *)listener)->is_awake = true;
}

static void on_update(ViewListener *listener, const ViewUpdate *update)
{
    Player *player = (Player *)listener;
    assert_null(update->error);
    for (size_t i = 0; i < update->removed_count; i++)
        viewer_remove(&player->viewer, update->removed[i]);
    for (const EncodedChunk *each = update->added; each < update->added + update->added_count;
         each++)
        viewer_add(&player->viewer, each->key, each->mask, each->etag, each->content);
    if (update->is_commit)
        assert_whole(&player->viewer, update->commit.position, player->radius,
                     update->commit.fine_radius);
    if (update->is_commit && update->commit.settled)
        player->settled_at = update->commit.revision + 1;
}

static void on_freed(ViewListener *listener)
{
    ((Player *)listener)->is_freed = true;
}

static ViewState settle(Fixture *fixture, View *view, Player *player)
{
    while (view_state(view) == VIEW_READY) {
        view_advance(view, &fixture->account, 20 * KIB);
        player->is_awake = view_state(view) != VIEW_LOADING;
        run_until(fixture, &player->is_awake);
        if (view_state(view) == VIEW_LOADED)
            view_deliver(view);
    }
    return view_state(view);
}

TEST(a_view_loads_follows_an_edit_and_ends_empty)
{
    Fixture *fixture = *state;
    Player player = {{on_wake, on_update, on_freed}, .radius = 300};
    View *view = view_create(fixture->world, &player.listener);
    assert_int_equal(view_state(view), VIEW_IDLE);
    view_request(view, &(ViewRequest){.viewpoint = {.radius = player.radius, .near = 40}});
    settle(fixture, view, &player);
    const uint64_t untouched = viewer_find(&player.viewer, (ChunkKey){0})->etag;

    player.is_awake = false;
    const uint64_t revision = dig_at(fixture, 8);
    assert_true(player.is_awake);
    settle(fixture, view, &player);
    assert_int_equal(player.settled_at, revision + 1);
    assert_int_not_equal(viewer_find(&player.viewer, (ChunkKey){0})->etag, untouched);

    player.radius = 0;
    view_request(view, &(ViewRequest){0});
    assert_int_equal(settle(fixture, view, &player), VIEW_FINISHED);
    assert_int_equal(player.viewer.chunks.size, 0);
    view_end(view);
    assert_true(player.is_freed);
    viewer_free(&player.viewer);
}

TEST(a_view_that_ends_while_it_works_is_freed_later)
{
    Fixture *fixture = *state;
    Player player = {.listener = {NULL, NULL, on_freed}};
    View *view = view_create(fixture->world, &player.listener);
    view_request(view, &(ViewRequest){.viewpoint = {.radius = 300, .near = 40}});
    view_advance(view, &fixture->account, 0);
    view_end(view);
    assert_false(player.is_freed);
    run_until(fixture, &player.is_freed);
}

TEST(a_view_that_ends_before_it_delivers_is_freed_at_once)
{
    Fixture *fixture = *state;
    Player player = {.listener = {on_wake, NULL, on_freed}};
    View *view = view_create(fixture->world, &player.listener);
    view_request(view, &(ViewRequest){.viewpoint = {.radius = 300, .near = 40}});
    view_advance(view, &fixture->account, 0);
    run_until(fixture, &player.is_awake);
    assert_int_equal(view_state(view), VIEW_LOADED);
    view_end(view);
    assert_true(player.is_freed);
}

#define WITH_WORLD(test) cmocka_unit_test_setup_teardown(test, open_world, close_world)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_WORLD(a_read_waits_for_its_revision_and_a_cached_one_ends_at_once),
        WITH_WORLD(a_cancelled_read_stops_waiting),
        WITH_WORLD(a_watch_merges_what_is_not_taken_and_the_log_has_the_past),
        WITH_WORLD(a_view_loads_follows_an_edit_and_ends_empty),
        WITH_WORLD(a_view_that_ends_while_it_works_is_freed_later),
        WITH_WORLD(a_view_that_ends_before_it_delivers_is_freed_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
