/* Heights are probed on a spiral. Where the relief ends, as on an island, the sight frames all of
 * it. Where it goes on, the sight faces a high peak. */
#include "engine/field/sight.h"

#include "core/key.h"
#include "engine/field/probe.h"

enum {
    COLUMNS = 192,
    PROBE_STEPS = 40000,
    LEAST_DISTANCE = 48,
    LEAST_RADIUS = 2400,
    MOST_RADIUS = 1 << 20,
};

#define WORLD_BOX ((Box){vec3_splat(-WORLD_CELLS), vec3_splat(WORLD_CELLS)})
#define GOLDEN_ANGLE 2.399963229728653

/* The ground's highest points on a spiral, from its middle outwards. */
typedef struct Relief {
    Vec3 tops[COLUMNS];
    int count; /* columns with no ground are left out */
    Range heights;
} Relief;

/* The most that is framed as a whole, from its middle to its rim. */
static double widest_subject(const Field *field)
{
    return CLAMP(4096 / field->cell_size, 4096, MOST_RADIUS / 16.0);
}

/* An even spiral covers a disc. The other kind covers every scale from 8 cells up. */
static Relief probe_relief(Probe *probe, Vec3 middle, double reach, bool is_even)
{
    Box area = box_grow((Box){middle, middle}, reach);
    area.min.y = -WORLD_CELLS;
    area.max.y = WORLD_CELLS;
    const double ceiling = probe_ceiling(probe, area);
    Relief relief = {.heights = {INFINITY, -INFINITY}};
    for (int i = 0; i < COLUMNS; i++) {
        const double part = (double)i / (COLUMNS - 1);
        const double out = i == 0 ? 0 : is_even ? reach * sqrt(part) : 8 * pow(reach / 8, part);
        const Vec3 sky = vec3(middle.x + out * cos(i * GOLDEN_ANGLE), ceiling,
                              middle.z + out * sin(i * GOLDEN_ANGLE));
        Vec3 *top = &relief.tops[relief.count];
        if (!probe_line(probe, sky, vec3(sky.x, -WORLD_CELLS, sky.z), MAX(reach / 1024, 1), top))
            continue;
        relief.heights = (Range){MIN(relief.heights.min, top->y), MAX(relief.heights.max, top->y)};
        relief.count++;
    }
    return relief;
}

static double span_between(Vec3 a, Vec3 b)
{
    return hypot(a.x - b.x, a.z - b.z);
}

/* Looks north and a little east, so that a map is the usual way up. `pitch` is the drop for each
 * step forwards. */
static Sight facing(Vec3 target, double distance, double pitch)
{
    const Vec3 look = vec3_normalize(vec3(0.34, -pitch, -0.94));
    distance = MAX(distance, LEAST_DISTANCE);
    return (Sight){vec3_step(target, look, -distance), look,
                   CLAMP(6 * distance, LEAST_RADIUS, MOST_RADIUS), .ground = target};
}

static Sight framing(Box subject)
{
    const Vec3 size = vec3_sub(subject.max, subject.min);
    const double width = MAX(size.x, size.z);
    const Vec3 target = vec3_step(box_center(subject), vec3(0, -1, 0), size.y / 4);
    return facing(target, MAX(0.95 * width, 1.5 * size.y + width / 4), 0.4);
}

/* Returns the box around the columns that stand out from the ground at the spiral's rim. If there
 * is no ground there, all of them do but the outermost few, which may be stray rocks. */
static Box find_subject(const Relief *relief, Vec3 middle, double reach)
{
    const Vec3 rim = relief->tops[relief->count - 1];
    const bool has_rim = span_between(rim, middle) > reach / 2;
    const double least = has_rim ? (relief->heights.max - relief->heights.min) / 12 : -1;
    Box subject = {vec3_splat(INFINITY), vec3_splat(-INFINITY)};
    const int count = relief->count - (has_rim ? 0 : relief->count / 12);
    for (int i = 0; i < count; i++) {
        const Vec3 top = relief->tops[i];
        if (fabs(top.y - rim.y) > least)
            subject = box_join(subject, (Box){top, top});
    }
    return subject;
}

static Vec3 nearest_top(const Relief *relief, Vec3 point)
{
    Vec3 nearest = relief->tops[0];
    for (int i = 1; i < relief->count; i++) {
        if (span_between(relief->tops[i], point) < span_between(nearest, point))
            nearest = relief->tops[i];
    }
    return nearest;
}

static Sight facing_peak(const Relief *relief, double reach)
{
    Vec3 peak = relief->tops[0];
    for (int i = 1; i < relief->count; i++) {
        if (relief->tops[i].y > peak.y && span_between(relief->tops[i], relief->tops[0]) <= reach)
            peak = relief->tops[i];
    }
    const double rise = MIN(relief->heights.max - relief->heights.min, reach / 2);
    Sight sight = facing(vec3(peak.x, peak.y - rise / 3, peak.z), 4 * rise, 0.27);
    sight.ground = peak;
    return sight;
}

