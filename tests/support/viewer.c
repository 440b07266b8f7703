#include "support/viewer.h"

static size_t held_count(const Viewer *viewer)
{
    return BUFFER_COUNT(&viewer->chunks, HeldChunk);
}

static HeldChunk *held_at(const Viewer *viewer, size_t i)
{
    return &BUFFER_ITEMS(&viewer->chunks, HeldChunk)[i];
}

const HeldChunk *viewer_find(const Viewer *viewer, ChunkKey key)
{
    for (size_t i = 0; i < held_count(viewer); i++) {
        if (memcmp(&held_at(viewer, i)->key, &key, sizeof key) == 0)
            return held_at(viewer, i);
    }
    return NULL;
}

bool viewer_remove(Viewer *viewer, ChunkKey key)
{
    HeldChunk *held = (HeldChunk *)viewer_find(viewer, key);
    if (!held)
        return false;
    buffer_free(&held->border);
    *held = *held_at(viewer, held_count(viewer) - 1);
    viewer->chunks.size -= sizeof *held;
    return true;
}

void viewer_add(Viewer *viewer, ChunkKey key, unsigned mask, uint64_t etag, const Mesh *mesh)
{
    REQUIRE(mesh->triangle_count > 0);
    viewer_remove(viewer, key);
    HeldChunk held = {key, mask, etag, {0}};
    Soup whole = {0};
    Box faces = key_box(key);
    soup_add(&whole, key, mesh);
    for (size_t i = 0; i < 3 * soup_count(&whole); i++) {
        const Point *corners = BUFFER_ITEMS(&whole.facets, Facet)[i / 3].corners;
        MeshEdge edge = {{corners[i % 3], corners[(i + 1) % 3]}};
        if (edge_in_wall(&edge, &faces))
            REQUIRE(BUFFER_PUSH(&held.border, edge));
    }
    soup_free(&whole);
    REQUIRE(BUFFER_PUSH(&viewer->chunks, held));
}

void assert_whole(const Viewer *viewer, Vec3 position, double radius, double fine_radius)
{
    Buffer edges = {0};
    for (size_t i = 0; i < held_count(viewer); i++) {
        const HeldChunk *held = held_at(viewer, i);
        double distance = box_distance(key_box(held->key), (Box){position, position});
        EXPECT(held->key.lod == 0 || distance >= fine_radius - 1e-6, "a coarse chunk is near");
        for (ChunkKey key = held->key; key.lod < MAX_LOD;) {
            key = (ChunkKey){key.lod + 1, {key.at[0] >> 1, key.at[1] >> 1, key.at[2] >> 1}};
            EXPECT(!viewer_find(viewer, key), "chunks overlap");
        }
        for (size_t j = 0; j < BUFFER_COUNT(&held->border, MeshEdge); j++) {
            MeshEdge edge = BUFFER_ITEMS(&held->border, MeshEdge)[j];
            if (vec3_length(cells_from(edge.ends[0], position)) < radius ||
                vec3_length(cells_from(edge.ends[1], position)) < radius)
                REQUIRE(BUFFER_PUSH(&edges, edge));
        }
    }
    assert_int_equal(
        unmatched_edges(BUFFER_ITEMS(&edges, MeshEdge), BUFFER_COUNT(&edges, MeshEdge)), 0);
    buffer_free(&edges);
}

void viewer_free(Viewer *viewer)
{
    while (held_count(viewer) > 0)
        viewer_remove(viewer, held_at(viewer, 0)->key);
    buffer_free(&viewer->chunks);
}
