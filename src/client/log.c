/* `log` and `backup`. */
#include "client/connection.h"
#include "client/edit.h"
#include "client/replies.gen.h"
#include "client/shape.h"

static Decoder decode_log, decode_backup;

static const Method log_method = {"log", TERRAIN_EVENT_LOG, sizeof(TerrainLogPage), decode_log,
                                  EFFECT_READ};
static const Method backup_method = {"backup", TERRAIN_EVENT_BACKUP, sizeof(TerrainBackupPiece),
                                     decode_backup, EFFECT_READ};

static void write_query(TerrainClient *client, const TerrainLogQuery *query, Recipient recipient)
{
    Buffer *out = request_begin(&client->requests, &log_method, recipient);
    const WireBox box = query->box ? box_to_wire(*query->box) : (WireBox){0};
    const WireLogArgs args = {
        .since = query->since,
        .filters =
            {
                .tag = text_or_none(query->tag),
                .has_tag = query->tag != NULL,
                .min = box.min,
                .has_min = query->box != NULL,
                .max = box.max,
                .has_max = query->box != NULL,
                .from_time = query->from_time,
                .has_from_time = true,
                .to_time = query->to_time,
                .has_to_time = query->to_time != 0,
            },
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

static void read_entry(Reply *reply, const Value *value, TerrainLogEntry *entry)
{
    WireLogEntry wire;
    wire_decode_log_entry(reply, value, &wire);
    TerrainBrush *brushes = reply_allocate(reply, wire.brushes.count, sizeof *brushes);
    for (size_t i = 0; brushes && i < wire.brushes.count; i++)
        brushes[i] = read_brush(reply, &wire.brushes.values[i]);
    entry->edit =
        (TerrainEdit){brushes, wire.brushes.count, wire.has_id ? copy_text(reply, wire.id) : NULL,
                      wire.has_tag ? copy_text(reply, wire.tag) : NULL};
    entry->time = wire.time;
    entry->result = edit_result_of(reply, wire.revision, &wire.volumes);

    TerrainBox *written = wire.has_written ? reply_allocate(reply, 1, sizeof *written) : NULL;
    if (written)
        *written = box_to_public(wire.written);
    entry->written = written;
}

static void decode_log(Reply *reply, const Value *value, void *result)
{
    WireLogResult wire;
    wire_decode_log_result(reply, value, &wire);
    TerrainLogEntry *entries = reply_allocate(reply, wire.entries.count, sizeof *entries);
    for (size_t i = 0; entries && i < wire.entries.count; i++)
        read_entry(reply, &wire.entries.values[i], &entries[i]);
    *(TerrainLogPage *)result = (TerrainLogPage){wire.entries.count, entries, wire.next};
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
