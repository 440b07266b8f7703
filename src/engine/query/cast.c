/* Conservative advancement: the distance to an obstacle is convex in time, so Newton's method nears
 * the first touch from one side and never passes it. */
#include "engine/query/cast.h"

#include "engine/query/nearest.h"

enum {
    NEWTON_STEPS = 64,
    GOLDEN_STEPS = 40, /* they narrow the search to a hundred-millionth of the axis */
};

/* Returns how far along a capsule's axis a convex shape is nearest, by golden-section search. */
static double nearest_along(const Shape *shape, Vec3 offset, Vec3 up, double half_height)
{
    const double golden = 0.6180339887498949;
    double kept = -half_height; /* the end of the range that is farther from `inner` */
    double other = half_height;
    double inner = kept + golden * (other - kept);
    double least = shape->kind->distance(shape, vec3_step(offset, up, inner));
    for (int step = 0; step < GOLDEN_STEPS && half_height > 0; step++) {
        const double trial = other + golden * (kept - other);
        const double distance = shape->kind->distance(shape, vec3_step(offset, up, trial));
        if (distance < least) {
            other = inner;
            inner = trial;
            least = distance;
        } else {
            kept = other;
            other = trial;
        }
    }
    return inner;
}

static Touch touch_shape(const Obstacles *obstacles, const Shape *shape, Vec3 center,
                         double half_height)
{
    const Frame *frame = &obstacles->frame;
    Vec3 offset =
        vec3_add(vec3_sub(obstacles->origin, shape->center), frame_to_world(frame, center));
    const double along = nearest_along(shape, offset, frame->axes[1], half_height);
    offset = vec3_step(offset, frame->axes[1], along);
    center.y += along;

    const double distance = shape->kind->distance(shape, offset);
    const double nudge = MAX(fabs(distance) / 4096, 1e-7);
    Vec3 gradient;
    for (int i = 0; i < 3; i++) {
        gradient.at[i] = shape->kind->distance(shape, vec3_step(offset, frame->axes[i], nudge)) -
                         shape->kind->distance(shape, vec3_step(offset, frame->axes[i], -nudge));
    }
    const Vec3 normal = vec3_length(gradient) > 0 ? vec3_normalize(gradient) : vec3(0, 1, 0);
    return (Touch){distance, vec3_step(center, normal, -distance), normal};
}

Touch obstacle_touch(const Obstacles *obstacles, const Obstacle *obstacle, Vec3 center,
                     double half_height)
{
    if (obstacle->shape)
        return touch_shape(obstacles, obstacle->shape, center, half_height);
    const Nearest nearest = nearest_points(center, half_height, obstacle->corners);
    return (Touch){nearest.distance, nearest.on_triangle,
                   nearest.distance > 0 ? vec3_scale(nearest.away, 1 / nearest.distance)
                                        : obstacle->normal};
}

uint8_t obstacle_material(const Obstacle *obstacle, Vec3 point)
{
    return obstacle->shape ? obstacle->shape->material
                           : obstacle->materials[nearest_corner(obstacle->corners, point)];
}

static inline Box swept_bounds(Capsule capsule, Vec3 from, Vec3 motion)
{
    const Box path = box_around(from, vec3_add(from, motion));
    const Vec3 half = vec3(capsule.radius, capsule.radius + capsule.half_height, capsule.radius);
    return (Box){vec3_sub(path.min, half), vec3_add(path.max, half)};
}

static inline bool reaches_plane(const Obstacle *obstacle, Capsule capsule, Vec3 from, Vec3 motion)
{
    const Vec3 normal = obstacle->normal;
    const double reach = capsule.radius + capsule.half_height * fabs(normal.y);
    const double start = vec3_dot(vec3_sub(from, obstacle->corners[0]), normal);
    const double end = start + vec3_dot(motion, normal);
    return obstacle->shape || (MIN(start, end) <= reach && MAX(start, end) >= -reach);
}

bool obstacle_may_touch(const Obstacle *obstacle, Capsule capsule, Vec3 from, Vec3 motion)
{
    return boxes_meet(obstacle->bounds, swept_bounds(capsule, from, motion)) &&
           reaches_plane(obstacle, capsule, from, motion);
}

bool obstacle_cast(const Obstacles *obstacles, const Obstacle *obstacle, Capsule capsule, Vec3 from,
                   Vec3 motion, double slack, CastHit *hit)
{
    Touch touch = obstacle_touch(obstacles, obstacle, from, capsule.half_height);
    const double target = MIN(capsule.radius, touch.distance - 2 * slack);
    double fraction = 0;
    for (int step = 0; step < NEWTON_STEPS && touch.distance - target > slack; step++) {
        const double closing = -vec3_dot(touch.normal, motion);
        if (closing * (hit->fraction - fraction) <= touch.distance - target)
            return false;
        fraction += (touch.distance - target) / closing;
        touch = obstacle_touch(obstacles, obstacle, vec3_step(from, motion, fraction),
                               capsule.half_height);
    }
    *hit = (CastHit){fraction, touch, obstacle};
    return true;
}

bool obstacles_cast(const Obstacles *obstacles, Capsule capsule, Vec3 from, Vec3 motion,
                    double slack, CastHit *hit)
{
    const Box bounds = swept_bounds(capsule, from, motion);
    Vec3 left = motion;
    *hit = (CastHit){.fraction = 1};
    OBSTACLES_EACH (each, obstacles) {
        if (boxes_meet(each->bounds, bounds) && reaches_plane(each, capsule, from, left) &&
            obstacle_cast(obstacles, each, capsule, from, motion, slack, hit))
            left = vec3_scale(motion, hit->fraction);
    }
    return hit->obstacle != NULL;
}
