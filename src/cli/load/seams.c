#include "cli/load/seams.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/buffer.h"
#include "base/util.h"
#include "core/key.h"

/* A border edge is a triangle's edge that lies in a face of its chunk, or is open inside it. */
typedef struct BorderEdge {
    uint64_t hash;
    uint16_t ends[2][3];
} BorderEdge;

/* What is kept of a chunk: the edges that its neighbours must match. */
typedef struct Border {
    TerrainChunkKey key;
    uint64_t revision;
    Box box;
    uint64_t faces[6], total; /* sums of the edges' hashes */
    Buffer edges;             /* of BorderEdge; kept only for a view */
} Border;

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(TerrainChunkKey));
}

static void border_free(void *border)
{
    buffer_free(&((Border *)border)->edges);
    free(border);
}

/* Hashes a vertex's position in the world, which is the same in a chunk of any level. */
static uint64_t hash_vertex(TerrainChunkKey key, const uint16_t local[3])
{
    int64_t place[3] = {key.x, key.y, key.z};
    for (int axis = 0; axis < 3; axis++)
        place[axis] = (place[axis] * CHUNK_UNITS + local[axis]) * ((int64_t)1 << (key.lod & 15));
    return XXH3_64bits(place, sizeof place);
}

static int face_of(const uint16_t *a, const uint16_t *b)
{
    for (int axis = 0; axis < 3; axis++) {
        if (a[axis] == b[axis] && a[axis] % CHUNK_UNITS == 0)
            return 2 * axis + (a[axis] != 0);
    }
    return -1;
}

/* Returns the edge that starts at this place in the chunk's indices. */
static BorderEdge edge_at(const TerrainChunk *chunk, size_t i)
{
    const uint16_t *a = &chunk->positions[(size_t)chunk->indices[i] * 3];
    const uint16_t *b = &chunk->positions[(size_t)chunk->indices[i % 3 == 2 ? i - 2 : i + 1] * 3];
    uint64_t from = hash_vertex(chunk->key, a);
    uint64_t to = hash_vertex(chunk->key, b);
    return (BorderEdge){from * (to >> 7) - to * (from >> 7),
                        {{a[0], a[1], a[2]}, {b[0], b[1], b[2]}}};
}

/* Adds a chunk's border edges to `border`. Returns the sum of the other edges' hashes, which is
 * zero unless the chunk has a hole. */
static uint64_t trace_border(Border *border, const TerrainChunk *chunk, bool keeps_edges)
{
    uint64_t inner = 0;
    for (size_t i = 0; chunk->indices && i < (size_t)chunk->triangle_count * 3; i++) {
        BorderEdge edge = edge_at(chunk, i);
        int face = face_of(edge.ends[0], edge.ends[1]);
        *(face < 0 ? &inner : &border->faces[face]) += edge.hash;
        border->total += face < 0 ? 0 : edge.hash;
        if (face >= 0 && keeps_edges)
            BUFFER_PUSH(&border->edges, edge);
    }
    return inner;
}

/* The two directions of an edge compare as equal. */
static int compare_edges(const void *a, const void *b)
{
    uint64_t first = ((const BorderEdge *)a)->hash;
    uint64_t second = ((const BorderEdge *)b)->hash;
    first = MIN(first, -first);
    second = MIN(second, -second);
    return (first > second) - (first < second);
}

/* Adds the edges of a chunk's holes to `border`. */
static void trace_holes(Border *border, const TerrainChunk *chunk)
{
    Buffer inner = {0};
    for (size_t i = 0; i < (size_t)chunk->triangle_count * 3; i++) {
        BorderEdge edge = edge_at(chunk, i);
        if (face_of(edge.ends[0], edge.ends[1]) < 0)
            BUFFER_PUSH(&inner, edge);
    }
    BorderEdge *edges = BUFFER_ITEMS(&inner, BorderEdge);
    const size_t count = BUFFER_COUNT(&inner, BorderEdge);
    if (count > 0)
        qsort(edges, count, sizeof *edges, compare_edges);
    for (size_t first = 0, next = 0; first < count; first = next) {
        BorderEdge open = edges[first];
        for (next++; next < count && compare_edges(&edges[first], &edges[next]) == 0; next++)
            open.hash += edges[next].hash;
        border->total += open.hash;
        if (open.hash != 0)
            BUFFER_PUSH(&border->edges, open);
    }
    border->edges.failed |= inner.failed;
    buffer_free(&inner);
}

