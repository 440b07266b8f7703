/* What each op does to one sample. */
#include <stdlib.h>

#include "engine/edit/stroke.h"

#define ONE_STEP (1.0 / STEPS_PER_CELL)

static float value_of(const Stroke *stroke, const Target *target)
{
    return stroke->samples->value[target->index];
}

/* Whether the sample ends an edge of `values` whose crossing lies inside the shape. */
static bool ends_edge_into_shape(const Stroke *stroke, const Target *target, const float *values)
{
    const float own = values[target->index];
    const Vec3 point = vec3(target->at[0], target->at[1], target->at[2]);
    for (int i = 0; i < FACE_NEIGHBOURS && target->distance < 1; i++) {
        const float other = values[near_index(stroke->samples, target->index, i)];
        const Vec3 way = vec3(near_offsets[i][0], near_offsets[i][1], near_offsets[i][2]);
        if ((other < 0) != (own < 0) &&
            shape_lattice_distance(&stroke->brush->shape,
                                   vec3_step(point, way, own / (own - other))) < 0)
            return true;
    }
    return false;
}

static bool is_reached(const Stroke *stroke, const Target *target)
{
    return target->distance < 0 || ends_edge_into_shape(stroke, target, stroke->samples->value);
}

static uint8_t nearest_material(const Stroke *stroke, const Target *target)
{
    const Samples *samples = stroke->samples;
    const int32_t index = stroke->distances->solid[target->index];
    const int32_t in_layer = index % samples->stride[1];
    const Edge edge = {{(uint8_t)(in_layer % samples->stride[2]),
                        (uint8_t)(index / samples->stride[1]),
                        (uint8_t)(in_layer / samples->stride[2])},
                       0};
    uint8_t material = overlay_material(&stroke->overlay, edge.at);
    if (material == NATURAL)
        field_materials(stroke->draft->base->field, samples, &edge, &(float){0}, 1, &material);
    return material;
}

static Sample with_value(const Stroke *stroke, const Target *target, double value)
{
    const Brush *brush = stroke->brush;
    Sample sample = {distance_encode((float)value), target->sample.material};
    const bool continues_neighbour =
        brush->op == BRUSH_SMOOTH || (brush->op == BRUSH_GROW && !brush->grows_own_material);
    if (sample.distance >= 0)
        sample.material = NATURAL;
    else if (value_of(stroke, target) >= 0)
        sample.material =
            continues_neighbour ? nearest_material(stroke, target) : brush->shape.material;
    return sample;
}

/* A sample that is beyond the band before and after needs no new value. */
static Sample within_band(const Stroke *stroke, const Target *target, double value, double band)
{
    const double before = value_of(stroke, target);
    if ((float)value == before || MIN(value, before) >= band || MAX(value, before) <= -band)
        return target->sample;
    return with_value(stroke, target, CLAMP(value, -band, band));
}

/* For a sample that the brush does not move. If its value is far out, it is put right, because the
 * surface may be about to come near it. */
static Sample repaired(const Stroke *stroke, const Target *target)
{
    const double value = stroke->distances->value[target->index];
    const double slope = stroke->distances->slope[target->index];
    const bool is_near =
        stroke->distances->solid[target->index] >= 0 && fabs(value) < (BAND_CELLS + 1) * slope;
    const bool is_stale = fabs(value - value_of(stroke, target)) > slope;
    return is_near && is_stale ? with_value(stroke, target, value) : target->sample;
}

static Sample combined_sharply(const Stroke *stroke, const Target *target)
{
    const Brush *brush = stroke->brush;
    const double own = value_of(stroke, target);
    double value = brush_combine(brush, own, target->distance, target->at[1]);
    /* A small value that no mesh reads is left from a buried surface, and must not dent this one.
     */
    if (stroke->is_near_edits && fabs(own) < BAND_CELLS) {
        const double if_far = brush_combine(brush, own < 0 ? -BAND_CELLS : BAND_CELLS,
                                            target->distance, target->at[1]);
        if (if_far != value && fabs(if_far) < BAND_CELLS &&
            !has_opposite_neighbour(stroke->samples, target->index, NEAR_NEIGHBOURS))
            value = if_far;
    }
    return within_band(stroke, target, value, BAND_CELLS);
}

static Sample blended(const Stroke *stroke, const Target *target)
{
    const Brush *brush = stroke->brush;
    const double before = stroke->distances->value[target->index];
    const double value = brush_combine(brush, before, target->distance, target->at[1]);
    if (value == before)
        return repaired(stroke, target);
    /* Values change steeply along a ramp, so a narrow band would cut steps into it. */
    const bool is_ramp = brush->op == BRUSH_FLATTEN && target->distance >= 0;
    const double band = BAND_CELLS * MAX(stroke->distances->slope[target->index], 1);
    return within_band(stroke, target, value, is_ramp ? MAX_STORED_CELLS : band);
}

/* Whether the surface nearest to a sample belongs to solid that a rule keeps. */
static bool is_by_kept_solid(const Stroke *stroke, const Target *target)
{
    return stroke->keep && value_of(stroke, target) >= 0 &&
           stroke->keep[stroke->distances->solid[target->index]];
}

