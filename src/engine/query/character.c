/* A move has a level part and an upright part, which are taken one after the other. The level part
 * follows walkable ground at its own speed and treats all else as a wall, so it never climbs a
 * steep slope. The upright part ends on walkable ground, so a body that stands does not creep. */
#include "engine/query/character.h"

/* The y of a normal. Below this, a surface is a wall for every body. */
#define LEAST_UP 0.02

/* A ceiling flatter than 45° stops a jump, and a steeper one deflects it. */
#define CEILING_DOWN 0.7071

/* A direction that enters a plane by less than this is along it, but for rounding. */
#define ALONG 1e-6

enum {
    MOST_SLIDES = 8,
    PROBE_GAPS = 4, /* ground that is this near counts as touched */
};

typedef struct Mover {
    const Character *character;
    const Obstacles *obstacles;
} Mover;

/* The system's cos() may round otherwise on another machine, so this sums the series. */
static double cosine_of(double degrees)
{
    const double angle = degrees * (M_PI / 180);
    double sum = 1;
    for (int power = 16; power > 0; power -= 2)
        sum = 1 - sum * angle * angle / (power * (power - 1));
    return sum;
}

Character character_make(Capsule capsule, double step, double max_slope_degrees)
{
    /* Vertices are rounded, so a slope that is built at the limit has faces just past it. */
    const double least_up = cosine_of(max_slope_degrees) - 0.002;
    return (Character){capsule, step, MAX(least_up, LEAST_UP), capsule.radius / 100};
}

static Vec3 level_part(Vec3 vector)
{
    return vec3(vector.x, 0, vector.z);
}

static Vec3 along_plane(Vec3 vector, Vec3 normal)
{
    return vec3_step(vector, normal, -vec3_dot(vector, normal) / vec3_dot(normal, normal));
}

static double probe_length(const Character *character)
{
    return PROBE_GAPS * character->gap;
}

/* How far down a walker looks for the ground after a level motion. */
static double snap_length(const Character *character, Vec3 level)
{
    const double up = character->least_up;
    const double steepest = MIN(sqrt(1 - up * up) / up, 2);
    return MAX(character->step, steepest * vec3_length(level)) + probe_length(character);
}

Box character_reach(const Character *character, Vec3 motion)
{
    const Vec3 level = level_part(motion);
    const double across = character->capsule.radius + vec3_length(level) + fabs(motion.y) +
                          4 * probe_length(character);
    const Vec3 half = vec3(
        across, across + character->capsule.half_height + snap_length(character, level), across);
    return (Box){vec3_scale(half, -1), half};
}

bool character_advance(const Character *character, const Obstacles *obstacles, Vec3 *position,
                       Vec3 motion, CastHit *hit)
{
    const double gap = character->gap;
    const Capsule inner = {character->capsule.radius + gap / 2, character->capsule.half_height};
    if (!obstacles_cast(obstacles, inner, *position, motion, gap / 1024, hit)) {
        *position = vec3_add(*position, motion);
        return false;
    }
    /* It backs off along its path toward the full gap, but stays where a probe finds the contact.
     * A move of a hair's breadth is none. */
    const double length = vec3_length(motion);
    const double closing = MAX(-vec3_dot(hit->touch.normal, motion) / length, ALONG);
    const double lost = character->capsule.radius + gap - hit->touch.distance;
    const double travel = hit->fraction * length - MIN(lost / closing, probe_length(character) / 2);
    hit->fraction = travel > gap / 16 ? travel / length : 0;
    *position = vec3_step(*position, motion, hit->fraction);
    return true;
}

static bool advance(Mover mover, Vec3 *position, Vec3 motion, CastHit *hit)
{
    return character_advance(mover.character, mover.obstacles, position, motion, hit);
}

/* A round foot meets the edge of a stair at a steep angle. This looks `behind` that edge for a
 * walkable tread within a step of the feet, and makes it the footing. */
static bool find_tread(Mover mover, const Touch *touch, double behind, Footing *footing)
{
    const Character *character = mover.character;
    const double gap = character->gap;
    const double room = character->step - character->capsule.radius * (1 - touch->normal.y);
    Vec3 from = vec3_step(touch->point, vec3_normalize(level_part(touch->normal)), -behind);
    const double rise = MIN(room + gap, 3 * behind);
    from.y += rise;
    CastHit hit;
    if (room < 0 ||
        !obstacles_cast(mover.obstacles, (Capsule){gap / 4, 0}, from, vec3(0, -rise - 3 * gap, 0),
                        gap / 1024, &hit) ||
        hit.touch.normal.y < character->least_up)
        return false;
    footing->normal = hit.touch.normal;
    footing->height = MAX(footing->height, hit.touch.point.y);
    return true;
}

