#include "engine/ground/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "engine/field/samples.h"

static Snapshot *snapshot_create(const Field *field, uint64_t revision)
{
    Snapshot *snapshot = malloc(sizeof *snapshot);
    if (snapshot)
        *snapshot = (Snapshot){.references = 1, field, revision, .bytes = sizeof *snapshot};
    return snapshot;
}

const Snapshot *snapshot_hold(const Snapshot *snapshot)
{
    atomic_fetch_add_explicit(&((Snapshot *)snapshot)->references, 1, memory_order_relaxed);
    return snapshot;
}

void snapshot_release(const Snapshot *snapshot)
{
    Snapshot *owned = (Snapshot *)snapshot;
    if (!owned || atomic_fetch_sub(&owned->references, 1) > 1)
        return;
    for (int lod = 0; lod <= MAX_LOD; lod++) {
        revision_map_release(owned->bricks[lod]);
        revision_map_release(owned->stamps[lod]);
    }
    free(owned);
}

/* `replaced` is the revision of the brick that was at this place, or 0 if there was none. */
static bool index_item(Snapshot *snapshot, IndexItem item, uint64_t replaced)
{
    const ChunkKey place = item.version.place;
    RevisionMap *bricks = &snapshot->bricks[place.lod];
    if (replaced > 0)
        snapshot->index_digest -= brick_version_digest((BrickVersion){place, replaced});
    if (item.is_tombstone)
        return revision_map_remove(bricks, place.at, &snapshot->bytes);
    snapshot->index_digest += brick_version_digest(item.version);
    return revision_map_put(bricks, place.at, item.version.revision, &snapshot->bytes);
}

static bool stamp(Snapshot *snapshot, int lod, const int32_t chunk[3])
{
    return revision_map_put(&snapshot->stamps[lod], chunk, snapshot->revision, &snapshot->bytes);
}

static bool touches_a_face(ChunkKey chunk, Extent finer_points)
{
    for (int face = 0; face < FACE_COUNT; face++) {
        if (extent_overlaps(grid_extent(grid_of_face(chunk, face)), finer_points))
            return true;
    }
    return false;
}

/* Makes this revision's version of a brick the current one, or frees its place, and stamps the
 * chunks that read the changed points, or edges from them. */
static bool replace_brick(Snapshot *snapshot, BrickChange change)
{
    const ChunkKey place = change.place;
    const Extent changed = change.changed;
    int lod = place.lod;
    bool ok = index_item(snapshot, (IndexItem){{place, snapshot->revision}, change.is_freed},
                         revision_map_get(snapshot->bricks[lod], place.at));

    /* Level-0 samples also shape the normals next to them. A chunk reads its high faces too. */
    Extent reach = lod == 0 ? extent_grow(changed, APRON, APRON) : changed;
    Extent chunks = extent_shift(extent_grow(reach, 1, 0), CHUNK_SHIFT);
    EXTENT_EACH (at, chunks)
        ok = ok && stamp(snapshot, lod, at);

    Extent coarser = lod < MAX_LOD ? extent_shift(chunks, 1) : NO_EXTENT;
    EXTENT_EACH (at, coarser) {
        if (touches_a_face((ChunkKey){lod + 1, {at[0], at[1], at[2]}}, reach))
            ok = ok && stamp(snapshot, lod + 1, at);
    }
    return ok;
}

Snapshot *snapshot_follow(const Snapshot *snapshot, Bytes changes)
{
    Snapshot *next = snapshot_create(snapshot->field, snapshot->revision + 1);
    if (!next)
        return NULL;
    next->index_digest = snapshot->index_digest;
    next->least_stamp = snapshot->least_stamp;
    for (int lod = 0; lod <= MAX_LOD; lod++) {
        next->bricks[lod] = revision_map_share(snapshot->bricks[lod]);
        next->stamps[lod] = revision_map_share(snapshot->stamps[lod]);
    }
    for (size_t i = 0; i < changes.size / sizeof(BrickChange); i++) {
        BrickChange change;
        memcpy(&change, (const char *)changes.data + i * sizeof change, sizeof change);
        if (!replace_brick(next, change)) {
            snapshot_release(next);
            return NULL;
        }
    }
    return next;
}

static bool stop(void *context, const int32_t at[3], uint64_t revision)
{
    (void)context, (void)at, (void)revision;
    return false;
}

bool snapshot_has_edits(const Snapshot *snapshot, int lod, Extent points)
{
    return !revision_map_visit(snapshot->bricks[lod], bricks_holding(points), stop, NULL);
}

Fill snapshot_classify(const Snapshot *snapshot, int lod, Extent points)
{
    if (snapshot_has_edits(snapshot, lod, points))
        return FILL_MIXED;
    Box box = extent_box(points);
    return field_classify(snapshot->field,
                          (Box){vec3_scale(box.min, 1 << lod), vec3_scale(box.max, 1 << lod)});
}

typedef struct Loader {
    Snapshot *snapshot;
    Buffer *obsolete;
    IndexItem last;
    uint64_t places;
    bool out_of_memory, out_of_range;
} Loader;

static bool load_version(void *context, IndexItem item)
{
    Loader *loader = context;
    const BrickVersion version = item.version;
    loader->out_of_range = version.place.lod < 0 || version.place.lod > MAX_LOD ||
                           version.revision == 0 || version.revision > loader->snapshot->revision;
    if (loader->out_of_range)
        return false;
    const IndexItem last = loader->last;
    bool replaces = last.version.revision > 0 && !last.is_tombstone &&
                    memcmp(&last.version.place, &version.place, sizeof version.place) == 0;
    loader->out_of_memory =
        (replaces && !BUFFER_PUSH(loader->obsolete, last)) ||
        (item.is_tombstone && !BUFFER_PUSH(loader->obsolete, item)) ||
        !index_item(loader->snapshot, item, replaces ? last.version.revision : 0);
    loader->last = item;
    loader->places += !item.is_tombstone;
    loader->places -= replaces;
    return !loader->out_of_memory;
}

Snapshot *snapshot_load(const Field *field, Store *store, StoreHead *head, Buffer *obsolete,
                        Error *error)
{
    if (!store_pin(store, head, error))
        return NULL;
    Loader loader = {.snapshot = snapshot_create(field, head->revision), .obsolete = obsolete};
    loader.out_of_memory = !loader.snapshot;
    bool ok = loader.out_of_memory || store_scan_index(store, load_version, &loader, error);
    store_unpin(store);
    if (loader.out_of_memory) {
        ok = error_no_memory(error);
    } else if (ok && (loader.out_of_range ||
                      !head_agrees(head, loader.snapshot->index_digest, loader.places))) {
        ok = FAIL(error, ERROR_INTERNAL, "the store is damaged: bricks are missing or misplaced");
    }
    if (ok)
        return loader.snapshot;
    snapshot_release(loader.snapshot);
    return NULL;
}