/* A change is never rounded away, so that weak strokes add up. */
static Sample moved_by(const Stroke *stroke, const Target *target, double change)
{
    if (is_by_kept_solid(stroke, target))
        return target->sample;
    const double before = stroke->distances->value[target->index];
    return with_value(stroke, target, before + copysign(MAX(fabs(change), ONE_STEP), change));
}

static Sample smoothed(const Stroke *stroke, const Target *target)
{
    static const Extent neighbours = {{-1, -1, -1}, {1, 1, 1}};
    const Distances *distances = stroke->distances;
    const float *value = distances->value + target->index;
    const double strength = stroke->brush->strength;
    if (strength == 0 || distances->solid[target->index] < 0)
        return target->sample;
    if (fabsf(*value) > (BAND_CELLS + 0.01) * distances->slope[target->index])
        return repaired(stroke, target);
    double sum = 0;
    EXTENT_EACH (at, neighbours)
        sum += value[samples_index(stroke->samples, at[0], at[1], at[2])];
    const double change = (sum / 27 - *value) * brush_weight(stroke->brush, target->distance);
    return fabs(change) < ONE_STEP ? target->sample : moved_by(stroke, target, change * strength);
}

static Sample eroded_or_grown(const Stroke *stroke, const Target *target)
{
    const Brush *brush = stroke->brush;
    if (brush->depth == 0 || stroke->distances->solid[target->index] < 0)
        return target->sample;
    const double weight = is_reached(stroke, target) ? 1 : brush_weight(brush, target->distance);
    if (weight == 0)
        return repaired(stroke, target);
    const double change = brush->depth * weight * stroke->distances->slope[target->index];
    return moved_by(stroke, target, brush->op == BRUSH_ERODE ? change : -change);
}

/* Whether edits have turned this sample or a near one, and this brush will not turn it back. */
static bool is_by_lasting_edit(const Stroke *stroke, const Target *target)
{
    const Samples *samples = stroke->samples;
    const Vec3 point = vec3(target->at[0], target->at[1], target->at[2]);
    if ((samples->value[target->index] < 0) != (samples->shaped[target->index] < 0))
        return true;
    for (int i = 0; i < NEAR_NEIGHBOURS; i++) {
        const int32_t index = near_index(samples, target->index, i);
        const Vec3 way = vec3(near_offsets[i][0], near_offsets[i][1], near_offsets[i][2]);
        if ((samples->value[index] < 0) != (samples->shaped[index] < 0) &&
            ((stroke->keep && stroke->keep[index]) ||
             shape_lattice_distance(&stroke->brush->shape, vec3_add(point, way)) >= 0))
            return true;
    }
    return false;
}

/* Other brushes write a little way past their shapes. That is taken back too, where no edit that
 * lasts needs it, so restoring with a dig's own shape leaves no trace. */
static Sample restored(const Stroke *stroke, const Target *target)
{
    if (target->distance < 0 || samples_equal(target->sample, UNEDITED_SAMPLE))
        return UNEDITED_SAMPLE;
    if (is_by_lasting_edit(stroke, target))
        return target->sample;
    const bool shows_inside = ends_edge_into_shape(stroke, target, stroke->samples->shaped);
    return (Sample){UNEDITED, shows_inside ? NATURAL : target->sample.material};
}

static Sample pasted(const Stroke *stroke, const Target *target)
{
    const Paste *paste = &stroke->brush->paste;
    int32_t source[3];
    paste_source(paste, target->at, source);
    const size_t index = prefab_index(&stroke->prefab, source);
    const int16_t distance = stroke->prefab.distances[index];
    const uint8_t material = distance < 0 ? stroke->prefab.materials[index] : NATURAL;
    const float before = value_of(stroke, target);

    const bool is_far = abs(distance) == PREFAB_FAR && fabsf(before) >= BAND_CELLS;
    const bool keeps_distance = (is_far && (distance < 0) == (before < 0)) ||
                                (!paste->has_air && before <= distance_decode(distance));
    if (!keeps_distance)
        return (Sample){distance, material};
    return (Sample){target->sample.distance, distance < 0 ? material : target->sample.material};
}

Sample stroke_result(const Stroke *stroke, const Target *target)
{
    const Brush *brush = stroke->brush;
    if (brush->op == BRUSH_PASTE)
        return pasted(stroke, target);
    /* The outermost cell is written only for the normals, and must not move a vertex beyond it. */
    const double blend = brush->op == BRUSH_RESTORE ? 0 : brush->shape.blend;
    if (target->distance >= blend + 1 &&
        has_opposite_neighbour(stroke->samples, target->index, FACE_NEIGHBOURS))
        return target->sample;
    switch (brush->op) {
    case BRUSH_PAINT:
        return value_of(stroke, target) < 0 && is_reached(stroke, target)
                   ? (Sample){target->sample.distance, brush->shape.material}
                   : target->sample;
    case BRUSH_SMOOTH:
        return smoothed(stroke, target);
    case BRUSH_ERODE:
    case BRUSH_GROW:
        return eroded_or_grown(stroke, target);
    case BRUSH_RESTORE:
        return restored(stroke, target);
    default:
        return stroke->distances ? blended(stroke, target) : combined_sharply(stroke, target);
    }
}
