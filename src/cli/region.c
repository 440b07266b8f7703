#include "cli/region.h"

typedef struct Planner {
    const Region *region;
    Box box;
    double split_within[MAX_LOD + 1];
    size_t limit;
    Buffer *chunks;
} Planner;

static bool is_split(const Planner *planner, ChunkKey key)
{
    Vec3 center = planner->region->center;
    return box_distance(key_box(key), (Box){center, center}) < planner->split_within[key.lod];
}

static bool overlaps(Box a, Box b)
{
    return vec3_largest(vec3_max(vec3_sub(a.min, b.max), vec3_sub(b.min, a.max))) < 0;
}

static bool visit(const Planner *planner, ChunkKey key)
{
    if (!overlaps(key_box(key), planner->box))
        return true;
    if (is_split(planner, key)) {
        for (int octant = 0; octant < 8; octant++) {
            if (!visit(planner, key_child(key, octant)))
                return false;
        }
        return true;
    }
    MaskedKey chunk = {key, 0};
    for (int face = 0; face < FACE_COUNT; face++)
        chunk.mask |= (unsigned)is_split(planner, key_neighbour(key, face)) << face;
    return BUFFER_COUNT(planner->chunks, MaskedKey) < planner->limit &&
           BUFFER_PUSH(planner->chunks, chunk);
}

static int32_t root_at(double cells)
{
    double root = floor(cells / (CHUNK_CELLS << MAX_LOD));
    return (int32_t)CLAMP(root, -key_limit(MAX_LOD), key_limit(MAX_LOD) - 1);
}

bool region_lay_out(const Region *region, size_t limit, Buffer *chunks, Error *error)
{
    Planner planner = {region,
                       box_grow((Box){region->center, region->center}, region->radius),
                       {0},
                       limit,
                       chunks};
    /* Each level is at least a chunk deep, so that face neighbours differ by one level at most. */
    double reach = region->near;
    for (int lod = region->finest_lod + 1; lod <= MAX_LOD; lod++) {
        planner.split_within[lod] = reach;
        reach = MAX(2 * reach, reach + (CHUNK_CELLS << lod));
    }

    Box box = planner.box;
    bool ok = true;
    for (int32_t y = root_at(box.min.y); ok && y <= root_at(box.max.y); y++) {
        for (int32_t z = root_at(box.min.z); ok && z <= root_at(box.max.z); z++) {
            for (int32_t x = root_at(box.min.x); ok && x <= root_at(box.max.x); x++)
                ok = visit(&planner, (ChunkKey){MAX_LOD, {x, y, z}});
        }
    }
    if (chunks->failed)
        return error_no_memory(error);
    return ok || FAIL(error, ERROR_TOO_LARGE, "the region takes more than %zu chunks", limit);
}
