/* A shallow overlap is undone along the normals of its contacts. A deep one has no useful normals,
 * so clear places are looked for along rays from the body's centre. */
#include "engine/query/recovery.h"

enum {
    MOST_PUSHES = 32,
    MOST_SAMPLES = 32, /* along a ray */
    WAYS = 26,         /* toward a cube's faces, edges and corners */
    MOST_RETURNS = 4,
};

static double farthest(const Character *character)
{
    return 4 * (character->capsule.radius + character->capsule.half_height);
}

Box recovery_reach(const Character *character)
{
    const Capsule capsule = character->capsule;
    const double across = farthest(character) + capsule.radius + 2 * character->gap;
    const Vec3 half = vec3(across, across + capsule.half_height, across);
    return (Box){vec3_scale(half, -1), half};
}

/* Finds the nearest obstacle that the body is within a quarter of its gap of. With no `deepest`,
 * any will do. */
static bool overlaps(const Character *character, const Obstacles *obstacles, Vec3 position,
                     bool with_shapes, Touch *deepest)
{
    Capsule capsule = character->capsule;
    capsule.radius += character->gap / 4;
    bool is_found = false;
    OBSTACLES_EACH (each, obstacles) {
        if ((each->shape && !with_shapes) ||
            !obstacle_may_touch(each, capsule, position, vec3_splat(0)))
            continue;
        const Touch touch = obstacle_touch(obstacles, each, position, capsule.half_height);
        if (touch.distance >= (is_found ? deepest->distance : capsule.radius))
            continue;
        if (!deepest)
            return true;
        *deepest = touch;
        is_found = true;
    }
    return is_found;
}

bool recovery_is_needed(const Character *character, const Obstacles *obstacles)
{
    return obstacles->origin_is_buried || overlaps(character, obstacles, vec3_splat(0), true, NULL);
}

/* Each push is shorter than the distance to the nearest obstacle, so the axis crosses none. */
static bool push_out(const Character *character, const Obstacles *obstacles, bool with_shapes,
                     Vec3 *position)
{
    const double radius = character->capsule.radius;
    *position = vec3_splat(0);
    Touch touch = {0};
    for (int push = 0; overlaps(character, obstacles, *position, with_shapes, &touch); push++) {
        if (push == MOST_PUSHES || touch.distance < radius / 16 ||
            vec3_length(*position) > 2 * radius)
            return false;
        const double depth = radius + character->gap - touch.distance;
        *position = vec3_step(*position, touch.normal, MIN(depth, 0.9 * touch.distance));
    }
    return true;
}

/* Shapes move, and may squeeze a body. It bears that as long as they stay off its axis. */
static bool can_bear_shapes(const Character *character, const Obstacles *obstacles, Vec3 position)
{
    Touch touch = {0};
    return !overlaps(character, obstacles, position, true, &touch) ||
           touch.distance >= character->capsule.radius / 16;
}

/* Returns the t at which a ray from the origin crosses a triangle, or infinity. Edges count. */
static double crossing_of(const Obstacle *triangle, Vec3 way)
{
    const double margin = 1e-9;
    const Vec3 *corners = triangle->corners;
    const double facing = vec3_dot(triangle->normal, way);
    for (int i = 0; i < 3; i++) {
        if (vec3_dot(vec3_cross(corners[i], corners[(i + 1) % 3]), way) * facing < -margin)
            return INFINITY;
    }
    const double t = facing != 0 ? vec3_dot(triangle->normal, corners[0]) / facing : -1;
    return t >= -1e-6 ? t : INFINITY;
}

/* Returns where a ray enters a shape that it starts outside of, or infinity. */
static double entry_of(const Obstacles *obstacles, const Obstacle *shape, Vec3 way, double length)
{
    CastHit hit = {.fraction = 1};
    return obstacle_touch(obstacles, shape, vec3_splat(0), 0).distance > 0 &&
                   obstacle_cast(obstacles, shape, (Capsule){0}, vec3_splat(0),
                                 vec3_scale(way, length), 1e-6, &hit)
               ? hit.fraction * length
               : INFINITY;
}

/* Returns the first stretch of a ray from the origin that is in air. It may be empty. */
static Range first_air(const Obstacles *obstacles, Vec3 way, double length)
{
    Range air = {obstacles->origin_is_buried ? INFINITY : 0, length};
    OBSTACLES_EACH (each, obstacles) {
        const double t =
            each->shape ? entry_of(obstacles, each, way, length) : crossing_of(each, way);
        if (!each->shape && vec3_dot(each->normal, way) > 0)
            air.min = MIN(air.min, t);
        else
            air.max = MIN(air.max, t);
    }
    return air;
}

/* Upward ways come first, so that they win ties. The salt turns them all about y. */
static void list_ways(uint32_t salt, Vec3 ways[WAYS])
{
    const double half_tangent = (double)(salt * 2654435769U) / 2147483648.0;
    const double squared = half_tangent * half_tangent;
    const double sign = salt % 2 ? -1 : 1;
    const Vec3 forward = vec3_scale(vec3(1 - squared, 0, 2 * half_tangent), sign / (1 + squared));
    const Vec3 right = vec3(-forward.z, 0, forward.x);
    static const int order[] = {0, 1, -1};
    int count = 0;
    for (int y = 1; y >= -1; y--) {
        for (int i = y == 0; i < 9; i++) {
            const int ahead = order[i % 3], aside = order[i / 3];
            const Vec3 level = vec3_step(vec3_scale(forward, ahead), right, aside);
            ways[count++] = vec3_normalize(vec3(level.x, y, level.z));
        }
    }
}

/* Slides a clear body as near to the origin as it can get. */
static Vec3 slide_back(const Character *character, const Obstacles *obstacles, Vec3 position)
{
    Vec3 motion = vec3_scale(position, -1);
    CastHit hit;
    for (int slide = 0;
         slide < MOST_RETURNS && character_advance(character, obstacles, &position, motion, &hit);
         slide++) {
        const Vec3 normal = hit.touch.normal;
        motion = vec3_step(vec3_scale(position, -1), normal, vec3_dot(position, normal));
    }
    return position;
}

static bool search(const Character *character, const Obstacles *obstacles, uint32_t salt,
                   Vec3 *nearest)
{
    const double length = farthest(character);
    const double spacing = MAX(character->capsule.radius / 2, length / MOST_SAMPLES);
    Vec3 ways[WAYS];
    Range air[WAYS];
    list_ways(salt, ways);
    for (int i = 0; i < WAYS; i++)
        air[i] = first_air(obstacles, ways[i], length);

    double least = INFINITY;
    for (int sample = 1; sample <= MOST_SAMPLES && least == INFINITY; sample++) {
        const double t = sample * spacing;
        for (int i = 0; i < WAYS; i++) {
            Vec3 position = vec3_scale(ways[i], t);
            if (t < air[i].min || t > air[i].max ||
                overlaps(character, obstacles, position, true, NULL))
                continue;
            position = slide_back(character, obstacles, position);
            if (vec3_length(position) < least - character->gap) {
                least = vec3_length(position);
                *nearest = position;
            }
        }
    }
    return least < INFINITY;
}

bool recovery_find(const Character *character, const Obstacles *obstacles, uint32_t salt,
                   Vec3 *position)
{
    if (!obstacles->origin_is_buried && (push_out(character, obstacles, true, position) ||
                                         (push_out(character, obstacles, false, position) &&
                                          can_bear_shapes(character, obstacles, *position))))
        return true;
    return search(character, obstacles, salt, position);
}
