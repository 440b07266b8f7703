/* libterrain through HAProxy. tests/e2e/certificates.py starts the servers, and names them and the
 * files of authorities in the environment. */
#include "client/vector.h"
#include "core/chunk_table.h"
#include "support/daemon.h"
#include "support/trickle.h"

#define BEGIN "-----BEGIN CERTIFICATE-----"
#define END "-----END CERTIFICATE-----"

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    EXPECT(value, "$%s is not set", name);
    return value;
}

static Path address_of(const char *host, const char *port_setting)
{
    Path address;
    snprintf(address.text, sizeof address.text, "%s:%s", host, setting(port_setting));
    return address;
}

static TerrainNetwork trusting(const char *file_setting)
{
    return (TerrainNetwork){.ca_file = setting(file_setting)};
}

static TerrainClient *connect_to(Path address, TerrainNetwork network)
{
    TerrainError error;
    TerrainClient *client =
        terrain_connect_over(&(TerrainOptions){.address = address.text}, &network, &error);
    EXPECT(client, "%s", error.message);
    return client;
}

static void expect_refusal(Path address, TerrainNetwork network, const char *part)
{
    TerrainError error;
    assert_null(terrain_connect_over(&(TerrainOptions){.address = address.text}, &network, &error));
    assert_contains(error.message, part);
}

typedef struct Held {
    ChunkKey key;
    uint64_t etag;
} Held;

static void apply(ChunkTable *held, const TerrainCommit *commit)
{
    for (size_t i = 0; i < commit->removed_count; i++)
        ((Held *)chunk_table_get(held, key_from_public(commit->removed[i])))->etag = 0;
    for (const TerrainChunk *each = commit->added; each < commit->added + commit->added_count;
         each++)
        ((Held *)chunk_table_get(held, key_from_public(each->key)))->etag =
            strtoull(each->etag, NULL, 16);
}

/* Sums the etags of the chunks that a new view holds once it has settled. */
static uint64_t stream(TerrainClient *client, uint32_t id, double x)
{
    REQUIRE(terrain_view(client, &(TerrainView){{x, 0, 0}, .radius = 60, .id = id}, NULL));
    ChunkTable held = {.entry_size = sizeof(Held)};
    for (bool settled = false; !settled;) {
        TerrainEvent event;
        REQUIRE(terrain_poll(client, 60000, &event) && event.type == TERRAIN_EVENT_COMMIT);
        if (event.commit->id == id) {
            apply(&held, event.commit);
            settled = event.commit->settled;
        }
        terrain_free(event.result);
    }
    uint64_t sum = 0;
    for (size_t i = 0; i < held.count; i++)
        sum += ((Held *)chunk_table_at(&held, i))->etag;
    chunk_table_free(&held);
    return sum;
}

TEST(a_view_streams_over_tls_and_goes_on_after_a_cut)
{
    assert_true(terrain_has_tls());
    TerrainClient *plain = connect_to(address_of("127.0.0.1", "PLAIN_PORT"), (TerrainNetwork){0});
    terrain_set_lattice(plain, false);
    const uint64_t expected[] = {stream(plain, 1, 0), stream(plain, 2, 900)};
    terrain_close(plain);
    const char *const ports[] = {"GOOD_PORT", "TLS_1_2_PORT"};
    for (size_t i = 0; i < COUNT_OF(ports); i++) {
        TerrainClient *client = connect_to(address_of("tls://localhost", ports[i]), trusting("CA"));
        terrain_set_lattice(client, false);
        assert_true(stream(client, 1, 0) == expected[0]);
        assert_true(terrain_traffic(client).bytes_received > 200000);
        system_shut_down(terrain_socket(client));
        assert_true(stream(client, 2, 900) == expected[1]);
        assert_int_equal(terrain_traffic(client).connections, 2);
        terrain_close(client);
    }
}

