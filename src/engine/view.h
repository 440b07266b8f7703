/* A view keeps one viewer supplied with the chunks around it, as a series of updates.
 *
 * The viewer pulls: a view makes an update only when it is told that there is room for one. So a
 * slow viewer gets fewer updates, each up to date, and costs little memory. world.h has the rules
 * for threads. */
#pragma once

#include "core/view_ops.h"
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
    size_t keep; /* in the lattice format: the most hidden chunks that the viewer is to store */
} ViewRequest;

/* It and all that it points to last only for the callback. */
typedef struct ViewUpdate {
    const ChunkKey *removed;
    size_t removed_count;
    const EncodedChunk *added;
    size_t added_count;

    /* The lattice format has ops in place of those lists, and `added_count` of them carry bytes. */
    Bytes ops;

    bool is_incomplete; /* for want of memory, so the viewer cannot go on */

    /* The view rests until its next request, or after `unavailable` until it can go on. */
    const Error *error;

    /* With this update the viewer's chunks are whole again, and `commit` is set. */
    bool is_commit;
    ViewCommit commit;
} ViewUpdate;

/* The caller's. It must last until `freed`, and no callback may end the view. */
typedef struct ViewListener {
    void (*wake)(struct ViewListener *listener); /* the view's state or size may have changed */
    void (*update)(struct ViewListener *listener, const ViewUpdate *update);
    void (*freed)(struct ViewListener *listener);
} ViewListener;

typedef enum ViewState {
    VIEW_IDLE,     /* it has sent all that was asked for, or is resting */
    VIEW_READY,    /* for view_advance() */
    VIEW_WAITING,  /* for a revision */
    VIEW_LOADING,  /* on the workers */
    VIEW_LOADED,   /* for view_deliver() */
    VIEW_FINISHED, /* it has removed every chunk, as a radius of 0 asks, and should be ended */
} ViewState;

/* It does nothing until its first request. NULL when out of memory. */
View *view_create(World *world, ViewListener *listener);

/* Stops its callbacks, but for `freed`, which comes now or when its jobs are back. */
void view_end(View *view);

/* Takes the place of the last request. A view that has begun in the lattice format must stay in it,
 * and no other may change to it. */
void view_request(View *view, const ViewRequest *request);

/* Takes a buffer of the etags that the viewer has kept. Until the view next settles, those chunks
 * come without their meshes. In the lattice format that ends at the view's first commit, since the
 * viewer then drops what was not named. */
void view_set_held(View *view, Buffer etags);

/* Gives an update with this error, and then none until the next request. */
void view_rest(View *view, const Error *error);

ViewState view_state(const View *view);

/* Makes the next update, now or on the workers. Its chunks pass `room` bytes by one for each worker
 * at most, or by just one where the room is small. Requires VIEW_READY. */
void view_advance(View *view, Account *account, size_t room);

/* Gives the update that the workers have made. It keeps its chunks in the cache until then, so this
 * should follow `wake` soon. Requires VIEW_LOADED. */
void view_deliver(View *view);

/* The memory that it holds, apart from the chunks of an update under way. */
size_t view_bytes(const View *view);

/* About what a view comes to hold for this request. */
size_t view_expected_bytes(const ViewRequest *request);