static Footing footing_at(Mover mover, const CastHit *hit)
{
    const Character *character = mover.character;
    const Touch *touch = &hit->touch;
    Footing footing = {true, touch->normal.y >= character->least_up, touch->normal, touch->point.y,
                       obstacle_material(hit->obstacle, touch->point)};
    /* The second look passes over the bevel that a terrain's edge has. */
    footing.is_walkable = footing.is_walkable ||
                          find_tread(mover, touch, character->gap, &footing) ||
                          find_tread(mover, touch, character->capsule.radius / 4, &footing);
    return footing;
}

/* Returns what is left of a unit direction by the planes that a body touches, of which the last
 * is the one that it has just hit. Sets `is_wedged` if it takes more than that one to stop it. */
static Vec3 slide_among(Vec3 direction, const Vec3 *normals, int count, bool *is_wedged)
{
    const Vec3 newest = normals[count - 1];
    Vec3 way = along_plane(direction, newest);
    *is_wedged = false;
    for (int i = 0; i < count - 1; i++) {
        if (vec3_dot(way, normals[i]) >= -ALONG)
            continue;
        const Vec3 crease = vec3_cross(newest, normals[i]);
        if (*is_wedged || vec3_length(crease) < ALONG)
            return *is_wedged = true, vec3_splat(0);
        *is_wedged = true;
        way = vec3_scale(crease, vec3_dot(direction, crease) / vec3_dot(crease, crease));
        i = -1; /* the crease must clear the earlier planes too */
    }
    return way;
}

/* Moves down, or up for a positive `rise`, and slides along what is too steep to stop it. Returns
 * the last floor or ceiling that it touched. `is_walkable` means that this stopped it. */
static Footing slide_upright(Mover mover, Vec3 *position, double rise)
{
    const Character *character = mover.character;
    const Vec3 direction = vec3(0, rise > 0 ? 1 : -1, 0);
    const double least_facing = rise > 0 ? CEILING_DOWN : character->least_up;
    Vec3 normals[MOST_SLIDES];
    Vec3 way = direction;
    Footing footing = {0};
    double left = fabs(rise);
    CastHit hit;
    for (int slide = 0, count = 0;
         slide < MOST_SLIDES && advance(mover, position, vec3_scale(way, left), &hit); slide++) {
        if (hit.fraction * left > probe_length(character))
            count = 0; /* it may have left the earlier planes */
        left *= 1 - hit.fraction;
        normals[count++] = hit.touch.normal;
        const double facing = -direction.y * hit.touch.normal.y;
        if (facing >= LEAST_UP)
            footing = rise > 0 ? (Footing){.is_found = true, .is_walkable = facing >= least_facing}
                               : footing_at(mover, &hit);
        if (footing.is_walkable)
            break;

        /* A crease between steep slopes holds a body as a slope of its own incline would. */
        bool is_wedged;
        way = slide_among(direction, normals, count, &is_wedged);
        const Vec3 support = vec3_sub(way, direction);
        if (footing.is_found && is_wedged && vec3_length(support) >= least_facing) {
            footing.is_walkable = true;
            footing.normal = vec3_normalize(support);
            break;
        }
    }
    return footing;
}

/* Steps straight down onto walkable ground within `depth`, or else stays and returns no footing. */
static Footing snap_down(Mover mover, Vec3 *position, double depth)
{
    Vec3 lower = *position;
    const Footing footing = slide_upright(mover, &lower, -depth);
    if (!footing.is_walkable ||
        vec3_length(level_part(vec3_sub(lower, *position))) > 2 * probe_length(mover.character))
        return (Footing){0};
    *position = lower;
    return footing;
}

/* Tilts a level motion into a plane, and keeps its heading and its length. */
static Vec3 tilt_into(Vec3 level, Vec3 normal)
{
    const Vec3 tilted = vec3(level.x, -vec3_dot(level, normal) / normal.y, level.z);
    return vec3_scale(tilted, vec3_length(level) / vec3_length(tilted));
}

/* Returns the level normal of the line in which a wall meets the plane that a body follows. */
static Vec3 wall_across(Vec3 wall, Vec3 followed)
{
    return level_part(vec3_step(wall, followed, -wall.y / followed.y));
}

/* Returns what is left of a level motion by the walls, of which the last was just hit. */
static Vec3 slide_by_walls(Vec3 level, const Vec3 *walls, int count, Vec3 followed)
{
    const Vec3 newest = wall_across(walls[count - 1], followed);
    if (vec3_length(newest) < ALONG)
        return vec3_splat(0);
    level = vec3_dot(level, newest) < 0 ? along_plane(level, newest) : level;
    for (int i = 0; i < count - 1; i++) {
        if (vec3_dot(level, wall_across(walls[i], followed)) < -ALONG * vec3_length(level))
            return vec3_splat(0);
    }
    return level;
}

typedef struct Walked {
    Vec3 position;
    bool met_floor, met_wall;
} Walked;