static Border *find(const Seams *seams, TerrainChunkKey key)
{
    Border **found = tfind(&key, &seams->borders, compare_keys);
    return found ? *found : NULL;
}

static void forget(Seams *seams, TerrainChunkKey key)
{
    Border *border = find(seams, key);
    if (border) {
        tdelete(&key, &seams->borders, compare_keys);
        border_free(border);
    }
}

static void count_check(Seams *seams, uint64_t sum)
{
    seams->checks++;
    seams->cracks += sum != 0;
}

static Border *remember(Seams *seams, const TerrainChunk *chunk, bool keeps_edges)
{
    forget(seams, chunk->key);
    Border *border = calloc(1, sizeof *border);
    if (border) {
        Vec3 corner = vec3(chunk->corner.x, chunk->corner.y, chunk->corner.z);
        *border =
            (Border){chunk->key, chunk->revision,
                     .box = {corner, vec3_add(corner, vec3_splat(chunk->unit * CHUNK_UNITS))}};
        const uint64_t inner = trace_border(border, chunk, keeps_edges);
        /* In the lattice format, a chunk at a view's rim may lack transition cells. So a hole in a
         * masked chunk is a crack only while it is within the radius. */
        if (inner != 0 && keeps_edges && chunk->mask != 0)
            trace_holes(border, chunk);
        else
            count_check(seams, inner);
        if (!border->edges.failed && tsearch(border, &seams->borders, compare_keys))
            return border;
        border_free(border);
    }
    seams->failed = true;
    return NULL;
}

void seams_take_chunk(Seams *seams, const TerrainChunk *chunk)
{
    const Border *border = remember(seams, chunk, false);
    for (int face = 0; border && face < 6; face++) {
        TerrainChunkKey key = chunk->key;
        *(face < 2 ? &key.x : face < 4 ? &key.y : &key.z) += face % 2 ? 1 : -1;
        const Border *other = find(seams, key);
        if (other && other->revision == border->revision)
            count_check(seams, border->faces[face] + other->faces[face ^ 1]);
    }
}

typedef struct NearbySum {
    Vec3 center;
    double radius;
    uint64_t sum;
} NearbySum;

static void add_nearby_edges(const void *node, VISIT visit, void *context)
{
    const Border *border = *(Border *const *)node;
    NearbySum *nearby = context;
    if (visit != postorder && visit != leaf)
        return;
    Vec3 side = vec3_sub(border->box.max, border->box.min);
    if (vec3_length(vec3_sub(box_center(border->box), nearby->center)) + side.x < nearby->radius) {
        nearby->sum += border->total;
        return;
    }
    for (size_t i = 0; i < BUFFER_COUNT(&border->edges, BorderEdge); i++) {
        const BorderEdge *edge = &BUFFER_ITEMS(&border->edges, BorderEdge)[i];
        Vec3 twice = vec3(edge->ends[0][0] + edge->ends[1][0], edge->ends[0][1] + edge->ends[1][1],
                          edge->ends[0][2] + edge->ends[1][2]);
        Vec3 middle = vec3_step(border->box.min, twice, side.x / (2 * CHUNK_UNITS));
        nearby->sum +=
            vec3_length(vec3_sub(middle, nearby->center)) < nearby->radius ? edge->hash : 0;
    }
}

void seams_take_commit(Seams *seams, const TerrainCommit *commit, double radius)
{
    for (size_t i = 0; i < commit->removed_count; i++)
        forget(seams, commit->removed[i]);
    for (size_t i = 0; i < commit->added_count; i++) {
        if (!commit->added[i].unchanged)
            remember(seams, &commit->added[i], true);
    }
    NearbySum nearby = {vec3(commit->position.x, commit->position.y, commit->position.z), radius,
                        0};
    twalk_r(seams->borders, add_nearby_edges, &nearby);
    count_check(seams, nearby.sum);
}

void seams_free(Seams *seams)
{
    tdestroy(seams->borders, border_free);
    seams->borders = NULL;
}
