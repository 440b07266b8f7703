/* Fails each allocation of a request in turn. The linker sends this project's calls here. */
#include <stdatomic.h>
#include <unistd.h>

#include "support/host.h"
#include "support/test.h"
#include "wire/frame.h"
#include "wire/messages.gen.h"

static atomic_long countdown;

// NOLINTBEGIN: the linker and libc chose these names
#define WRAP(name, parameters, arguments)                                                          \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters;                                                                \
    void *__wrap_##name parameters                                                                 \
    {                                                                                              \
        return atomic_fetch_sub(&countdown, 1) == 1 ? NULL : __real_##name arguments;              \
    }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))

/* Each try makes a new world, and none of them has to outlast a crash. */
#define SKIP_SYNC(name)                                                                            \
    int name(int descriptor)                                                                       \
    {                                                                                              \
        (void)descriptor;                                                                          \
        return 0;                                                                                  \
    }

SKIP_SYNC(fsync)
SKIP_SYNC(fdatasync)
// NOLINTEND

typedef struct Answer {
    size_t size;
    uint8_t bytes[256 * 1024];
} Answer;

static Buffer chunk_request(void)
{
    Buffer out = {0};
    rpc_begin_request(&out, 1, "chunk");
    wire_pack_chunk_args(&out,
                         &(WireChunkArgs){.key.lod = 1, .mask = 21, .format = FORMAT_MESHOPT});
    return out;
}

static WireShape ball_at(const Vec3 *center)
{
    return (WireShape){KIND_SPHERE, *center, 3, .has_center = true, .has_radius = true};
}

static void pack_solid_ball(Buffer *out, const Collection *list)
{
    pack_array(out, 1);
    wire_pack_solid(out, &(WireSolid){ball_at(list->source), OP_ADD});
}

static void pack_digging_ball(Buffer *out, const Collection *list)
{
    pack_array(out, 1);
    wire_pack_brush(out,
                    &(WireBrush){ball_at(list->source), .op = BRUSH_SUBTRACT, .has_shape = true});
}

static Buffer ray_request(Surface surface)
{
    Buffer out = {0};
    rpc_begin_request(&out, 1, "ray");
    const Vec3 center = vec3(12, 30, 12);
    const WireRayArgs args = {
        .ray = {vec3(12, 40, 12), vec3(0, -1, 0), 70},
        .options.mode = RAY_SPANS,
        .options.surface = surface,
        .options.shapes = {.source = &center, pack_solid_ball},
        .options.has_shapes = true,
    };
    wire_pack_ray_args(&out, &args);
    return out;
}

static Buffer edit_request(const char *id, Vec3 center)
{
    Buffer out = {0};
    rpc_begin_request(&out, 1, "edit");
    wire_pack_edit_args(
        &out, &(WireEditArgs){{.source = &center, pack_digging_ball}, text_of(id), .has_id = true});
    return out;
}

static Buffer copy_request(void)
{
    Buffer out = {0};
    rpc_begin_request(&out, 1, "copy");
    wire_pack_copy_args(&out, &(WireCopyArgs){.box = {vec3(6, 6, 6), vec3(12, 12, 12)}});
    return out;
}

static void pack_one_etag(Buffer *out, const Collection *list)
{
    (void)list;
    pack_array(out, 1);
    pack_string(out, "0123456789abcdef");
}

static Buffer request_for_view(void)
{
    Buffer out = {0};
    rpc_begin_request(&out, 1, "view");
    wire_pack_view_args(&out, &(WireViewArgs){vec3(12, 9, 12), 24, .format = FORMAT_MESHOPT,
                                              .have.pack = pack_one_etag, .has_have = true});
    return out;
}

static Buffer request_for_watch(void)
{
    Buffer out = {0};
    rpc_begin_request(&out, 1, "watch");
    wire_pack_watch_args(&out, &(WireWatchArgs){.box.max = vec3(30, 30, 30), .has_since = true});
    return out;
}

static void ask(Server *server, const Buffer *request, Answer *answer)
{
    answer->size = host_exchange(server, (Bytes){request->data, request->size}, answer->bytes,
                                 sizeof answer->bytes, 60 * SECOND);
}

