/* `hello` and `ticket`. */
#include "engine/query/memo.h"
#include "server/limits.h"
#include "server/methods/methods.h"
#include "server/session/task.h"

static void put_materials(Buffer *out, const Materials *materials)
{
    size_t count = 0;
    for (int id = 0; id < MATERIAL_COUNT; id++)
        count += material_exists(materials, id);
    put_map(out, "materials", count);
    for (int id = 0; id < MATERIAL_COUNT; id++) {
        if (!material_exists(materials, id))
            continue;
        put_map(out, materials->by_id[id].name, 2);
        put_int(out, "id", id);
        put_array(out, "color", 3);
        for (int channel = 0; channel < 3; channel++)
            pack_uint(out, materials->by_id[id].color[channel]);
    }
}

static void put_limits(Buffer *out, const Service *service)
{
    const Count limits[] = {
        {"message_bytes", MAX_MESSAGE_BYTES},
        {"message_elements", MAX_MESSAGE_ELEMENTS},
        {"message_depth", FRAME_MAX_DEPTH},
        {"reply_bytes", MAX_REPLY_BYTES},
        {"connections", service->connections->limit},
        {"in_flight", MAX_IN_FLIGHT},
        {"queued_chunks", MAX_QUEUED_CHUNKS},
        {"unsent_bytes", MAX_UNSENT_BYTES},
        {"rays", MAX_RAYS},
        {"points", MAX_POINTS},
        {"shapes", MAX_SHAPES},
        {"body_cells", MAX_BODY_CELLS},
        {"ray_chunks", (uint64_t)ray_chunk_limit(world_cell_size(service->world))},
        {"brushes", MAX_BRUSHES},
        {"brush_cells", MAX_BRUSH_CELLS},
        {"blend_cells", MAX_BRUSH_BLEND},
        {"edit_bricks", MAX_EDIT_BRICKS},
        {"label_bytes", MAX_LABEL_BYTES},
        {"watches", MAX_WATCHES},
        {"views", MAX_VIEWS},
        {"view_chunks", MAX_VIEW_CHUNKS},
        {"http_head_bytes", MAX_HTTP_HEAD},
        {"log_entries", MAX_LOG_ENTRIES},
        {"revision_wait_ms", REVISION_WAIT_MS},
        {"store_wait_ms", STORE_WAIT_MS},
        {"ticket_ms", TICKET_MS},
        {"history_ms", (uint64_t)(service->config->server.history_seconds * 1000)},
        {"history_bytes", service->config->server.history_bytes},
        {"stranger_message_bytes", STRANGER_MESSAGE_BYTES},
        {"guest_message_bytes", GUEST_MESSAGE_BYTES},
        {"stranger_ms", STRANGER_DEADLINE_MS},
        {"timeout_ms", (uint64_t)(service->config->server.timeout_seconds * 1000)},
        {"heartbeat_ms", PING_MS},
        {"client_bytes", service->config->server.client_bytes},
    };
    pack_string(out, "limits");
    pack_counts(out, limits, COUNT_OF(limits));
}

bool method_hello(Call *call)
{
    static const char *const keys[] = {"token", NULL};
    Service *service = call->session->service;
    Secret pass = {""};
    Args args = args_open(call->args, keys, 0, &call->error);
    Text token;
    if (args_text(args, "token", MAX_MESSAGE_BYTES, &token)) {
        Role role = tokens_accept(&service->tokens, token.bytes, token.size, &pass);
        if (role == ROLE_NONE)
            return FAIL(&call->error, ERROR_UNAUTHORIZED, "the token is not one of this world's");
        session_grant(call->session, role);
    }
    if (!args_ok(args))
        return false;

    const WorldConfig *world = &service->config->world;
    Buffer *out = call_reply(call);
    pack_map(out, 10 + (pass.text[0] != 0) + (world->map.pixels[0] > 0));
    if (world->map.pixels[0] > 0) {
        put_map(out, "map", 2);
        put_vec3(out, "min", world->map.bounds.min);
        put_vec3(out, "max", world->map.bounds.max);
    }
    if (pass.text[0])
        put_string(out, "token", pass.text);
    put_uint(out, "protocol", PROTOCOL_VERSION);
    put_string(out, "version", TERRAIN_VERSION);
    put_string(out, "role", role_names[call->session->role]);
    put_uint(out, "revision", world_revision(call->world));
    put_string(out, "epoch", world_epoch(call->world));
    put_double(out, "cell_size", world->field.cell_size);
    put_uint(out, "max_lod", MAX_LOD);
    put_double(out, "transition_width", (double)world->transition_width / CELL_UNITS);
    put_materials(out, world_materials(call->world));
    put_limits(out, service);
    return true;
}

bool method_ticket(Call *call)
{
    static const char *const keys[] = {NULL};
    if (!args_ok(args_open(call->args, keys, 0, &call->error)))
        return false;
    Buffer *out = call_reply(call);
    pack_map(out, 1);
    put_string(out, "ticket", tokens_issue_ticket(&call->session->service->tokens).text);
    return true;
}