/* `followed` is the normal of the plane that the body starts along. */
static Walked walk(Mover mover, Vec3 from, Vec3 level, Vec3 followed, bool is_airborne)
{
    const Character *character = mover.character;
    Walked walked = {.position = from};
    Vec3 walls[MOST_SLIDES];
    Vec3 way = level;
    CastHit hit;
    for (int slide = 0, count = 0;
         slide < MOST_SLIDES && vec3_length(way) > character->gap * ALONG &&
         advance(mover, &walked.position, tilt_into(way, followed), &hit);
         slide++) {
        if (hit.fraction * vec3_length(way) > probe_length(character))
            count = 0;
        level = vec3_scale(level, 1 - hit.fraction);
        const Vec3 normal = hit.touch.normal;
        const bool is_floor = normal.y >= character->least_up;
        if (is_floor || (is_airborne && !walked.met_floor && normal.y <= -CEILING_DOWN))
            followed = normal;
        else
            walls[count++] = normal;
        walked.met_floor |= is_floor;
        walked.met_wall |= count > 0;
        way = count > 0 ? slide_by_walls(level, walls, count, followed) : level;
    }
    return walked;
}

/* Goes up by a step, along, and down again. Takes that way if it ends on ground within a step of
 * the start's, and gets farther than `stride` has. */
static void try_step(Mover mover, Vec3 from, const Footing *start, Vec3 level, Stride *stride)
{
    const Character *character = mover.character;
    const double probe = probe_length(character);
    Vec3 raised = from;
    advance(mover, &raised, vec3(0, character->step + character->gap, 0), &(CastHit){0});
    Vec3 position = walk(mover, raised, level, vec3(0, 1, 0), false).position;
    const double gain = vec3_dot(vec3_sub(position, stride->position), level);
    if (gain < vec3_dot(level, level) / 16)
        return;
    const Footing footing = snap_down(mover, &position, position.y - from.y + probe);
    const double feet = from.y - character->capsule.half_height - character->capsule.radius;
    if (footing.is_walkable &&
        footing.height <= MAX(start->height, feet) + character->step + probe) {
        stride->position = position;
        stride->footing = footing;
    }
}

/* Walks from walkable ground, and stays on that if it can. */
static Stride move_on_ground(Mover mover, Vec3 from, const Footing *start, Vec3 motion)
{
    const Vec3 level = level_part(motion);
    if (vec3_length(level) <= mover.character->gap * ALONG)
        return (Stride){from, .footing = *start};
    const Walked walked = walk(mover, from, level, start->normal, false);
    Stride stride = {.position = walked.position};
    if (walked.met_wall && mover.character->step > 0)
        try_step(mover, from, start, level, &stride);
    if (!stride.footing.is_found)
        stride.footing = snap_down(mover, &stride.position, snap_length(mover.character, level));
    if (!stride.footing.is_found && motion.y < 0)
        stride.footing = slide_upright(mover, &stride.position, motion.y);
    return stride;
}

/* Flies straight until it touches something. */
static Stride move_in_air(Mover mover, Vec3 motion)
{
    Stride stride = {0};
    CastHit hit;
    stride.flew = !advance(mover, &stride.position, motion, &hit);
    if (stride.flew)
        return stride;
    motion = vec3_scale(motion, 1 - hit.fraction);
    if (motion.y <= 0 && hit.touch.normal.y >= mover.character->least_up) {
        const Footing landing = footing_at(mover, &hit);
        return move_on_ground(mover, stride.position, &landing, motion);
    }
    const Walked walked = walk(mover, stride.position, level_part(motion), vec3(0, 1, 0), true);
    /* What a slope has lifted it by counts toward a jump. */
    const double lifted = MAX(walked.position.y - stride.position.y, 0);
    const double rise = motion.y > 0 ? MAX(motion.y - lifted, 0) : motion.y;
    stride.position = walked.position;
    if (rise > 0) {
        stride.met_ceiling = slide_upright(mover, &stride.position, rise).is_walkable;
        return stride;
    }
    if (rise < 0)
        stride.footing = slide_upright(mover, &stride.position, rise);
    if (!stride.footing.is_found && walked.met_floor)
        stride.footing = snap_down(mover, &stride.position, probe_length(mover.character));
    return stride;
}

Stride character_move(const Character *character, const Obstacles *obstacles, Vec3 motion)
{
    const Mover mover = {character, obstacles};
    if (fabs(motion.y) < ALONG * vec3_length(motion))
        motion.y = 0; /* it is level, but for the rounding of `up` */
    Vec3 lower = vec3_splat(0);
    const Footing start =
        motion.y > 0 ? (Footing){0} : slide_upright(mover, &lower, -probe_length(character));
    if (start.is_walkable)
        return move_on_ground(mover, vec3(0, lower.x || lower.z ? 0 : lower.y, 0), &start, motion);
    Stride stride = move_in_air(mover, motion);
    if (vec3_length(motion) == 0)
        stride.footing = start;
    return stride;
}
