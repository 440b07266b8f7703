/* The edits are chosen by a read on the store thread, so a long search holds up no edit. Each brick
 * is taken back on its own, so the parts of a large revert are simply runs of its bricks. */
#include "engine/revert.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

typedef struct RevertState {
    Read read;
    Revert *revert;
    uint64_t scanned; /* revisions of the log, or else items of the revert's own list */
    bool has_begun, is_found;
    Buffer revisions; /* of uint64_t */
    void *by_place;   /* a tsearch() tree of ReversalPlace, until they are listed */
    size_t place_count;
    Buffer places; /* of ReversalPlace */

    Edit edit; /* the part that is under way */
    EditPart part;
    Reversal reversal;
    size_t places_done;
    bool is_editing;
} RevertState;

/* On the store thread. */

static int compare_places(const void *a, const void *b)
{
    const int32_t *first = ((const ReversalPlace *)a)->place.at;
    const int32_t *second = ((const ReversalPlace *)b)->place.at;
    int axis = 0;
    while (axis < 2 && first[axis] == second[axis])
        axis++;
    return (first[axis] > second[axis]) - (first[axis] < second[axis]);
}

static bool note_place(RevertState *state, ChunkKey at, uint64_t revision)
{
    const ReversalPlace wanted = {at, revision, 1};
    ReversalPlace **found = tfind(&wanted, &state->by_place, compare_places);
    if (found) {
        (*found)->record_count++;
        return true;
    }
    ReversalPlace *place = malloc(sizeof *place);
    if (place)
        *place = wanted;
    if (!place || !tsearch(place, &state->by_place, compare_places)) {
        free(place);
        return error_no_memory(&state->read.error);
    }
    state->place_count++;
    return true;
}

/* Requires that the entries come in order. */
static bool choose_entry(void *context, const LogEntry *entry)
{
    RevertState *state = context;
    Error *error = &state->read.error;
    state->is_found = true;
    if (!entry->places.data && entry->written.size > 0) {
        return FAIL(error, ERROR_EXPIRED,
                    "revision %" PRIu64 " was made by terraind 0.1.0, which kept no undo records",
                    entry->revision);
    }
    for (size_t i = 0; i < entry_place_count(entry); i++) {
        if (!note_place(state, entry_place(entry, i), entry->revision))
            return false;
    }
    if (BUFFER_COUNT(&state->revisions, uint64_t) >= MAX_REVERTED_EDITS ||
        state->place_count > MAX_REVERTED_BRICKS) {
        return FAIL(error, ERROR_TOO_LARGE, "a revert may take back %d edits, in %d bricks",
                    MAX_REVERTED_EDITS, MAX_REVERTED_BRICKS);
    }
    return BUFFER_PUSH(&state->revisions, entry->revision) || error_no_memory(error);
}

static bool refuse_pruned(Error *error, uint64_t revision)
{
    return FAIL(error, ERROR_EXPIRED, "revision %" PRIu64 " has been pruned", revision);
}

static bool choose_revision(RevertState *state, uint64_t revision)
{
    Read *read = &state->read;
    if (revision == 0 || revision > read->snapshot->revision) {
        return FAIL(&read->error, ERROR_BAD_REQUEST,
                    "no edit has revision %" PRIu64 "; the world is at %" PRIu64, revision,
                    read->snapshot->revision);
    }
    state->is_found = false;
    return log_find_revision(read, revision, choose_entry, state) &&
           read->error.code == ERROR_NONE &&
           (state->is_found || refuse_pruned(&read->error, revision));
}

static Outcome choose_listed(RevertState *state, int64_t deadline)
{
    const Revert *revert = state->revert;
    while (state->scanned < revert->revision_count) {
        if (!choose_revision(state, revert->revisions[state->scanned++]))
            return OUTCOME_FAILED;
        if (clock_now() > deadline)
            return OUTCOME_YIELDED;
    }
    return OUTCOME_DONE;
}

static Outcome choose_filtered(RevertState *state, int64_t deadline)
{
    const Revert *revert = state->revert;
    Read *read = &state->read;
    const Outcome outcome =
        log_scan(read, &revert->filter, &state->scanned, choose_entry, state, deadline);
    if (read->error.code != ERROR_NONE)
        return OUTCOME_FAILED;
    uint64_t first = 0;
    if (outcome != OUTCOME_DONE || !revert->needs_all_since)
        return outcome;
    return log_first_revision(read, &first) &&
                   (first <= revert->since + 1 || refuse_pruned(&read->error, revert->since + 1))
               ? OUTCOME_DONE
               : OUTCOME_FAILED;
}

static bool note_found(void *context, const LogEntry *entry)
{
    (void)entry;
    return ((RevertState *)context)->is_found = true;
}

