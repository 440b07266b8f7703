#include "client/ray.h"

#include "client/connection.h"
#include "client/replies.gen.h"
#include "client/shape.h"
#include "client/vector.h"

static Decoder decode_ray, decode_rays;

static const Method ray_method = {"ray", TERRAIN_EVENT_RAY, sizeof(TerrainRayResult), decode_ray,
                                  EFFECT_READ};
static const Method rays_method = {"rays", TERRAIN_EVENT_RAYS, sizeof(TerrainRayBatch), decode_rays,
                                   EFFECT_READ};

static void pack_solids(Buffer *out, const Collection *list)
{
    const TerrainSolid *solids = list->source;
    pack_array(out, list->count);
    for (size_t i = 0; i < list->count; i++)
        wire_pack_solid(out, &(WireSolid){shape_to_wire(&solids[i].shape), (ShapeOp)solids[i].op});
}

Collection solids_to_wire(const TerrainSolid *solids, size_t count)
{
    return (Collection){count, .source = solids, pack_solids};
}

static void pack_rays(Buffer *out, const Collection *list)
{
    const TerrainRay *rays = list->source;
    pack_array(out, list->count);
    for (size_t i = 0; i < list->count; i++) {
        TerrainVec3 o = rays[i].origin;
        TerrainVec3 d = rays[i].direction;
        pack_doubles(out, (double[]){o.x, o.y, o.z, d.x, d.y, d.z, rays[i].t_max}, 7);
    }
}

WireRay ray_to_wire(const TerrainRay *ray)
{
    return (WireRay){from_public(ray->origin), from_public(ray->direction), ray->t_max};
}

static WireRayOptions options_to_wire(Requests *requests, const TerrainRayOptions *given)
{
    const TerrainRayOptions options = given ? *given : (TerrainRayOptions){0};
    return (WireRayOptions){
        .t_min = options.t_min,
        .mode = (RayMode)options.mode,
        .surface = options.surface == TERRAIN_FIELD ? SURFACE_FIELD : SURFACE_MESH,
        .lod = options.lod,
        .shapes = solids_to_wire(options.shapes, options.shape_count),
        .has_shapes = options.shape_count > 0,
        .moment = request_moment(requests, options.moment),
    };
}

static void write_ray(TerrainClient *client, const TerrainRay *ray,
                      const TerrainRayOptions *options, Recipient recipient)
{
    Buffer *out = request_begin(&client->requests, &ray_method, recipient);
    const WireRayArgs args = {ray_to_wire(ray), options_to_wire(&client->requests, options)};
    wire_pack_ray_args(out, &args);
}

static void write_rays(TerrainClient *client, const TerrainRay *rays, size_t count,
                       const TerrainRayOptions *options, Recipient recipient)
{
    Buffer *out = request_begin(&client->requests, &rays_method, recipient);
    const WireRaysArgs args = {{count, .source = rays, pack_rays},
                               options_to_wire(&client->requests, options)};
    wire_pack_rays_args(out, &args);
}

TerrainRayResult *terrain_ray(TerrainClient *client, const TerrainRay *ray,
                              const TerrainRayOptions *options, TerrainError *error)
{
    write_ray(client, ray, options, TO_CALLER);
    return client_call(client, error);
}

TerrainRequest terrain_send_ray(TerrainClient *client, const TerrainRay *ray,
                                const TerrainRayOptions *options)
{
    write_ray(client, ray, options, TO_POLL);
    return request_send(&client->requests);
}

TerrainRayBatch *terrain_rays(TerrainClient *client, const TerrainRay *rays, size_t count,
                              const TerrainRayOptions *options, TerrainError *error)
{
    write_rays(client, rays, count, options, TO_CALLER);
    return client_call(client, error);
}

TerrainRequest terrain_send_rays(TerrainClient *client, const TerrainRay *rays, size_t count,
                                 const TerrainRayOptions *options)
{
    write_rays(client, rays, count, options, TO_POLL);
    return request_send(&client->requests);
}

void copy_first_hit(Reply *reply, const WireFirstHit *wire, TerrainRayResult *result)
{
    TerrainHit *hit = wire->has_hit ? reply_allocate(reply, 1, sizeof *hit) : NULL;
    result->inside = wire->inside;
    result->hit = hit;
    if (!hit)
        return;
    hit->t = wire->hit.t;
    hit->position = to_public(wire->hit.position);
    hit->normal = to_public(wire->hit.normal);
    hit->material = copy_text(reply, wire->hit.material);
    hit->entering = wire->hit.entering;
    hit->shape = wire->hit.has_shape ? (int)in_range(reply, wire->hit.shape, 0, INT32_MAX) : -1;
}

static void copy_spans(Reply *reply, Collection list, TerrainRayResult *result)
{
    TerrainSpan *spans = reply_allocate(reply, list.count, sizeof *spans);
    for (size_t i = 0; spans && i < list.count; i++) {
        WireSpan span;
        wire_decode_span(reply, &list.values[i], &span);
        spans[i] = (TerrainSpan){span.at[0], span.at[1]};
    }
    result->spans = spans;
    result->span_count = list.count;
}

static void copy_answer(Reply *reply, const WireRayResults *answer, TerrainRayResult *result)
{
    if (answer->ray_mode == RAY_ANY)
        result->blocked = answer->any.blocked;
    else if (answer->ray_mode == RAY_SPANS)
        copy_spans(reply, answer->spans.spans, result);
    else
        copy_first_hit(reply, &answer->first, result);
}

static void decode_ray(Reply *reply, const Value *value, void *result)
{
    TerrainRayResult *ray = result;
    WireRayResult wire;
    wire_decode_ray_result(reply, value, &wire);
    ray->revision = wire.revision;
    copy_answer(reply, &wire.answer, ray);
}

static void decode_rays(Reply *reply, const Value *value, void *result)
{
    WireRaysResult wire;
    wire_decode_rays_result(reply, value, &wire);
    TerrainRayResult *results = reply_allocate(reply, wire.results.count, sizeof *results);
    for (size_t i = 0; results && i < wire.results.count; i++) {
        WireRayOutcome outcome;
        wire_decode_ray_outcome(reply, &wire.results.values[i], &outcome);
        results[i].revision = wire.revision;
        results[i].error = copy_error(reply, outcome.error);
        copy_answer(reply, &outcome.answer, &results[i]);
    }
    *(TerrainRayBatch *)result = (TerrainRayBatch){wire.revision, wire.results.count, results};
}