static bool are_same(const Answer *a, const Answer *b)
{
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

static size_t count_of(const Answer *answer, const char *text)
{
    size_t count = 0;
    for (size_t at = 0; at + strlen(text) <= answer->size; at++)
        count += memcmp(answer->bytes + at, text, strlen(text)) == 0;
    return count;
}

/* A view's chunks come in other batches once they are cached. */
static bool settle_alike(const Answer *a, const Answer *b)
{
    return count_of(a, "settled\xc3") == 1 && count_of(a, "etag") == count_of(b, "etag");
}

static bool is_refused(const Answer *answer)
{
    return answer->size == 0 || count_of(answer, "busy") > 0;
}

/* A connection that is closed for want of memory may have been sent the start of a view. */
static bool did_not_settle(const Answer *answer)
{
    return count_of(answer, "settled\xc3") == 0;
}

typedef struct Judge {
    bool (*has_failed_cleanly)(const Answer *answer);
    bool (*agree)(const Answer *found, const Answer *expected);
} Judge;

static const Judge as_reply = {is_refused, are_same};
static const Judge as_view = {did_not_settle, settle_alike};

/* Fails the nth allocation of a request, in a new world with one edit. Then sends the request
 * again, and fetches a chunk. Returns false if the request made fewer allocations than that. */
static bool try_with_failure(const Buffer *request, long nth, Answer answers[3])
{
    Server *server =
        host_open("[server]\ncache = 8MiB\n[world]\nsource = plane\n[plane]\nheight = 9.5\n");
    Buffer dig = edit_request("first", vec3(12, 9, 12));
    Buffer chunk = chunk_request();
    ask(server, &dig, &answers[0]);
    countdown = nth;
    ask(server, request, &answers[0]);
    bool has_failed = atomic_exchange(&countdown, 0) <= 0;
    ask(server, request, &answers[1]);
    ask(server, &chunk, &answers[2]);
    assert_int_equal(host_bytes_held(server), 0);
    buffer_free(&dig);
    buffer_free(&chunk);
    host_close(server);
    return has_failed;
}

static void fail_each_allocation(Buffer request, Judge judge)
{
    static Answer expected[3];
    static Answer found[3];
    assert_false(try_with_failure(&request, INT32_MAX, expected));
    assert_non_null(memmem(expected[0].bytes, expected[0].size, "revision", 8));
    long nth = 1;
    for (; try_with_failure(&request, nth, found); nth++) {
        EXPECT(judge.has_failed_cleanly(&found[0]) || judge.agree(&found[0], &expected[0]),
               "a wrong reply at %ld: %.*s", nth, (int)found[0].size, found[0].bytes);
        EXPECT(judge.agree(&found[1], &expected[1]) && are_same(&found[2], &expected[2]),
               "lasting harm at %ld", nth);
    }
    print_message("%ld allocations\n", nth - 1);
    assert_true(nth > 6);
    buffer_free(&request);
}

TEST(a_chunk_survives_any_failed_allocation)
{
    fail_each_allocation(chunk_request(), as_reply);
}

TEST(a_ray_survives_any_failed_allocation)
{
    fail_each_allocation(ray_request(SURFACE_MESH), as_reply);
    fail_each_allocation(ray_request(SURFACE_FIELD), as_reply);
}

TEST(an_edit_survives_any_failed_allocation)
{
    fail_each_allocation(edit_request("second", vec3(15, 9, 15)), as_reply);
}

TEST(a_copy_survives_any_failed_allocation)
{
    fail_each_allocation(copy_request(), as_reply);
}

TEST(a_view_survives_any_failed_allocation)
{
    fail_each_allocation(request_for_view(), as_view);
}

TEST(a_watch_survives_any_failed_allocation)
{
    fail_each_allocation(request_for_watch(), as_reply);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chunk_survives_any_failed_allocation),
        cmocka_unit_test(a_ray_survives_any_failed_allocation),
        cmocka_unit_test(a_copy_survives_any_failed_allocation),
        cmocka_unit_test(a_view_survives_any_failed_allocation),
        cmocka_unit_test(a_watch_survives_any_failed_allocation),
        cmocka_unit_test(an_edit_survives_any_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
