#include "engine/field/probe.h"

#include "engine/field/shape_points.h"

bool field_is_solid(const Field *field, Vec3 point)
{
    const Source *source = field->source;
    ShapePoint shaped = {.at = point,
                         .value = source->distance_bound(source, point, vec3(0, 1, 0)).value};
    if (field->shape_count > 0)
        shape_points_values(&field->index, &shaped, 1);
    return shaped.value < 0;
}

bool probe_line(Probe *probe, Vec3 from, Vec3 to, double tolerance, Vec3 *found)
{
    if (probe->steps_left-- <= 0)
        return false;
    if (vec3_length(vec3_sub(to, from)) <= tolerance) {
        *found = to;
        return field_is_solid(probe->field, to);
    }
    const Fill fill = field_classify(probe->field, box_around(from, to));
    if (fill != FILL_MIXED) {
        *found = from;
        return fill == FILL_SOLID;
    }
    const Vec3 middle = box_center((Box){from, to});
    return probe_line(probe, from, middle, tolerance, found) ||
           probe_line(probe, middle, to, tolerance, found);
}

bool probe_box(Probe *probe, Box box, bool wants_solid, Vec3 *found)
{
    probe->steps_left -= 2;
    if (probe->steps_left <= 0 ||
        field_classify(probe->field, box) == (wants_solid ? FILL_AIR : FILL_SOLID))
        return false;
    const Vec3 size = vec3_sub(box.max, box.min);
    const Vec3 middle = box_center(box);
    const int axis = size.x == vec3_largest(size) ? 0 : size.z == vec3_largest(size) ? 2 : 1;
    if (size.at[axis] <= 4) {
        *found = middle;
        return field_is_solid(probe->field, middle) == wants_solid;
    }
    Box halves[2] = {box, box};
    halves[0].max.at[axis] = halves[1].min.at[axis] = middle.at[axis];
    const int nearer = middle.at[axis] <= 0;
    return probe_box(probe, halves[nearer], wants_solid, found) ||
           probe_box(probe, halves[!nearer], wants_solid, found);
}

double probe_ceiling(Probe *probe, Box box)
{
    Range doubt = {box.min.y, box.max.y};
    while (doubt.max - doubt.min > 1 && probe->steps_left-- > 0) {
        box.min.y = (doubt.min + doubt.max) / 2;
        *(field_classify(probe->field, box) == FILL_AIR ? &doubt.max : &doubt.min) = box.min.y;
    }
    return doubt.max;
}