static void list_place(const void *node, VISIT visit, void *places)
{
    if (visit == postorder || visit == leaf)
        buffer_append(places, *(ReversalPlace *const *)node, sizeof(ReversalPlace));
}

static Outcome choose(Read *read, const Reader *reader, int64_t deadline)
{
    (void)reader;
    RevertState *state = (RevertState *)read;
    const Edit *edit = &state->revert->edit;
    /* If the id was applied, nothing is chosen, and the editor finds the earlier result. */
    if (!state->has_begun && edit->id.data && !edit->request.is_dry_run) {
        if (!log_find_id(read, edit->id, note_found, state)) {
            read->error.code = ERROR_IN_DOUBT;
            return OUTCOME_FAILED;
        }
        if (state->is_found)
            return OUTCOME_DONE;
    }
    state->has_begun = true;
    const Outcome outcome = state->revert->revisions ? choose_listed(state, deadline)
                                                     : choose_filtered(state, deadline);
    if (outcome != OUTCOME_DONE)
        return outcome;
    twalk_r(state->by_place, list_place, &state->places);
    return outcome_of_buffer(&state->places, &read->error);
}

/* On the owner's thread. */

static void finish(RevertState *state)
{
    Revert *revert = state->revert;
    tdestroy(state->by_place, free);
    buffer_free(&state->revisions);
    buffer_free(&state->places);
    free(state);
    revert->state = NULL;
    revert->edit.ended(&revert->edit);
}

static void submit_part(RevertState *state);

static void on_part_ended(Edit *edit)
{
    RevertState *state = CONTAINER_OF(edit, RevertState, edit);
    Edit *whole = &state->revert->edit;
    if (edit->error.code == ERROR_NONE && state->places_done < state->place_count) {
        volume_change_add(&state->part.earlier, &state->part.own);
        edit_free(edit);
        submit_part(state);
        return;
    }
    /* An error must not suggest that nothing was applied. */
    const bool has_applied_parts = state->places_done > state->reversal.place_count;
    if (edit->error.code != ERROR_NONE && has_applied_parts && !edit->request.is_dry_run) {
        edit->error.code =
            edit->error.code == ERROR_UNAVAILABLE ? ERROR_IN_DOUBT : edit->error.code;
        error_prefix(&edit->error, "only a part of the revert is applied: ");
    }
    whole->error = edit->error;
    whole->revision = edit->revision;
    whole->is_repeat = edit->is_repeat;
    whole->volumes = edit->volumes;
    whole->totals = edit->totals;
    buffer_free(&edit->pieces);
    finish(state);
}

static void submit_part(RevertState *state)
{
    const size_t count = MIN(state->place_count - state->places_done, MAX_EDIT_BRICKS);
    state->reversal = (Reversal){
        BUFFER_ITEMS(&state->revisions, uint64_t), BUFFER_COUNT(&state->revisions, uint64_t),
        count > 0 ? BUFFER_ITEMS(&state->places, ReversalPlace) + state->places_done : NULL, count};
    state->places_done += count;
    const bool is_last = state->places_done == state->place_count;
    state->part.is_last_of_several = is_last && count < state->place_count;

    Edit *edit = &state->edit;
    *edit = state->revert->edit;
    edit->request.reversal = &state->reversal;
    edit->id = is_last ? edit->id : (Bytes){0};
    edit->part = &state->part;
    edit->ended = on_part_ended;
    state->is_editing = true;
    world_edit(state->read.world, state->read.account, edit);
}

static void on_chosen(Read *read)
{
    RevertState *state = (RevertState *)read;
    read_free(read);
    if (read->job.cancelled)
        error_set(&read->error, ERROR_CANCELLED, "the revert was cancelled");
    if (read->error.code == ERROR_NONE) {
        submit_part(state);
    } else {
        state->revert->edit.error = read->error;
        finish(state);
    }
}

void world_revert(World *world, Account *account, Revert *revert)
{
    RevertState *state = revert->state = calloc(1, sizeof *state);
    if (!state) {
        error_no_memory(&revert->edit.error);
        revert->edit.ended(&revert->edit);
        return;
    }
    state->revert = revert;
    state->scanned = revert->revisions ? 0 : revert->since;
    state->read = (Read){choose, on_chosen, .moment = revert->moment, .uses_store = true};
    world_read(world, account, &state->read);
}

bool world_cancel_revert(Revert *revert)
{
    RevertState *state = revert->state;
    if (!state->is_editing) {
        read_cancel(&state->read);
        return true;
    }
    return state->places_done == state->reversal.place_count &&
           world_cancel_edit(state->read.world, &state->edit);
}
