#include "events.h"

#include "codec.h"
#include "mesh.h"

static Variant convert_point(TerrainVec3 point)
{
    return variant_doubles((double[]){point.x, point.y, point.z}, 3);
}

static Variant convert_key(TerrainChunkKey key)
{
    return variant_from(TYPE(VECTOR4I), (int32_t[]){key.x, key.y, key.z, key.lod});
}

static Variant convert_chunk(const TerrainChunk *chunk, bool is_drawn)
{
    Variant result = variant_dictionary();
    dictionary_put(&result, "key", convert_key(chunk->key));
    dictionary_put(&result, "etag", variant_string(chunk->etag));
    dictionary_put(&result, "corner", convert_point(to_grid(chunk->corner, grid_of(chunk))));
    dictionary_put(&result, "grid", variant_float(grid_of(chunk)));
    dictionary_put(&result, "width", variant_float(32768 * chunk->unit));
    if (chunk->triangle_count > 0 && is_drawn)
        dictionary_put(&result, "surface", surface_from_chunk(chunk));
    if (chunk->triangle_count > 0 && chunk->key.lod == 0)
        dictionary_put(&result, "blocks", faces_from_chunk(chunk));
    return result;
}

Variant event_new(const char *type)
{
    Variant event = variant_dictionary();
    dictionary_put(&event, "type", variant_string(type));
    return event;
}

static Variant convert_error(const char *type, const TerrainError *error, TerrainRequest request)
{
    Variant event = event_new(type);
    dictionary_put(&event, "request", variant_int(request));
    dictionary_put(&event, "code", variant_string(terrain_code_name(error->code)));
    dictionary_put(&event, "message", variant_string(error->message));
    return event;
}

static Variant convert_commit(const TerrainCommit *commit, bool is_drawn)
{
    const Variant removed = variant_array(TYPE(ARRAY), commit->removed_count);
    for (size_t i = 0; i < commit->removed_count; i++)
        *array_at(&removed, i) = convert_key(commit->removed[i]);
    const Variant added = variant_array(TYPE(ARRAY), commit->added_count);
    for (size_t i = 0; i < commit->added_count; i++)
        *array_at(&added, i) = convert_chunk(&commit->added[i], is_drawn);

    Variant event = event_new("commit");
    dictionary_put(&event, "view", variant_int(commit->id));
    dictionary_put(&event, "position", convert_point(commit->position));
    dictionary_put(&event, "revision", variant_int((int64_t)commit->revision));
    dictionary_put(&event, "fine_radius", variant_float(commit->fine_radius));
    dictionary_put(&event, "settled", variant_bool(commit->settled));
    dictionary_put(&event, "removed", removed);
    dictionary_put(&event, "added", added);
    return event;
}

static Variant convert_stop(const TerrainCommit *commit)
{
    Variant event = convert_error("stopped", commit->error, 0);
    dictionary_put(&event, "view", variant_int(commit->id));
    return event;
}

static Variant convert_change(const TerrainChange *change)
{
    Variant event = event_new("changed");
    dictionary_put(&event, "watch", variant_int(change->id));
    dictionary_put(&event, "revision", variant_int((int64_t)change->revision));
    dictionary_put(&event, "min", convert_point(change->box.min));
    dictionary_put(&event, "max", convert_point(change->box.max));
    return event;
}

static Variant convert_result(TerrainRequest request, Variant result)
{
    Variant event = event_new("result");
    dictionary_put(&event, "request", variant_int(request));
    dictionary_put(&event, "result", result);
    return event;
}

Variant event_convert(const TerrainEvent *event, int64_t drawn_view)
{
    switch (event->type) {
    case TERRAIN_EVENT_CONNECTED:
        return event_new("connected");
    case TERRAIN_EVENT_OFFLINE:
        return convert_error("offline", &event->error, 0);
    case TERRAIN_EVENT_CLOSED:
        return convert_error("closed", &event->error, 0);
    case TERRAIN_EVENT_ERROR:
        return convert_error("error", &event->error, event->request);
    case TERRAIN_EVENT_DONE:
        return convert_result(event->request, variant_dictionary());
    case TERRAIN_EVENT_RESULT:
        return convert_result(event->request, codec_unpack(*event->bytes));
    case TERRAIN_EVENT_CHANGED:
        return convert_change(event->change);
    case TERRAIN_EVENT_COMMIT:
        if (event->commit->error)
            return convert_stop(event->commit);
        return convert_commit(event->commit, event->commit->id == drawn_view);
    default:
        return (Variant){0};
    }
}
