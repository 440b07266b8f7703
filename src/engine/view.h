/* A view keeps one viewer supplied with the chunks around it, as a series of updates.
 *
 * The viewer pulls: a view works ahead only as far as its next update, so a slow viewer gets fewer
 * updates, each up to date. world.h has the rules for threads. */
#pragma once

#include "engine/view/plan.h"
#include "engine/world.h"
#include "formats/formats.h"

typedef struct View View;

typedef struct ViewRequest {
    Vec3 position; /* in metres; commits repeat it */
    Viewpoint viewpoint;
    Format format;
    double max_rate; /* bytes a second, to which steps are sized; 0 for no limit */
    uint64_t min_revision;
} ViewRequest;

/* It and all that it points to last only for the callback. */
typedef struct ViewUpdate {
    const ChunkKey *removed;
    size_t removed_count;
    const EncodedChunk *added;
    size_t added_count;
    bool lacks_removals; /* for want of memory, so the viewer cannot go on */

    /* The view rests until its next request, or after `unavailable` until it can go on. */
    const Error *error;

    /* With this update the viewer's chunks are whole again, and the rest is set. */
    bool is_commit;
    Vec3 position;
    uint64_t revision;
    double fine_radius; /* in metres: all ground this near is at level 0 */
    bool settled;       /* nothing more is coming for that position and revision */
} ViewUpdate;

/* The caller's. It must last until `freed`. */
typedef struct ViewListener {
    void (*wake)(struct ViewListener *listener); /* it may be time to call view_advance() */
    void (*update)(struct ViewListener *listener, const ViewUpdate *update);
    void (*freed)(struct ViewListener *listener);
} ViewListener;

/* It does nothing until its first request. NULL when out of memory. */
View *view_create(World *world, Account *account, ViewListener *listener);

/* Stops its callbacks, but for `freed`, which comes now or when its jobs are back. */
void view_end(View *view);

/* Takes the place of the last request. */
void view_request(View *view, const ViewRequest *request);

/* Takes a buffer of the etags that the viewer has kept. Until the view next settles, those chunks
 * come without their meshes. */
void view_set_held(View *view, Buffer etags);

/* About the most memory that it takes for its last request. */
size_t view_bytes(const View *view);

/* Whether more is to come for what was asked; and whether view_advance() can get on with it now. */
bool view_has_work(const View *view);
bool view_can_advance(const View *view);

typedef enum ViewProgress {
    VIEW_ADVANCED,
    VIEW_WAITS,    /* for a revision; it will wake its listener */
    VIEW_FINISHED, /* it has removed every chunk, as a radius of 0 asks, and should be ended */
} ViewProgress;

/* Begins a step, or gives an update whose chunks pass `room` bytes by one chunk at most.
 * Requires view_can_advance(). */
ViewProgress view_advance(View *view, size_t room);
