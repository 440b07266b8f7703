#include "client/view_state.h"

#include "base/util.h"
#include "client/gather.h"
#include "client/have.h"

enum {
    /* The protocol promises that a `have` of this many leads straight to the finest levels. */
    LONG_HAVE = 8
};

static TerrainCommit *commit_of(Reply *reply)
{
    return (void *)reply->result;
}

static void drop_gathered(ViewState *view)
{
    reply_destroy(view->gathered);
    view->gathered = NULL;
}

void view_state_free(ViewState *view)
{
    held_free(&view->held);
    drop_gathered(view);
    assembler_destroy(view->assembler);
    buffer_free(&view->have);
}

void view_state_note_disconnect(ViewState *view)
{
    drop_gathered(view);
    view->is_unknown = true;
}

void view_state_forget_meshes(ViewState *view)
{
    view->is_stale = true;
    held_forget_etags(&view->held);
    assembler_destroy(view->assembler);
    view->assembler = NULL;
    buffer_free(&view->have);
}

static bool begin_from_nothing(ViewState *view, bool is_lattice, LatticeReader *lattice,
                               const TerrainInfo *info)
{
    drop_gathered(view);
    view->is_unknown = view->is_damaged = false;
    view->is_catching_up = view->held.chunks.count > 0 && !view->is_stale;
    /* An assembler knows what it has given the user, and goes on giving only the changes. */
    if (!(is_lattice && view->assembler))
        view->replaces_all = view->held.chunks.count > 0;
    view->is_lattice = is_lattice;
    if (is_lattice)
        return lattice_begin_view(lattice, info, &view->assembler);
    assembler_destroy(view->assembler);
    view->assembler = NULL;
    return true;
}

bool view_state_note_request(ViewState *view, Request *request, LatticeReader *lattice,
                             const TerrainInfo *info)
{
    const bool begins =
        view->is_unknown || request->restarts || request->is_lattice != view->is_lattice;
    if (begins && !begin_from_nothing(view, request->is_lattice, lattice, info))
        return false;
    if (request->view.have_count > 0) {
        buffer_free(&view->have);
        view->have = request->have;
        request->have = (Buffer){0};
    }
    /* A view that keeps moving may never settle, so a move ends the wait for that. */
    if (view->is_lattice && request->view.have_count >= LONG_HAVE) {
        view->is_catching_up = true;
        view->fine_radius = INFINITY;
    } else if (view->is_lattice && isinf(view->fine_radius)) {
        view->fine_radius = 0;
    }
    return true;
}

static bool is_held_back(const ViewState *view, bool settled, double fine_radius)
{
    return view->is_catching_up && !settled && fine_radius < view->fine_radius;
}

static Reply *finish_commit(ViewState *view, Reply *reply)
{
    TerrainCommit *commit = commit_of(reply);
    if (reply->malformed)
        return reply;
    if (view->replaces_all)
        held_reduce_to_changes(&view->held, reply, commit);
    view->replaces_all = view->is_catching_up = view->is_stale = false;
    view->fine_radius = commit->fine_radius;
    reply->malformed |= !held_apply(&view->held, commit);
    have_mark_unchanged(&view->have, commit);
    if (commit->settled)
        buffer_free(&view->have);
    return reply;
}

Reply *view_state_take_update(ViewState *view, Reply *update)
{
    const TerrainCommit *commit = commit_of(update);
    if (update->malformed || commit->error)
        return update;
    update->is_partial |= is_held_back(view, commit->settled, commit->fine_radius);
    Reply *whole = gather_update(&view->gathered, update);
    return whole ? finish_commit(view, whole) : NULL;
}

static LatticeResult assemble(ViewState *view, Bytes data, const Assembly **assembly)
{
    ViewCommit commit = {0};
    if (view->is_catching_up)
        lattice_find_commit(data, &commit);
    *assembly = NULL;
    const bool is_held = is_held_back(view, commit.settled, commit.fine_radius);
    return assembler_take(view->assembler, data.data, data.size, is_held ? NULL : assembly);
}

Reply *view_state_take_lattice(ViewState *view, Reply *update, Bytes data)
{
    Assembly bare = {0};
    const Assembly *assembly = NULL;
    LatticeResult result = LATTICE_OK;
    if (!view->assembler)
        assembly = lattice_find_commit(data, &bare.commit) ? &bare : NULL;
    else if (!view->is_damaged)
        result = assemble(view, data, &assembly);
    view->is_damaged |= result == LATTICE_DAMAGED;
    update->malformed |= result == LATTICE_NO_MEMORY;
    if (update->malformed)
        return update;
    if (!assembly) {
        reply_destroy(update);
        return NULL;
    }
    lattice_copy_commit(update, assembly, commit_of(update));
    if (view->assembler)
        assembler_release(view->assembler);
    return finish_commit(view, update);
}

Buffer view_state_list_primaries(const ViewState *view)
{
    Buffer etags = {0};
    const size_t stored = view->assembler ? assembler_list_etags(view->assembler, NULL, 0) : 0;
    const size_t count = MIN(stored, MAX_VIEW_CHUNKS);
    if (count > 0 && buffer_reserve(&etags, count * sizeof(uint64_t))) {
        assembler_list_etags(view->assembler, BUFFER_ITEMS(&etags, uint64_t), count);
        etags.size = count * sizeof(uint64_t);
    }
    return etags;
}

Buffer view_state_list_meshes(ViewState *view)
{
    /* Until the view settles, the daemon leaves out the meshes of these chunks. So no commit before
     * then may tell the user to drop one. */
    view->fine_radius = INFINITY;
    Buffer etags = {0};
    if (!view->is_stale)
        held_list_etags(&view->held, &etags);
    return etags;
}
