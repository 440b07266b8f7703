#include "server/session/bounds.h"

static bool is_inside(Box box, Vec3 point)
{
    for (int axis = 0; axis < 3; axis++) {
        if (point.at[axis] < box.min.at[axis] || point.at[axis] > box.max.at[axis])
            return false;
    }
    return true;
}

bool bounds_allow_view(const Bounds *bounds, const ViewRequest *request, double cell_size,
                       Error *error)
{
    if (bounds->has_box && !is_inside(bounds->box, request->position))
        return FAIL(error, ERROR_UNAUTHORIZED, "position is outside the token's box");
    /* The bounds are divided as the request was, so that equal lengths stay equal. */
    if (request->viewpoint.radius > bounds->max_radius / cell_size) {
        return FAIL(error, ERROR_UNAUTHORIZED, "radius is past the token's max_radius, which is %g",
                    bounds->max_radius);
    }
    return request->viewpoint.near <= bounds->max_near / cell_size ||
           FAIL(error, ERROR_UNAUTHORIZED, "near is past the token's max_near, which is %g",
                bounds->max_near);
}
