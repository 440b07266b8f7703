#include "client/ray.h"

#include "base/util.h"
#include "client/connection.h"
#include "client/shape.h"
#include "client/vector.h"
#include "wire/pack.h"

static Decoder decode_rays;

static const Method ray_method = {"ray", TERRAIN_EVENT_RAY, sizeof(TerrainRayResult), decode_ray,
                                  EFFECT_READ};
static const Method rays_method = {"rays", TERRAIN_EVENT_RAYS, sizeof(TerrainRayBatch), decode_rays,
                                   EFFECT_READ};

static void put_solids(Buffer *out, const TerrainSolid *solids, size_t count)
{
    static const char *const ops[] = {"add", "subtract", "intersect"};
    put_array(out, "shapes", count);
    for (size_t i = 0; i < count; i++) {
        write_shape(out, &solids[i].shape, 1);
        put_string(out, "op", (size_t)solids[i].op < COUNT_OF(ops) ? ops[solids[i].op] : "");
    }
}

void put_ray(Buffer *out, const TerrainRay *ray)
{
    put_vec3(out, "origin", from_public(ray->origin));
    put_vec3(out, "direction", from_public(ray->direction));
    put_double(out, "t_max", ray->t_max);
}

/* Leaves room in the map for `more_pairs`. */
static Buffer *begin_with_options(TerrainClient *client, const Method *method, Recipient recipient,
                                  const TerrainRayOptions *given, size_t more_pairs)
{
    static const char *const modes[] = {"first", "any", "spans"};
    TerrainRayOptions options = given ? *given : (TerrainRayOptions){0};
    Buffer *out = request_begin(&client->requests, method, recipient);
    pack_map(out, 6 + more_pairs);
    put_string(out, "mode", (size_t)options.mode < COUNT_OF(modes) ? modes[options.mode] : "");
    put_double(out, "t_min", options.t_min);
    put_int(out, "lod", options.lod);
    put_moment(&client->requests, options.moment);
    put_string(out, "surface", options.surface == TERRAIN_FIELD ? "field" : "mesh");
    put_solids(out, options.shapes, options.shape_count);
    return out;
}

static void write_ray(TerrainClient *client, const TerrainRay *ray,
                      const TerrainRayOptions *options, Recipient recipient)
{
    put_ray(begin_with_options(client, &ray_method, recipient, options, 3), ray);
}

static void write_rays(TerrainClient *client, const TerrainRay *rays, size_t count,
                       const TerrainRayOptions *options, Recipient recipient)
{
    Buffer *out = begin_with_options(client, &rays_method, recipient, options, 1);
    put_array(out, "rays", count);
    for (size_t i = 0; i < count; i++) {
        TerrainVec3 o = rays[i].origin;
        TerrainVec3 d = rays[i].direction;
        pack_doubles(out, (double[]){o.x, o.y, o.z, d.x, d.y, d.z, rays[i].t_max}, 7);
    }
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

static const TerrainHit *read_hit(Reply *reply, const Value *value)
{
    TerrainHit *hit = value ? reply_allocate(reply, 1, sizeof *hit) : NULL;
    if (!hit)
        return NULL;
    hit->t = read_number(reply, value_get(value, "t"));
    hit->position = read_vector(reply, value_get(value, "position"));
    hit->normal = read_vector(reply, value_get(value, "normal"));
    hit->material = read_string(reply, value_get(value, "material"));
    hit->entering = read_flag(reply, value_get(value, "entering"));
    const Value *shape = value_get(value, "shape");
    hit->shape = shape ? (int)read_integer(reply, shape, 0, INT32_MAX) : -1;
    return hit;
}

static void read_spans(Reply *reply, const Value *value, TerrainRayResult *result)
{
    List list = read_list(reply, value);
    TerrainSpan *spans = reply_allocate(reply, list.count, sizeof *spans);
    for (size_t i = 0; spans && i < list.count; i++) {
        double ends[2] = {0};
        reply->malformed |= !value_numbers(&list.items[i], ends, 2);
        spans[i] = (TerrainSpan){ends[0], ends[1]};
    }
    result->spans = spans;
    result->span_count = list.count;
}

static void read_result(Reply *reply, const Value *value, TerrainRayResult *result)
{
    const Value *spans = value_get(value, "spans");
    const Value *error = value_get(value, "error");
    result->inside = read_flag(reply, value_get(value, "inside"));
    result->hit = read_hit(reply, value_get(value, "hit"));
    result->blocked = read_flag(reply, value_get(value, "blocked"));
    result->error = error ? read_error(reply, error) : NULL;
    if (spans)
        read_spans(reply, spans, result);
}

void decode_ray(Reply *reply, const Value *value, void *result)
{
    TerrainRayResult *ray = result;
    ray->revision = read_count(reply, value_get(value, "revision"));
    read_result(reply, value, ray);
}

static void decode_rays(Reply *reply, const Value *value, void *result)
{
    uint64_t revision = read_count(reply, value_get(value, "revision"));
    List list = read_list(reply, value_get(value, "results"));
    TerrainRayResult *results = reply_allocate(reply, list.count, sizeof *results);
    for (size_t i = 0; results && i < list.count; i++) {
        results[i].revision = revision;
        read_result(reply, &list.items[i], &results[i]);
    }
    *(TerrainRayBatch *)result = (TerrainRayBatch){revision, list.count, results};
}
