/* `hello` and `ticket`. */
#include "core/lattice.h"
#include "engine/edit/debris.h"
#include "engine/ground/prefab.h"
#include "engine/query/memo.h"
#include "engine/revert.h"
#include "server/limits.h"
#include "server/methods/methods.gen.h"
#include "server/methods/stream.h"
#include "server/session/access.h"
#include "server/session/quota.h"
#include "server/session/task.h"

static void pack_materials(Buffer *out, const Collection *collection)
{
    const Materials *materials = collection->source;
    MapWriter map = map_begin(out);
    for (int id = 0; id < MATERIAL_COUNT; id++) {
        if (!material_exists(materials, id))
            continue;
        const uint8_t *color = materials->by_id[id].color;
        map_key(&map, materials->by_id[id].name);
        const WireMaterial material = {id,
                                       {{color[0], color[1], color[2]}},
                                       true,
                                       .has_unbreakable = materials->by_id[id].is_unbreakable};
        wire_pack_material(out, &material);
    }
    map_end(&map);
}

static void pack_limits(Buffer *out, const Collection *collection)
{
    const Service *service = collection->source;
    const Count limits[] = {
        {"message_bytes", MAX_MESSAGE_BYTES},
        {"message_elements", MAX_MESSAGE_ELEMENTS},
        {"message_depth", FRAME_MAX_DEPTH},
        {"reply_bytes", MAX_REPLY_BYTES},
        {"connections", quota_guest_limit(service)},
        {"in_flight", MAX_IN_FLIGHT},
        {"queued_chunks", MAX_QUEUED_CHUNKS},
        {"unsent_bytes", MAX_UNSENT_BYTES},
        {"rays", MAX_RAYS},
        {"points", MAX_POINTS},
        {"shapes", MAX_SHAPES},
        {"bodies", MAX_BODIES},
        {"moving_shapes", MAX_MOVING_SHAPES},
        {"body_cells", MAX_BODY_CELLS},
        {"motion_cells", MAX_MOTION_CELLS},
        {"ray_chunks", (uint64_t)ray_chunk_limit(world_cell_size(service->world))},
        {"brushes", MAX_BRUSHES},
        {"brush_cells", MAX_BRUSH_CELLS},
        {"blend_cells", MAX_BRUSH_BLEND},
        {"edit_bricks", MAX_EDIT_BRICKS},
        {"depth_cells", MAX_BRUSH_DEPTH},
        {"listed_materials", MAX_LISTED_MATERIALS},
        {"loose_samples", MAX_LOOSE_SAMPLES},
        {"pieces", MAX_PIECES},
        {"debris_bytes", MAX_DEBRIS_BYTES},
        {"prefab_cells", MAX_PREFAB_SIDE},
        {"prefab_samples", MAX_PREFAB_SAMPLES},
        {"prefab_bytes", MAX_PREFAB_BYTES},
        {"listed_revisions", MAX_LISTED_REVISIONS},
        {"reverted_edits", MAX_REVERTED_EDITS},
        {"reverted_bricks", MAX_REVERTED_BRICKS},
        {"label_bytes", MAX_LABEL_BYTES},
        {"watches", MAX_WATCHES},
        {"views", MAX_VIEWS},
        {"view_chunks", MAX_VIEW_CHUNKS},
        {"kept_chunks", MAX_KEPT_CHUNKS},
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
        {"heartbeat_ms", MAX_HEARTBEAT_MS},
        {"client_bytes", service->config->server.client_bytes},
    };
    pack_counts(out, limits, COUNT_OF(limits));
}

static WirePlayer describe_player(const Claims *claims)
{
    const Bounds *bounds = &claims->bounds;
    const Box box = bounds->box;
    return (WirePlayer){
        .subject = text_of(claims->subject),
        .expires_in = (double)MAX(claims->expires_at - clock_date(), 0) / 1e6,
        .box = {{box.min.x, box.min.y, box.min.z, box.max.x, box.max.y, box.max.z}},
        .has_box = bounds->has_box,
        .max_radius = bounds->max_radius,
        .has_max_radius = isfinite(bounds->max_radius),
        .max_near = bounds->max_near,
        .max_views = bounds->max_views,
        .max_rate = bounds->max_rate,
        .has_max_rate = isfinite(bounds->max_rate),
    };
}

static WireSpawn describe_spawn(const Session *session)
{
    const Service *service = session->service;
    const Bounds *bounds = &session->claims.bounds;
    const Sight sight = spawn_place(service->world, service->sight,
                                    bounds->has_box ? &bounds->box : NULL, bounds->max_radius);
    return (WireSpawn){sight.position, sight.look, sight.radius, sight.center,
                       .has_center = sight.is_planet};
}

bool method_hello(Call *call, const WireHelloArgs *args)
{
    Service *service = call->session->service;
    Secret pass = {""};
    if (args->has_token) {
        const Bytes token = {args->token.bytes, args->token.size};
        if (!access_present(call->session, token, &pass, &call->error))
            return false;
        streams_apply_bounds(call->session);
    }

    const WorldConfig *world = &service->config->world;
    const bool may_view = call->session->role >= ROLE_VIEW;
    const WireSpawn spawn = may_view ? describe_spawn(call->session) : (WireSpawn){0};
    const WireInfo info = {
        .map = {world->map.bounds.min, world->map.bounds.max},
        .has_map = world->map.pixels[0] > 0,
        .token = text_of(pass.text),
        .has_token = pass.text[0] != 0,
        .protocol = PROTOCOL_VERSION,
        .version = text_of(TERRAIN_VERSION),
        .role = call->session->role,
        .revision = world_revision(call->world),
        .epoch = text_of(world_epoch(call->world)),
        .cell_size = world->field.cell_size,
        .max_lod = MAX_LOD,
        .transition_width = (double)world->transition_width / CELL_UNITS,
        .materials = {.source = world_materials(call->world), pack_materials},
        .limits = {.source = service, pack_limits},
        .lattice = LATTICE_VERSION,
        .has_lattice = true,
        .ground = text_of(service->ground),
        .has_ground = true,
        .player = describe_player(&call->session->claims),
        .has_player = call->session->credential == CREDENTIAL_PLAYER_TOKEN,
        .spawn = spawn,
        .has_spawn = may_view,
    };
    wire_pack_info(call_reply(call), &info);
    return true;
}

bool method_ticket(Call *call)
{
    const Secret ticket = tokens_issue_ticket(&call->session->service->tokens);
    wire_pack_ticket_result(call_reply(call), &(WireTicketResult){text_of(ticket.text)});
    return true;
}
