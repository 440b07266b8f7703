/* Edits' results and the log's entries, as JSON with the protocol's keys. */
#include <float.h>

#include "cli/edit.h"

static void add_volumes(cJSON *object, const char *key, TerrainVolumes volumes)
{
    cJSON *totals = cJSON_AddObjectToObject(object, key);
    for (size_t i = 0; i < volumes.count; i++)
        cJSON_AddNumberToObject(totals, volumes.items[i].material, volumes.items[i].cubic_metres);
}

cJSON *json_of_edit(const TerrainEditResult *result)
{
    cJSON *object = json_at_revision(result->revision);
    add_volumes(object, "removed", result->removed);
    add_volumes(object, "added", result->added);
    return object;
}

void json_add_box(cJSON *object, TerrainBox box)
{
    json_add_vector(object, "min", box.min);
    json_add_vector(object, "max", box.max);
}

static cJSON *add_object_to_list(cJSON *list)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(list, object);
    return object;
}

void json_add_pieces(cJSON *object, const TerrainFullEditResult *result)
{
    cJSON *pieces = cJSON_AddArrayToObject(object, "pieces");
    for (size_t i = 0; i < result->piece_count; i++) {
        cJSON *piece = add_object_to_list(pieces);
        json_add_vector(piece, "center", result->pieces[i].center);
        json_add_box(piece, result->pieces[i].box);
        add_volumes(piece, "removed", result->pieces[i].removed);
    }
}

static void add_time(cJSON *object, const char *key, double time)
{
    char stamp[32] = "";
    struct tm utc;
    time_t seconds = (time_t)CLAMP(time, 0, 1e11);
    strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&seconds, &utc));
    cJSON_AddStringToObject(object, key, stamp);
}

static void add_shape(cJSON *object, const TerrainShape *shape, bool uses_material)
{
    const unsigned keys = (unsigned)shape->kind < KIND_COUNT ? kind_keys[shape->kind] : 0;
    cJSON_AddStringToObject(object, "kind", terrain_shape_name(shape->kind));
    if (keys & 1U << SHAPE_CENTER)
        json_add_vector(object, "center", shape->center);
    if (keys & 1U << SHAPE_FROM)
        json_add_vector(object, "from", shape->from);
    if (keys & 1U << SHAPE_TO)
        json_add_vector(object, "to", shape->to);
    if (keys & 1U << SHAPE_HALF_SIZE)
        json_add_vector(object, "half_size", shape->half_size);
    if (keys & 1U << SHAPE_ROTATION)
        cJSON_AddItemToObject(object, "rotation", cJSON_CreateDoubleArray(shape->rotation, 4));
    if (keys & 1U << SHAPE_RADIUS)
        cJSON_AddNumberToObject(object, "radius", shape->radius);
    if (uses_material && shape->material)
        cJSON_AddStringToObject(object, "material", shape->material);
    if (shape->blend > 0)
        cJSON_AddNumberToObject(object, "blend", shape->blend);
}

static void add_paste(cJSON *object, const TerrainPaste *paste)
{
    cJSON_AddNumberToObject(object, "bytes", (double)paste->data.size);
    json_add_vector(object, "at", paste->at);
    cJSON_AddNumberToObject(object, "turns", paste->turns);
    cJSON_AddBoolToObject(object, "air", !paste->no_air);
}

static void add_names(cJSON *object, const char *key, const char *const *names)
{
    cJSON *list = names ? cJSON_AddArrayToObject(object, key) : NULL;
    for (; list && *names; names++)
        cJSON_AddItemToArray(list, cJSON_CreateString(*names));
}

static void add_brush(cJSON *object, const TerrainFullBrush *full)
{
    const TerrainBrush *brush = &full->brush;
    const TerrainBrushOp op = brush->op;
    const bool uses_material =
        op == TERRAIN_ADD || op == TERRAIN_PAINT || op == TERRAIN_FLATTEN || op == TERRAIN_GROW;
    cJSON_AddStringToObject(object, "op", terrain_op_name(op));
    if (op == TERRAIN_PASTE)
        add_paste(object, &full->paste);
    else
        add_shape(object, &brush->shape, uses_material);
    if (brush->has_strength)
        cJSON_AddNumberToObject(object, "strength", brush->strength);
    if (brush->has_height)
        cJSON_AddNumberToObject(object, "height", brush->height);
    if (full->depth > 0)
        cJSON_AddNumberToObject(object, "depth", full->depth);
    add_names(object, "only", full->only);
    add_names(object, "except", full->except);
}

static void add_selection(cJSON *object, const TerrainSelection *of)
{
    cJSON *revisions = of->revisions ? cJSON_AddArrayToObject(object, "revisions") : NULL;
    for (size_t i = 0; revisions && i < of->revision_count; i++)
        cJSON_AddItemToArray(revisions, cJSON_CreateNumber((double)of->revisions[i]));
    if (of->has_since)
        cJSON_AddNumberToObject(object, "since", (double)of->since);
    if (of->tag)
        cJSON_AddStringToObject(object, "tag", of->tag);
    if (of->box && of->box->min.x > -DBL_MAX)
        json_add_vector(object, "min", of->box->min);
    if (of->box && of->box->max.x < DBL_MAX)
        json_add_vector(object, "max", of->box->max);
    if (of->from_time != 0)
        add_time(object, "from_time", of->from_time);
    if (of->to_time != 0)
        add_time(object, "to_time", of->to_time);
}

static void add_rules(cJSON *object, const TerrainFullEdit *edit)
{
    if (edit->force)
        cJSON_AddTrueToObject(object, "force");
    cJSON *protect = edit->protect_count > 0 ? cJSON_AddArrayToObject(object, "protect") : NULL;
    for (size_t i = 0; protect && i < edit->protect_count; i++)
        add_shape(add_object_to_list(protect), &edit->protect[i], false);
    if (edit->loose > 0)
        cJSON_AddNumberToObject(object, "loose", edit->loose);
}

cJSON *json_of_entry(const TerrainLogPage *page, size_t index)
{
    const TerrainFullLogEntry *entry = terrain_full_log_entry(page, index);
    const TerrainFullEdit *edit = &entry->edit;
    cJSON *object = json_at_revision(entry->result.edit.revision);
    add_time(object, "time", page->entries[index].time);
    if (edit->tag)
        cJSON_AddStringToObject(object, "tag", edit->tag);
    if (edit->id)
        cJSON_AddStringToObject(object, "id", edit->id);
    cJSON *brushes = cJSON_AddArrayToObject(object, "brushes");
    for (size_t i = 0; brushes && i < edit->brush_count; i++)
        add_brush(add_object_to_list(brushes), &edit->brushes[i]);
    if (entry->of)
        add_selection(cJSON_AddObjectToObject(object, "of"), entry->of);
    add_rules(object, edit);
    add_volumes(object, "removed", entry->result.edit.removed);
    add_volumes(object, "added", entry->result.edit.added);
    if (edit->loose > 0)
        json_add_pieces(object, &entry->result);
    return object;
}
