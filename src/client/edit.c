#include "client/edit.h"

#include <inttypes.h>
#include <stdio.h>

#include "client/brush.h"
#include "client/connection.h"
#include "client/piece.h"
#include "client/selection.h"
#include "client/shape.h"

static Decoder decode_edit, decode_full_edit, decode_change;

static const Method edit_method = {"edit", TERRAIN_EVENT_EDIT, sizeof(TerrainEditResult),
                                   decode_edit, EFFECT_EDIT};
static const Method full_edit_method = {
    "edit", TERRAIN_EVENT_FULL_EDIT, sizeof(TerrainFullEditResult), decode_full_edit, EFFECT_EDIT};
static const Method dry_edit_method = {
    "edit", TERRAIN_EVENT_FULL_EDIT, sizeof(TerrainFullEditResult), decode_full_edit, EFFECT_READ};
static const Method revert_method = {"revert", TERRAIN_EVENT_EDIT, sizeof(TerrainEditResult),
                                     decode_edit, EFFECT_EDIT};
static const Method dry_revert_method = {"revert", TERRAIN_EVENT_EDIT, sizeof(TerrainEditResult),
                                         decode_edit, EFFECT_READ};
static const Method watch_method = {"watch", TERRAIN_EVENT_DONE, 0, NULL, EFFECT_WATCH};
static const Method unwatch_method = {"unwatch", TERRAIN_EVENT_DONE, 0, NULL, EFFECT_UNWATCH};
const Method changed_notification = {"changed", TERRAIN_EVENT_CHANGED, sizeof(TerrainChange),
                                     decode_change, EFFECT_READ};

