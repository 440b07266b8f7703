/* Each crossing stands for a small disc of the surface's tangent plane, and a sample's distance is
 * that to the nearest disc. The discs of a plane cover it, so a plane's distances are exact. That
 * is what keeps level ground level under any number of strokes. */
#include "engine/edit/redistance.h"

/* No point of a plane is farther than √3/2 from all of its crossings. */
#define DISC_RADIUS_SQUARED 0.76F

/* A sample that ends no crossed edge is at least 1/√3 from a plane. */
#define LEAST_DISTANCE 0.5F

#define STEEPEST 8.0F

typedef struct Disc {
    float center[3]; /* from the first point of its edge */
    float normal[3];
    float slope;
} Disc;

static Disc disc_at(const Samples *samples, int32_t index, int axis)
{
    const float *a = samples->value + index;
    const float *b = a + samples->stride[axis];
    Disc disc = {0};
    const float t = disc.center[axis] = *a / (*a - *b);
    float squared = 0;
    for (int i = 0; i < 3; i++) {
        const int32_t step = samples->stride[i];
        const float across = ((a[step] - a[-step]) * (1 - t) + (b[step] - b[-step]) * t) / 2;
        disc.normal[i] = i == axis ? *b - *a : across;
        squared += disc.normal[i] * disc.normal[i];
    }
    disc.slope = MAX(sqrtf(squared), 1e-12F);
    for (int i = 0; i < 3; i++)
        disc.normal[i] /= disc.slope;
    return disc;
}

/* Until finish(), `value` is the squared distance, and `solid` numbers the nearest crossed edge. */
static void spread_disc(const Samples *samples, const int32_t at[3], int axis, Extent points,
                        Distances *distances)
{
    const int32_t index = samples_index_of(samples, at);
    const int32_t edge = 3 * index + axis;
    const Disc disc = disc_at(samples, index, axis);
    const int count = points.max[0] - points.min[0] + 1;
    points.max[0] = points.min[0];
    EXTENT_EACH (start, points) {
        const float x = (float)(start[0] - at[0]) - disc.center[0];
        const float y = (float)(start[1] - at[1]) - disc.center[1];
        const float z = (float)(start[2] - at[2]) - disc.center[2];
        const float height_at_0 = y * disc.normal[1] + z * disc.normal[2];
        const float beyond_at_0 = y * y + z * z - DISC_RADIUS_SQUARED;
        float *restrict best = distances->value + samples_index_of(samples, start);
        int32_t *restrict nearest = distances->solid + samples_index_of(samples, start);
        for (int i = 0; i < count; i++) {
            const float along = x + (float)i;
            const float height = height_at_0 + along * disc.normal[0];
            const float squared = MAX(height * height, beyond_at_0 + along * along);
            nearest[i] = squared < best[i] ? edge : nearest[i];
            best[i] = MIN(squared, best[i]);
        }
    }
}

static void finish(const Samples *samples, int32_t index, Distances *distances)
{
    const float own = samples->value[index];
    const int32_t edge = distances->solid[index];
    float slope = 1;
    if (edge >= 0) {
        const int32_t first = edge / 3;
        slope = CLAMP(disc_at(samples, first, edge % 3).slope, 1 / STEEPEST, STEEPEST);
        distances->solid[index] =
            first + (samples->value[first] < 0 ? 0 : samples->stride[edge % 3]);
    }
    const float size = MAX(sqrtf(distances->value[index]), LEAST_DISTANCE) * slope;
    const bool is_trusted = edge >= 0 && has_opposite_neighbour(samples, index, FACE_NEIGHBOURS);
    distances->value[index] = is_trusted ? own : own < 0 ? -size : size;
    distances->slope[index] = slope;
}

void redistance(const Samples *samples, Extent points, double depth, Distances *distances)
{
    EXTENT_EACH (at, points) {
        distances->value[samples_index_of(samples, at)] = (float)(depth * depth);
        distances->solid[samples_index_of(samples, at)] = -1;
    }
    const int32_t reach = (int32_t)ceil(depth);
    const Extent around = extent_grow(points, reach, reach);
    EXTENT_EACH (at, around) {
        const float *value = samples->value + samples_index_of(samples, at);
        for (int axis = 0; axis < 3; axis++) {
            if ((value[samples->stride[axis]] < 0) != (*value < 0)) {
                const Extent near = extent_meet(points, extent_grow(extent_at(at), reach, reach));
                spread_disc(samples, at, axis, near, distances);
            }
        }
    }
    EXTENT_EACH (at, points)
        finish(samples, samples_index_of(samples, at), distances);
}
