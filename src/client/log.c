/* `log` and `backup`. */
#include "client/connection.h"
#include "client/edit.h"
#include "client/shape.h"
#include "wire/pack.h"

static Decoder decode_log, decode_backup;

static const Method log_method = {"log", TERRAIN_EVENT_LOG, sizeof(TerrainLogPage), decode_log,
                                  EFFECT_READ};
static const Method backup_method = {"backup", TERRAIN_EVENT_BACKUP, sizeof(TerrainBackupPiece),
                                     decode_backup, EFFECT_READ};

static void write_query(TerrainClient *client, const TerrainLogQuery *query, Recipient recipient)
{
    Buffer *out = request_begin(&client->requests, &log_method, recipient);
    pack_map(out, 3 + (query->tag != NULL) + (query->box ? 2 : 0) + (query->to_time != 0) +
                      (query->limit != 0));
    put_moment(&client->requests, (TerrainMoment){TERRAIN_LATEST, 0});
    put_uint(out, "since", query->since);
    put_double(out, "from_time", query->from_time);
    if (query->tag)
        put_string(out, "tag", query->tag);
    if (query->box)
        put_box(out, *query->box);
    if (query->to_time != 0)
        put_double(out, "to_time", query->to_time);
    if (query->limit != 0)
        put_int(out, "limit", query->limit);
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

static const char *optional_string(Reply *reply, const Value *value)
{
    return value ? read_string(reply, value) : NULL;
}

static void read_entry(Reply *reply, const Value *value, TerrainLogEntry *entry)
{
    List list = read_list(reply, value_get(value, "brushes"));
    TerrainBrush *brushes = reply_allocate(reply, list.count, sizeof *brushes);
    for (size_t i = 0; brushes && i < list.count; i++)
        brushes[i] = read_brush(reply, &list.items[i]);
    entry->edit = (TerrainEdit){brushes, list.count, optional_string(reply, value_get(value, "id")),
                                optional_string(reply, value_get(value, "tag"))};
    entry->time = read_number(reply, value_get(value, "time"));
    decode_edit(reply, value, &entry->result);

    TerrainBox *written =
        value_get(value, "min") ? reply_allocate(reply, 1, sizeof *written) : NULL;
    if (written)
        *written = read_box(reply, value);
    entry->written = written;
}

static void decode_log(Reply *reply, const Value *value, void *result)
{
    const Value *next = value_get(value, "next");
    List list = read_list(reply, value_get(value, "entries"));
    TerrainLogEntry *entries = reply_allocate(reply, list.count, sizeof *entries);
    for (size_t i = 0; entries && i < list.count; i++)
        read_entry(reply, &list.items[i], &entries[i]);
    *(TerrainLogPage *)result =
        (TerrainLogPage){list.count, entries, next ? read_count(reply, next) : 0};
}

TerrainBackupPiece *terrain_backup(TerrainClient *client, uint64_t offset, TerrainError *error)
{
    pack_counts(request_begin(&client->requests, &backup_method, TO_CALLER),
                &(Count){"offset", offset}, 1);
    return client_call(client, error);
}

TerrainRequest terrain_send_backup(TerrainClient *client, uint64_t offset)
{
    pack_counts(request_begin(&client->requests, &backup_method, TO_POLL),
                &(Count){"offset", offset}, 1);
    return request_send(&client->requests);
}

static void decode_backup(Reply *reply, const Value *value, void *result)
{
    TerrainBytes piece = read_copy(reply, value_get(value, "data"));
    reply->malformed |= piece.size == 0;
    *(TerrainBackupPiece *)result =
        (TerrainBackupPiece){read_count(reply, value_get(value, "revision")),
                             read_count(reply, value_get(value, "size")), piece.size, piece.data};
}
