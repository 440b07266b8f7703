#include "client/selection.h"

#include <float.h>

#include "client/shape.h"

WireSelection selection_to_wire(const TerrainSelection *selection)
{
    const WireBox box = selection->box ? box_to_wire(*selection->box) : (WireBox){0};
    const WireFilters filters = {
        .tag = text_or_none(selection->tag),
        .has_tag = selection->tag != NULL,
        .min = box.min,
        .has_min = selection->box != NULL,
        .max = box.max,
        .has_max = selection->box != NULL,
        .from_time = selection->from_time,
        .has_from_time = selection->from_time != 0,
        .to_time = selection->to_time,
        .has_to_time = selection->to_time != 0,
    };
    return (WireSelection){
        .revisions = collection_of_counts(selection->revisions, selection->revision_count),
        .has_revisions = selection->revisions != NULL,
        .since = selection->since,
        .has_since = selection->has_since,
        .filters = filters,
    };
}

/* A corner that was not given is as far away as can be. */
static const TerrainBox *copy_box(Reply *reply, const WireFilters *wire)
{
    TerrainBox *box = reply_allocate(reply, 1, sizeof *box);
    if (box) {
        *box = box_to_public((WireBox){wire->has_min ? wire->min : vec3_splat(-DBL_MAX),
                                       wire->has_max ? wire->max : vec3_splat(DBL_MAX)});
    }
    return box;
}

static const uint64_t *copy_revisions(Reply *reply, Collection list)
{
    uint64_t *revisions = reply_allocate(reply, list.count, sizeof *revisions);
    for (size_t i = 0; revisions && i < list.count; i++)
        revisions[i] = read_count(reply, &list.values[i]);
    return revisions;
}

const TerrainSelection *selection_to_public(Reply *reply, const WireSelection *wire)
{
    const WireFilters *filters = &wire->filters;
    TerrainSelection *selection = reply_allocate(reply, 1, sizeof *selection);
    if (!selection)
        return NULL;
    *selection = (TerrainSelection){
        .revisions = wire->has_revisions ? copy_revisions(reply, wire->revisions) : NULL,
        .revision_count = wire->revisions.count,
        .has_since = wire->has_since,
        .since = wire->since,
        .tag = filters->has_tag ? copy_text(reply, filters->tag) : NULL,
        .box = filters->has_min || filters->has_max ? copy_box(reply, filters) : NULL,
        .from_time = filters->from_time,
        /* Here 0 would mean no limit. */
        .to_time = filters->has_to_time && filters->to_time == 0 ? DBL_MIN : filters->to_time,
    };
    return selection;
}
