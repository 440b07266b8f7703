/* `log`, `prune` and `backup`. */
#include "client/brush.h"
#include "client/connection.h"
#include "client/edit.h"
#include "client/piece.h"
#include "client/selection.h"
#include "client/shape.h"

/* What terrain_log() really gives. */
typedef struct FullPage {
    TerrainLogPage page;
    const TerrainFullLogEntry *entries;
    uint64_t first;
} FullPage;

static Decoder decode_log, decode_prune, decode_backup;

static const Method log_method = {"log", TERRAIN_EVENT_LOG, sizeof(FullPage), decode_log,
                                  EFFECT_READ};
static const Method prune_method = {"prune", TERRAIN_EVENT_PRUNE, sizeof(TerrainPruneResult),
                                    decode_prune, EFFECT_READ};
static const Method backup_method = {"backup", TERRAIN_EVENT_BACKUP, sizeof(TerrainBackupPiece),
                                     decode_backup, EFFECT_READ};

static void write_query(TerrainClient *client, const TerrainLogQuery *query, Recipient recipient)
{
    Buffer *out = request_begin(&client->requests, &log_method, recipient);
    const TerrainSelection filters = {.tag = query->tag,
                                      .box = query->box,
                                      .from_time = query->from_time,
                                      .to_time = query->to_time};
    const WireLogArgs args = {
        .since = query->since,
        .filters = selection_to_wire(&filters).filters,
        .limit = query->limit != 0 ? (uint64_t)query->limit : DEFAULT_LOG_LIMIT,
        .moment = request_moment(&client->requests, (TerrainMoment){TERRAIN_LATEST, 0}),
    };
    wire_pack_log_args(out, &args);
}

TerrainLogPage *terrain_log(TerrainClient *client, const TerrainLogQuery *query,
                            TerrainError *error)
{
    write_query(client, query, TO_CALLER);
    return client_call(client, error);
}

TerrainRequest terrain_send_log(TerrainClient *client, const TerrainLogQuery *query)
{
    write_query(client, query, TO_POLL);
    return request_send(&client->requests);
}

static TerrainFullLogEntry full_entry_of(Reply *reply, const WireLogEntry *wire)
{
    const WireEditOptions *options = &wire->options;
    TerrainFullBrush *brushes = reply_allocate(reply, wire->brushes.count, sizeof *brushes);
    for (size_t i = 0; brushes && i < wire->brushes.count; i++)
        brushes[i] = read_brush(reply, &wire->brushes.values[i]);
    const TerrainFullEdit edit = {
        .brushes = brushes,
        .brush_count = brushes ? wire->brushes.count : 0,
        .id = wire->has_id ? copy_text(reply, wire->id) : NULL,
        .tag = wire->has_tag ? copy_text(reply, wire->tag) : NULL,
        .protect = shapes_to_public(reply, options->protect),
        .protect_count = options->protect.count,
        .force = options->force,
        .loose = options->loose,
    };
    const TerrainFullEditResult result = {edit_result_of(reply, wire->revision, &wire->volumes),
                                          wire->pieces.count, copy_pieces(reply, wire->pieces)};
    return (TerrainFullLogEntry){edit, result,
                                 options->has_of ? selection_to_public(reply, &options->of) : NULL};
}

static TerrainEdit plain_edit_of(Reply *reply, const TerrainFullEdit *edit)
{
    TerrainBrush *brushes = reply_allocate(reply, edit->brush_count, sizeof *brushes);
    for (size_t i = 0; brushes && i < edit->brush_count; i++) {
        brushes[i] = edit->brushes[i].brush;
        if (!brushes[i].shape.material) /* a reader of plain entries counts on a name */
            brushes[i].shape.material = "";
    }
    return (TerrainEdit){brushes, edit->brush_count, edit->id, edit->tag};
}

static void read_entry(Reply *reply, const Value *value, TerrainLogEntry *entry,
                       TerrainFullLogEntry *full)
{
    WireLogEntry wire;
    wire_decode_log_entry(reply, value, &wire);
    *full = full_entry_of(reply, &wire);
    TerrainBox *written = wire.has_written ? reply_allocate(reply, 1, sizeof *written) : NULL;
    if (written)
        *written = box_to_public(wire.written);
    *entry =
        (TerrainLogEntry){wire.time, plain_edit_of(reply, &full->edit), full->result.edit, written};
}

static void decode_log(Reply *reply, const Value *value, void *result)
{
    WireLogResult wire;
    wire_decode_log_result(reply, value, &wire);
    TerrainLogEntry *entries = reply_allocate(reply, wire.entries.count, sizeof *entries);
    TerrainFullLogEntry *full = reply_allocate(reply, wire.entries.count, sizeof *full);
    for (size_t i = 0; entries && full && i < wire.entries.count; i++)
        read_entry(reply, &wire.entries.values[i], &entries[i], &full[i]);
    *(FullPage *)result =
        (FullPage){{wire.entries.count, entries, wire.next}, full, wire.has_first ? wire.first : 1};
}

const TerrainFullLogEntry *terrain_full_log_entry(const TerrainLogPage *page, size_t index)
{
    return &((const FullPage *)page)->entries[index];
}

uint64_t terrain_log_first(const TerrainLogPage *page)
{
    return ((const FullPage *)page)->first;
}

static void write_prune(TerrainClient *client, uint64_t before, Recipient recipient)
{
    Buffer *out = request_begin(&client->requests, &prune_method, recipient);
    wire_pack_prune_args(out, &(WirePruneArgs){before});
}

TerrainPruneResult *terrain_prune(TerrainClient *client, uint64_t before, TerrainError *error)
{
    write_prune(client, before, TO_CALLER);
    return client_call(client, error);
}

TerrainRequest terrain_send_prune(TerrainClient *client, uint64_t before)
{
    write_prune(client, before, TO_POLL);
    return request_send(&client->requests);
}

static void decode_prune(Reply *reply, const Value *value, void *result)
{
    WirePruneResult wire;
    wire_decode_prune_result(reply, value, &wire);
    ((TerrainPruneResult *)result)->first = wire.first;
}

static void write_backup(TerrainClient *client, uint64_t offset, Recipient recipient)
{
    Buffer *out = request_begin(&client->requests, &backup_method, recipient);
    wire_pack_backup_args(out, &(WireBackupArgs){offset});
}

TerrainBackupPiece *terrain_backup(TerrainClient *client, uint64_t offset, TerrainError *error)
{
    write_backup(client, offset, TO_CALLER);
    return client_call(client, error);
}

TerrainRequest terrain_send_backup(TerrainClient *client, uint64_t offset)
{
    write_backup(client, offset, TO_POLL);
    return request_send(&client->requests);
}

static void decode_backup(Reply *reply, const Value *value, void *result)
{
    WireBackupResult wire;
    wire_decode_backup_result(reply, value, &wire);
    const TerrainBytes piece = copy_bytes(reply, wire.data);
    reply->malformed |= piece.size == 0;
    *(TerrainBackupPiece *)result =
        (TerrainBackupPiece){wire.revision, wire.size, piece.size, piece.data};
}