/* A planet is solid a little inside its radius, caves aside, and has only air well outside it. */
static bool find_planet(Probe *probe, Vec3 inside, Sight *sight, double *radius)
{
    Vec3 center = inside;
    for (int pass = 0; pass < 4; pass++) {
        const int axis = (pass + 1) % 3;
        Vec3 ends[2] = {center, center};
        ends[0].at[axis] = -WORLD_CELLS;
        ends[1].at[axis] = WORLD_CELLS;
        Vec3 sides[2];
        if (field_is_solid(probe->field, ends[0]) || field_is_solid(probe->field, ends[1]) ||
            !probe_line(probe, ends[0], ends[1], 1, &sides[0]) ||
            !probe_line(probe, ends[1], ends[0], 1, &sides[1]))
            return false;
        center = box_center((Box){sides[0], sides[1]});
        *radius = (sides[1].at[axis] - sides[0].at[axis]) / 2;
    }
    int solid_count = 0;
    EXTENT_EACH (at, ((Extent){{-1, -1, -1}, {1, 1, 1}})) {
        const Vec3 outward = vec3_normalize(vec3(at[0], at[1] + 0.01, at[2]));
        if (field_is_solid(probe->field, vec3_step(center, outward, 1.25 * *radius)))
            return false;
        solid_count += field_is_solid(probe->field, vec3_step(center, outward, 0.8 * *radius));
    }
    sight->center = center;
    return solid_count >= 22;
}

static Sight sight_of_relief(Probe *probe, const Relief *relief, Vec3 middle, double reach)
{
    const double widest = widest_subject(probe->field);
    const Box subject = find_subject(relief, middle, reach);
    const double width = vec3_largest(vec3_sub(subject.max, subject.min));
    const bool ends = width >= 0 && width < MIN(2 * widest, reach);
    const double rise = relief->heights.max - relief->heights.min;
    Sight sight = ends ? framing(subject) : facing_peak(relief, MIN(6 * rise, reach));
    if (ends)
        sight.ground = nearest_top(relief, sight.ground);
    return sight;
}

/* Adds the planet, if the sight's ground is on one, and frames it unless it is huge. */
static Sight with_planet(Probe *probe, Sight sight)
{
    double radius;
    sight.is_planet = find_planet(probe, sight.ground, &sight, &radius);
    if (!sight.is_planet || radius > widest_subject(probe->field))
        return sight;
    Sight whole = facing(sight.center, 2.9 * radius, 0.3);
    whole.ground = vec3_step(sight.center, whole.look, -radius);
    whole.center = sight.center;
    whole.is_planet = true;
    return whole;
}

/* Returns the box around the shapes that lie near the first one. */
static Box box_of_shapes(const Field *field)
{
    Box all = {vec3_splat(INFINITY), vec3_splat(-INFINITY)};
    for (size_t i = 0; i < field->shape_count; i++) {
        const Shape *shape = &field->shapes[i];
        const Box joined = box_join(all, shape->bounds);
        if (shape->op == OP_ADD &&
            vec3_largest(vec3_sub(joined.max, joined.min)) < 2 * widest_subject(field))
            all = joined;
    }
    return all;
}

static Sight sight_of_map(Probe *probe, Box map)
{
    const Vec3 size = vec3_sub(map.max, map.min);
    const Relief relief = probe_relief(probe, box_center(map), MIN(size.x, size.z) * 0.45, true);
    if (relief.count == 0)
        return framing(map);
    if (MAX(size.x, size.z) > 2 * widest_subject(probe->field))
        return facing_peak(&relief, INFINITY);
    map.min.y = relief.heights.min;
    map.max.y = relief.heights.max;
    Sight sight = framing(map);
    sight.ground = relief.tops[0];
    return sight;
}

static Sight sight_of_shapes(Probe *probe, Box shapes)
{
    /* What lies under the ground does not show. */
    const double level = probe->field->source->as_shape->center.y;
    shapes.min.y = MAX(shapes.min.y, level);
    shapes.max.y = MAX(shapes.max.y, level);
    const double width = vec3_largest(vec3_sub(shapes.max, shapes.min));
    const Relief relief = probe_relief(probe, box_center(shapes), width / 2, true);
    Sight sight = framing(box_grow(shapes, width / 4));
    if (relief.count > 0)
        sight.ground = relief.tops[0];
    else if (probe_box(probe, shapes, true, &shapes.min))
        sight.ground = shapes.min;
    return sight;
}

static Sight sight_of_any(Probe *probe)
{
    const double reach = 4 * widest_subject(probe->field);
    Vec3 middle = {0};
    Relief relief = probe_relief(probe, middle, reach, false);
    if (relief.count == 0 && probe_box(probe, WORLD_BOX, true, &middle))
        relief = probe_relief(probe, middle, reach, false);
    if (relief.count == 0)
        return facing(vec3_splat(0), 0, 0.3);
    if (relief.heights.max < WORLD_CELLS - reach)
        return sight_of_relief(probe, &relief, middle, reach);

    /* The world has no sky, so the sight is from a cave. */
    Sight sight = facing(vec3_splat(0), 0, 0.1);
    if (probe_box(probe, WORLD_BOX, false, &middle))
        sight.position = sight.ground = middle;
    return sight;
}

Sight sight_find(const Field *field, const Box *map)
{
    Probe probe = {field, PROBE_STEPS};
    const Box shapes = box_of_shapes(field);
    const bool shows_shapes = field->source->as_shape && shapes.min.x <= shapes.max.x;
    const Sight sight = map            ? sight_of_map(&probe, *map)
                        : shows_shapes ? sight_of_shapes(&probe, shapes)
                                       : sight_of_any(&probe);
    probe.steps_left = PROBE_STEPS / 8;
    return with_planet(&probe, sight);
}
