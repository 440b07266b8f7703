#include "engine/view/viewpoint.h"

int viewpoint_top_lod(Viewpoint viewpoint)
{
    int lod = 0;
    while (lod < MAX_LOD && chunk_size(lod) < 2 * viewpoint.radius)
        lod++;
    return lod;
}

double viewpoint_chunks(Viewpoint viewpoint)
{
    double count = 0;
    for (int lod = 0; lod <= viewpoint_top_lod(viewpoint); lod++) {
        double across = MIN(viewpoint.radius, 2.0 * WORLD_CELLS) / chunk_size(lod) + 1.5;
        double side =
            lod == MAX_LOD
                ? INFINITY
                : MAX(2 * split_distance(viewpoint, lod + 1) / chunk_size(lod) + 2.5, 4.5);
        double ball = 4 * M_PI / 3 * across * across * across;
        double box = side * side * side;
        count += box < ball ? box * (lod > 0 ? 7.0 / 8 : 1) : ball;
    }
    return count;
}

static bool same_nodes_within(Vec3 a, Vec3 b, double distance, int lod)
{
    bool same = true;
    for (int i = 0; i < 6; i++) {
        double side = i % 2 ? 1 : -1;
        same &= ceil((side * a.at[i / 2] + distance) / chunk_size(lod)) ==
                ceil((side * b.at[i / 2] + distance) / chunk_size(lod));
    }
    return same;
}

bool viewpoint_serves(Viewpoint settled, Viewpoint other)
{
    const Vec3 from = settled.position;
    const Vec3 to = other.position;
    bool serves = other.radius == settled.radius && other.near == settled.near &&
                  vec3_length(vec3_sub(to, from)) <= viewpoint_slack(other);
    for (int lod = viewpoint_top_lod(other); serves && lod > 0; lod--) {
        serves = same_nodes_within(from, to, split_distance(other, lod), lod) &&
                 same_nodes_within(from, to, merge_distance(other, lod), lod);
    }
    return serves;
}
