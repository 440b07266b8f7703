#include "support/layout.h"

static ChunkKey *find_key(const Buffer *keys, ChunkKey key)
{
    for (size_t i = 0; i < BUFFER_COUNT(keys, ChunkKey); i++) {
        if (memcmp(&BUFFER_ITEMS(keys, ChunkKey)[i], &key, sizeof key) == 0)
            return &BUFFER_ITEMS(keys, ChunkKey)[i];
    }
    return NULL;
}

Layout layout_around(ChunkKey key)
{
    Layout layout = {.box = key_box(key)};
    for (int octant = 0; octant < 8; octant++) {
        ChunkKey root = key;
        for (int axis = 0; axis < 3; axis++)
            root.at[axis] -= octant >> axis & 1;
        layout.box.min = key_box(root).min;
        REQUIRE(BUFFER_PUSH(&layout.leaves, root));
    }
    return layout;
}

void layout_split(Layout *layout, ChunkKey key)
{
    for (int face = 0; face < FACE_COUNT; face++) {
        ChunkKey next = key_neighbour(key, face);
        ChunkKey coarser = {key.lod + 1, {next.at[0] >> 1, next.at[1] >> 1, next.at[2] >> 1}};
        if (find_key(&layout->leaves, coarser))
            layout_split(layout, coarser);
    }
    ChunkKey *leaf = find_key(&layout->leaves, key);
    REQUIRE(leaf && key.lod > 0);
    *leaf = key_child(key, 0);
    for (int octant = 1; octant < 8; octant++) {
        ChunkKey child = key_child(key, octant);
        REQUIRE(BUFFER_PUSH(&layout->leaves, child));
    }
    REQUIRE(BUFFER_PUSH(&layout->split, key));
}

void layout_split_randomly(Layout *layout, TestWorld *world, Random *random, int splits)
{
    for (int tries = 0; splits > 0 && tries < 1000; tries++) {
        size_t pick = random_next(random) % BUFFER_COUNT(&layout->leaves, ChunkKey);
        ChunkKey key = BUFFER_ITEMS(&layout->leaves, ChunkKey)[pick];
        if (key.lod > 0 && test_mesh(world, key, 0)->triangle_count > 0) {
            layout_split(layout, key);
            splits--;
        }
    }
}

unsigned layout_mask(const Layout *layout, ChunkKey key)
{
    unsigned mask = 0;
    for (int face = 0; face < FACE_COUNT; face++)
        mask |= (unsigned)(find_key(&layout->split, key_neighbour(key, face)) != NULL) << face;
    return mask;
}

void soup_add_layout(Soup *soup, const Layout *layout, TestWorld *world)
{
    for (size_t i = 0; i < BUFFER_COUNT(&layout->leaves, ChunkKey); i++) {
        ChunkKey key = BUFFER_ITEMS(&layout->leaves, ChunkKey)[i];
        soup_add(soup, key, test_mesh(world, key, layout_mask(layout, key)));
    }
}

void assert_layout_sealed(const Layout *layout, TestWorld *world)
{
    Soup soup = {0};
    soup_add_layout(&soup, layout, world);
    assert_sealed(&soup, &layout->box);
    soup_free(&soup);
}

void layout_free(Layout *layout)
{
    buffer_free(&layout->leaves);
    buffer_free(&layout->split);
}
