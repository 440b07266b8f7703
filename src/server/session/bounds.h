/* What a player's token allows. A plain value, for any thread. Lengths are metres. */
#pragma once

#include "engine/view.h"

/* A bound that the token does not set is infinite. */
typedef struct Bounds {
    bool has_box;
    Box box; /* where a view's position must lie */
    double max_radius, max_near;
    double max_views; /* over all of the player's connections */
    double max_rate;  /* likewise, in bytes a second */
} Bounds;

/* Those of a connection that has no player's token. */
#define NO_BOUNDS                                                                                  \
    ((Bounds){.max_radius = INFINITY,                                                              \
              .max_near = INFINITY,                                                                \
              .max_views = INFINITY,                                                               \
              .max_rate = INFINITY})

/* Those of a player's token that sets none. */
#define DEFAULT_BOUNDS                                                                             \
    ((Bounds){.max_radius = INFINITY, .max_near = 128, .max_views = 4, .max_rate = INFINITY})

/* Fails with `unauthorized`, naming the claim, if the view is outside the box or too large. */
bool bounds_allow_view(const Bounds *bounds, const ViewRequest *request, double cell_size,
                       Error *error);
