/* What a client knows of one view, and how it turns the daemon's notifications into the commits
 * that its user sees. A state belongs to its subscription, and begins with only `is_unknown` set.
 */
#pragma once

#include "client/held.h"
#include "client/lattice.h"
#include "client/requests.h"

typedef struct ViewState {
    HeldChunks held;
    Reply *gathered; /* owned; see gather_update() */

    bool is_lattice;
    Assembler *assembler; /* owned; NULL in another format, or if meshes are skipped */
    Buffer have;          /* see have.h; it holds until the view settles */

    bool is_unknown; /* the daemon of this connection has not yet taken a request for it */
    bool is_damaged; /* its notifications are ignored until the daemon restarts it */

    /* The daemon has begun from nothing. So that the user's ground does not turn coarse, commits
     * are joined into one until the view settles or is as fine as `fine_radius`. */
    bool is_catching_up;
    double fine_radius;

    bool replaces_all; /* the next commit's additions are the whole view */
    bool is_stale;     /* until that commit: see view_state_forget_meshes() */
} ViewState;

void view_state_free(ViewState *view);
void view_state_note_disconnect(ViewState *view);

/* Notes, between connections, that the user's chunks are of other ground. The view then loads as a
 * new one does, coarse first, so that they go soon. Even an equal etag keeps none, because the cell
 * size may differ. */
void view_state_forget_meshes(ViewState *view);

/* Notes a request that the daemon has taken, and takes its `have`. Returns false when out of
 * memory. */
bool view_state_note_request(ViewState *view, Request *request, LatticeReader *lattice,
                             const TerrainInfo *info);

/* Each takes a notification, and returns the event that it completes, or NULL. Running out of
 * memory marks the event as malformed. */
Reply *view_state_take_update(ViewState *view, Reply *update);
Reply *view_state_take_lattice(ViewState *view, Reply *update, Bytes data);

/* Each lists what to put in `have` when the library resumes the view, in a buffer that the caller
 * owns: numbers for the lattice format, and a `const char *` each for any other. If memory runs
 * out, the daemon just sends the unlisted chunks again. */
Buffer view_state_list_primaries(const ViewState *view);
Buffer view_state_list_meshes(ViewState *view);