EditId edit_random_id(TerrainClient *client)
{
    uint64_t random[2] = {0};
    if (!system_random(random, sizeof random))
        link_fail(&client->link, "the system gives no random numbers");
    EditId id;
    snprintf(id.text, sizeof id.text, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    return id;
}

static void write_edit(TerrainClient *client, const TerrainEdit *edit, Recipient recipient)
{
    Buffer *out = request_begin(&client->requests, &edit_method, recipient);
    const EditId id = edit->id ? (EditId){0} : edit_random_id(client);
    const WireEditArgs args = {
        .brushes = brushes_to_wire(edit->brushes, edit->brush_count),
        .id = text_of(edit->id ? edit->id : id.text),
        .has_id = true,
        .tag = text_or_none(edit->tag),
        .has_tag = edit->tag != NULL,
    };
    wire_pack_edit_args(out, &args);
}

TerrainEditResult *terrain_edit(TerrainClient *client, const TerrainEdit *edit, TerrainError *error)
{
    write_edit(client, edit, TO_CALLER);
    return client_call(client, error);
}

TerrainRequest terrain_send_edit(TerrainClient *client, const TerrainEdit *edit)
{
    write_edit(client, edit, TO_POLL);
    return request_send(&client->requests);
}

static void write_full_edit(TerrainClient *client, const TerrainFullEdit *edit, Recipient recipient)
{
    const Method *method = edit->dry_run ? &dry_edit_method : &full_edit_method;
    Buffer *out = request_begin(&client->requests, method, recipient);
    const EditId id = edit->id ? (EditId){0} : edit_random_id(client);
    const WireEditArgs args = {
        .brushes = full_brushes_to_wire(edit->brushes, edit->brush_count),
        .id = text_of(edit->id ? edit->id : id.text),
        .has_id = !edit->dry_run,
        .tag = text_or_none(edit->tag),
        .has_tag = edit->tag != NULL,
        .force = edit->force,
        .has_force = edit->force,
        .protect = shapes_to_wire(edit->protect, edit->protect_count),
        .has_protect = edit->protect_count > 0,
        .loose = edit->loose,
        .has_loose = edit->loose != 0,
        .dry_run = edit->dry_run,
        .has_dry_run = edit->dry_run,
    };
    wire_pack_edit_args(out, &args);
}

TerrainFullEditResult *terrain_full_edit(TerrainClient *client, const TerrainFullEdit *edit,
                                         TerrainError *error)
{
    write_full_edit(client, edit, TO_CALLER);
    return client_call(client, error);
}

TerrainRequest terrain_send_full_edit(TerrainClient *client, const TerrainFullEdit *edit)
{
    write_full_edit(client, edit, TO_POLL);
    return request_send(&client->requests);
}

static void write_revert(TerrainClient *client, const TerrainRevert *revert, Recipient recipient)
{
    const Method *method = revert->dry_run ? &dry_revert_method : &revert_method;
    Buffer *out = request_begin(&client->requests, method, recipient);
    const EditId id = revert->id ? (EditId){0} : edit_random_id(client);
    const WireRevertArgs args = {
        .of = selection_to_wire(&revert->of),
        .id = text_of(revert->id ? revert->id : id.text),
        .has_id = !revert->dry_run,
        .tag = text_or_none(revert->tag),
        .has_tag = revert->tag != NULL,
        .protect = shapes_to_wire(revert->protect, revert->protect_count),
        .has_protect = revert->protect_count > 0,
        .dry_run = revert->dry_run,
        .has_dry_run = revert->dry_run,
        .min_revision =
            request_moment(&client->requests, (TerrainMoment){TERRAIN_LATEST, 0}).min_revision,
    };
    wire_pack_revert_args(out, &args);
}

TerrainEditResult *terrain_revert(TerrainClient *client, const TerrainRevert *revert,
                                  TerrainError *error)
{
    write_revert(client, revert, TO_CALLER);
    return client_call(client, error);
}

TerrainRequest terrain_send_revert(TerrainClient *client, const TerrainRevert *revert)
{
    write_revert(client, revert, TO_POLL);
    return request_send(&client->requests);
}

TerrainEditResult edit_result_of(Reply *reply, uint64_t revision, const WireVolumes *volumes)
{
    return (TerrainEditResult){revision, copy_volumes(reply, volumes->removed),
                               copy_volumes(reply, volumes->added)};
}

/* A revert's result has the same keys. */
static void decode_edit(Reply *reply, const Value *value, void *result)
{
    WireEditResult wire;
    wire_decode_edit_result(reply, value, &wire);
    *(TerrainEditResult *)result = edit_result_of(reply, wire.revision, &wire.volumes);
}

static void decode_full_edit(Reply *reply, const Value *value, void *result)
{
    WireEditResult wire;
    wire_decode_edit_result(reply, value, &wire);
    *(TerrainFullEditResult *)result =
        (TerrainFullEditResult){edit_result_of(reply, wire.revision, &wire.volumes),
                                wire.pieces.count, copy_pieces(reply, wire.pieces)};
}

void write_watch(Requests *requests, const TerrainWatch *watch, Recipient recipient)
{
    Buffer *out = request_begin(requests, &watch_method, recipient);
    requests->draft.watch = *watch;
    wire_pack_watch_args(
        out, &(WireWatchArgs){box_to_wire(watch->box), watch->id, watch->since, watch->has_since});
}

bool terrain_watch(TerrainClient *client, const TerrainWatch *watch, TerrainError *error)
{
    write_watch(&client->requests, watch, TO_CALLER);
    return client_call_succeeds(client, error);
}

TerrainRequest terrain_send_watch(TerrainClient *client, const TerrainWatch *watch)
{
    write_watch(&client->requests, watch, TO_POLL);
    return request_send(&client->requests);
}

static void write_unwatch(TerrainClient *client, uint32_t id, Recipient recipient)
{
    Buffer *out = request_begin(&client->requests, &unwatch_method, recipient);
    wire_pack_unwatch_args(out, &(WireUnwatchArgs){id});
    client->requests.draft.watch.id = id;
}

bool terrain_unwatch(TerrainClient *client, uint32_t id, TerrainError *error)
{
    write_unwatch(client, id, TO_CALLER);
    return client_call_succeeds(client, error);
}

TerrainRequest terrain_send_unwatch(TerrainClient *client, uint32_t id)
{
    write_unwatch(client, id, TO_POLL);
    return request_send(&client->requests);
}

static void decode_change(Reply *reply, const Value *value, void *result)
{
    WireChange wire;
    wire_decode_change(reply, value, &wire);
    const uint32_t id = (uint32_t)in_range(reply, (int64_t)wire.id, 0, UINT32_MAX);
    *(TerrainChange *)result = (TerrainChange){id, wire.revision, box_to_public(wire.box)};
}
