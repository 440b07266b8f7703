/* The public calls for players' tokens. */
#include "client/connection.h"
#include "client/replies.gen.h"

static Decoder decode_token;

/* Both are safe to send again on a new connection, as a read is. */
static const Method grant_method = {"grant", TERRAIN_EVENT_TOKEN, sizeof(TerrainToken),
                                    decode_token, EFFECT_READ};
static const Method revoke_method = {"revoke", TERRAIN_EVENT_DONE, 0, NULL, EFFECT_READ};

enum {
    DEFAULT_TTL = 3600
};

static void decode_token(Reply *reply, const Value *value, void *result)
{
    WireGrantResult wire;
    wire_decode_grant_result(reply, value, &wire);
    ((TerrainToken *)result)->text = copy_text(reply, wire.token);
}

static void write_grant(Requests *requests, const TerrainGrant *grant, Recipient recipient)
{
    const TerrainBox box = grant->box ? *grant->box : (TerrainBox){0};
    const WireGrantArgs args = {
        .subject = text_of(grant->subject ? grant->subject : ""),
        .ttl = grant->ttl != 0 ? grant->ttl : DEFAULT_TTL,
        .role = grant->may_read ? ROLE_READ : ROLE_VIEW,
        .box = {{box.min.x, box.min.y, box.min.z, box.max.x, box.max.y, box.max.z}},
        .has_box = grant->box != NULL,
        .max_radius = grant->max_radius,
        .has_max_radius = grant->max_radius != 0,
        .max_near = grant->max_near,
        .has_max_near = grant->max_near != 0,
        .max_views = grant->max_views,
        .has_max_views = grant->max_views != 0,
        .max_rate = grant->max_rate,
        .has_max_rate = grant->max_rate != 0,
    };
    wire_pack_grant_args(request_begin(requests, &grant_method, recipient), &args);
}

TerrainToken *terrain_grant(TerrainClient *client, const TerrainGrant *grant, TerrainError *error)
{
    write_grant(&client->requests, grant, TO_CALLER);
    return client_call(client, error);
}

TerrainRequest terrain_send_grant(TerrainClient *client, const TerrainGrant *grant)
{
    write_grant(&client->requests, grant, TO_POLL);
    return request_send(&client->requests);
}

static void write_revoke(Requests *requests, const char *subject, Recipient recipient)
{
    wire_pack_revoke_args(request_begin(requests, &revoke_method, recipient),
                          &(WireRevokeArgs){text_of(subject ? subject : "")});
}

bool terrain_revoke(TerrainClient *client, const char *subject, TerrainError *error)
{
    write_revoke(&client->requests, subject, TO_CALLER);
    return client_call_succeeds(client, error);
}

TerrainRequest terrain_send_revoke(TerrainClient *client, const char *subject)
{
    write_revoke(&client->requests, subject, TO_POLL);
    return request_send(&client->requests);
}

void terrain_set_token(TerrainClient *client, const char *token)
{
    login_set_token(&client->login, token ? token : "");
}

void terrain_on_token_wanted(TerrainClient *client, TerrainTokenWanted *wanted, void *context)
{
    client->login.wanted = wanted;
    client->login.context = context;
}
