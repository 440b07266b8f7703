/* A frame has axes in which a body's `up` is +y, so that its capsule is upright. It is a plain
 * value. */
#pragma once

#include "core/vec3.h"

typedef struct Frame {
    Vec3 axes[3];
} Frame;

/* `up` must have unit length. For +y the frame is the world's own, and changes no value. */
static inline Frame frame_with_up(Vec3 up)
{
    const double sign = up.y < 0 ? -1 : 1;
    const double shrink = -1 / (sign + up.y);
    const Vec3 across =
        vec3(1 + sign * up.x * up.x * shrink, -sign * up.x, sign * up.x * up.z * shrink);
    return (Frame){{across, up, vec3_cross(across, up)}};
}

static inline Vec3 frame_from_world(const Frame *frame, Vec3 vector)
{
    return vec3(vec3_dot(frame->axes[0], vector), vec3_dot(frame->axes[1], vector),
                vec3_dot(frame->axes[2], vector));
}

static inline Vec3 frame_to_world(const Frame *frame, Vec3 vector)
{
    return vec3_step(vec3_step(vec3_scale(frame->axes[0], vector.x), frame->axes[1], vector.y),
                     frame->axes[2], vector.z);
}

/* Returns the bounds in the world's axes of a box in the frame's. */
static inline Box frame_box_to_world(const Frame *frame, Box box)
{
    const Vec3 center = frame_to_world(frame, box_center(box));
    Vec3 half = vec3_splat(0);
    for (int i = 0; i < 3; i++)
        half = vec3_step(half, vec3_abs(frame->axes[i]), (box.max.at[i] - box.min.at[i]) / 2);
    return (Box){vec3_sub(center, half), vec3_add(center, half)};
}