TEST(records_may_be_split_anywhere_and_a_request_may_take_many)
{
    static TerrainRay rays[3000];
    for (size_t i = 0; i < COUNT_OF(rays); i++)
        rays[i] = (TerrainRay){{0, 900, 0}, {0, 1, 0}, 1};
    Trickle trickle;
    const TerrainTransport transport =
        trickle_start(&trickle, address_of("127.0.0.1", "GOOD_PORT").text, 61);
    TerrainClient *client = connect_to((Path){"TLS://localhost:1"},
                                       (TerrainNetwork){setting("CA"), .transport = &transport});
    assert_string_equal(trickle.asked_for, "localhost:1");
    TerrainRayBatch *batch = terrain_rays(client, rays, COUNT_OF(rays), NULL, NULL);
    REQUIRE(batch && batch->count == COUNT_OF(rays));
    terrain_free(batch);
    terrain_close(client);
    tcp_free(&trickle.tcp);
}

TEST(the_certificate_must_be_for_the_host)
{
    terrain_close(connect_to(address_of("tls://127.0.0.1", "GOOD_PORT"), trusting("CA")));
    expect_refusal(address_of("tls://localhost", "OTHER_NAME_PORT"), trusting("CA"),
                   "not for the name localhost");
    expect_refusal(address_of("tls://127.0.0.1", "OTHER_NAME_PORT"), trusting("CA"),
                   "not for the name 127.0.0.1");
}

TEST(the_certificate_must_be_a_current_one_for_a_server_from_a_trusted_authority)
{
    const Path good = address_of("tls://localhost", "GOOD_PORT");
    expect_refusal(good, (TerrainNetwork){0}, "not trusted");
    expect_refusal(good, trusting("OTHER_CA"), "not trusted");
    expect_refusal(address_of("tls://localhost", "EXPIRED_PORT"), trusting("CA"), "expired");
    expect_refusal(address_of("tls://localhost", "CLIENT_ONLY_PORT"), trusting("CA"),
                   "not trusted");
    expect_refusal(address_of("tls://localhost", "FORGED_PORT"), trusting("CA"), "not trusted");

    TerrainClient *client =
        terrain_open(&(TerrainOptions){.address = good.text, .timeout_ms = -1}, NULL, NULL);
    TerrainEvent event;
    REQUIRE(terrain_poll(client, 30000, &event) && event.type == TERRAIN_EVENT_CLOSED);
    assert_contains(event.error.message, "not trusted");
    terrain_close(client);
}

TEST(a_self_signed_certificate_can_be_its_own_authority)
{
    const Path address = address_of("tls://localhost", "SELF_SIGNED_PORT");
    terrain_close(connect_to(address, trusting("SELF_SIGNED")));
    expect_refusal(address, trusting("CA"), "not trusted");
}

TEST(authorities_are_read_as_people_save_them_or_else_the_fault_is_named)
{
    const Path good = address_of("tls://localhost", "GOOD_PORT");
    Path untidy;
    snprintf(untidy.text, sizeof untidy.text, "%s/zürich bundle.pem", setting("FOLDER"));
    terrain_close(connect_to(good, (TerrainNetwork){.ca_file = untidy.text}));
    terrain_close(
        connect_to(good, (TerrainNetwork){setting("OTHER_CA"), setting("CA_TEXT"), NULL}));
    expect_refusal(good, trusting("DER_CA"), "no certificate in PEM");
    expect_refusal(good, (TerrainNetwork){.ca_file = "absent.pem"}, "absent.pem: No such file");
    expect_refusal(good, (TerrainNetwork){.ca_text = BEGIN "\nAAAA\n" END},
                   "1 of ca_text is damaged");
    expect_refusal(good, (TerrainNetwork){.ca_text = BEGIN END}, "damaged");
    expect_refusal(good, (TerrainNetwork){.ca_text = BEGIN}, "damaged");
}

TEST(a_port_without_tls_is_not_used)
{
    expect_refusal(address_of("tls://127.0.0.1", "PLAIN_PORT"), trusting("CA"), "is TLS served");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_view_streams_over_tls_and_goes_on_after_a_cut),
        cmocka_unit_test(records_may_be_split_anywhere_and_a_request_may_take_many),
        cmocka_unit_test(the_certificate_must_be_for_the_host),
        cmocka_unit_test(
            the_certificate_must_be_a_current_one_for_a_server_from_a_trusted_authority),
        cmocka_unit_test(a_self_signed_certificate_can_be_its_own_authority),
        cmocka_unit_test(authorities_are_read_as_people_save_them_or_else_the_fault_is_named),
        cmocka_unit_test(a_port_without_tls_is_not_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
