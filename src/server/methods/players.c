/* `grant` and `revoke`. Both go by the player's cutoff in the store, so that a token which one
 * daemon grants counts as later than a revocation which another has acknowledged. */
#include "server/methods/methods.gen.h"
#include "server/session/task.h"

typedef struct PlayerTask {
    Task task;
    Revocation revocation;
    Claims claims; /* `revoke` uses only the subject */
    double ttl;
} PlayerTask;

static bool cannot_cancel(Task *task)
{
    (void)task;
    return false;
}

static PlayerTask *create(Call *call, const TaskKind *kind, Text subject)
{
    if (!subject_is_plain_text((Bytes){subject.bytes, subject.size})) {
        error_set(&call->error, ERROR_BAD_REQUEST, "subject must be " SUBJECT_RULE);
        return NULL;
    }
    PlayerTask *player = task_create(call, kind, sizeof *player);
    if (player) {
        memcpy(player->claims.subject, subject.bytes, subject.size);
        player->revocation.subject = claims_subject(&player->claims);
    }
    return player;
}

static void write_grant(Task *task, Buffer *out)
{
    PlayerTask *player = (PlayerTask *)task;
    const Service *service = task->session->service;
    Claims *claims = &player->claims;
    claims->granted_after = world_cutoff(service->world, claims_subject(claims));
    claims->issued_at = clock_date();
    claims->expires_at = claims->issued_at + (int64_t)(player->ttl * 1e6);
    Buffer token = {0};
    jwt_write(&service->tokens.signing_key, claims, &token);
    wire_pack_grant_result(out, &(WireGrantResult){{(const char *)token.data, token.size}});
    out->failed |= token.failed;
    buffer_free(&token);
}

/* Logins go on while the store is down. The cutoff in memory can only be too early, and then the
 * token is refused later, which is safe. */
static void on_cutoff_read(Revocation *revocation)
{
    task_finish(&CONTAINER_OF(revocation, PlayerTask, revocation)->task, true);
}

static Bounds read_bounds(const WireGrantArgs *args)
{
    const Bounds by_default = DEFAULT_BOUNDS;
    const double *box = args->box.at;
    return (Bounds){
        .has_box = args->has_box,
        .box = {vec3(box[0], box[1], box[2]), vec3(box[3], box[4], box[5])},
        .max_radius = args->has_max_radius ? args->max_radius : by_default.max_radius,
        .max_near = args->has_max_near ? args->max_near : by_default.max_near,
        .max_views = args->has_max_views ? (double)args->max_views : by_default.max_views,
        .max_rate = args->has_max_rate ? args->max_rate : by_default.max_rate,
    };
}

bool method_grant(Call *call, const WireGrantArgs *args)
{
    static const TaskKind kind = {.write_result = write_grant, .cancel = cannot_cancel};
    if (args->role != ROLE_VIEW && args->role != ROLE_READ)
        return FAIL(&call->error, ERROR_BAD_REQUEST, "role must be view or read");
    PlayerTask *player = create(call, &kind, args->subject);
    if (!player)
        return false;
    player->ttl = args->ttl;
    player->claims.role = args->role;
    player->claims.bounds = read_bounds(args);
    if (!claims_agree(&player->claims, ERROR_BAD_REQUEST, &call->error)) {
        task_destroy(&player->task);
        return false;
    }
    player->revocation.ended = on_cutoff_read;
    if (!task_enlist(&player->task, 0))
        return true;
    if (world_problem(call->world))
        task_finish(&player->task, true);
    else
        world_revoke(call->world, &player->revocation);
    return true;
}

static void write_nothing(Task *task, Buffer *out)
{
    (void)task;
    wire_pack_empty(out);
}

static void on_revoked(Revocation *revocation)
{
    Task *task = &CONTAINER_OF(revocation, PlayerTask, revocation)->task;
    task->read.error = revocation->error;
    task_finish(task, revocation->error.code == ERROR_NONE);
}

bool method_revoke(Call *call, const WireRevokeArgs *args)
{
    static const TaskKind kind = {.write_result = write_nothing, .cancel = cannot_cancel};
    PlayerTask *player = create(call, &kind, args->subject);
    if (!player)
        return false;
    player->revocation.cutoff = clock_date() + CLOCK_SKEW;
    player->revocation.ended = on_revoked;
    if (task_enlist(&player->task, 0))
        world_revoke(call->world, &player->revocation);
    return true;
}
