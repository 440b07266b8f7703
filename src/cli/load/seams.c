#include "cli/load/seams.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/buffer.h"
#include "core/key.h"

/* An edge that lies in a face of its chunk. */
typedef struct Rim {
    uint64_t hash;
    uint16_t ends[2][3];
} Rim;

typedef struct Outline {
    TerrainChunkKey key;
    uint64_t revision;
    Box box;
    uint64_t faces[6], total; /* sums of its rims */
    Buffer rims;              /* only for a view */
} Outline;

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(TerrainChunkKey));
}

static void outline_free(void *outline)
{
    buffer_free(&((Outline *)outline)->rims);
    free(outline);
}

/* By its place in the world, which is the same from a chunk of any level. */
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

/* Returns the sum of the edges that are no rims. */
static uint64_t trace_outline(Outline *outline, const TerrainChunk *chunk, bool keeps_rims)
{
    uint64_t inner = 0;
    for (size_t i = 0; chunk->indices && i < (size_t)chunk->triangle_count * 3; i++) {
        const uint16_t *a = &chunk->positions[(size_t)chunk->indices[i] * 3];
        const uint16_t *b =
            &chunk->positions[(size_t)chunk->indices[i % 3 == 2 ? i - 2 : i + 1] * 3];
        uint64_t from = hash_vertex(chunk->key, a);
        uint64_t to = hash_vertex(chunk->key, b);
        Rim rim = {from * (to >> 7) - to * (from >> 7), {{a[0], a[1], a[2]}, {b[0], b[1], b[2]}}};
        int face = face_of(a, b);
        *(face < 0 ? &inner : &outline->faces[face]) += rim.hash;
        outline->total += face < 0 ? 0 : rim.hash;
        if (face >= 0 && keeps_rims)
            BUFFER_PUSH(&outline->rims, rim);
    }
    return inner;
}

static Outline *find(const Seams *seams, TerrainChunkKey key)
{
    Outline **found = tfind(&key, &seams->outlines, compare_keys);
    return found ? *found : NULL;
}

static void forget(Seams *seams, TerrainChunkKey key)
{
    Outline *outline = find(seams, key);
    if (outline) {
        tdelete(&key, &seams->outlines, compare_keys);
        outline_free(outline);
    }
}

static void judge(Seams *seams, uint64_t sum)
{
    seams->checks++;
    seams->cracks += sum != 0;
}

static Outline *remember(Seams *seams, const TerrainChunk *chunk, bool keeps_rims)
{
    forget(seams, chunk->key);
    Outline *outline = calloc(1, sizeof *outline);
    if (outline) {
        Vec3 corner = vec3(chunk->corner.x, chunk->corner.y, chunk->corner.z);
        *outline =
            (Outline){chunk->key, chunk->revision,
                      .box = {corner, vec3_add(corner, vec3_splat(chunk->unit * CHUNK_UNITS))}};
        judge(seams, trace_outline(outline, chunk, keeps_rims));
        if (!outline->rims.failed && tsearch(outline, &seams->outlines, compare_keys))
            return outline;
        outline_free(outline);
    }
    seams->failed = true;
    return NULL;
}

void seams_take_chunk(Seams *seams, const TerrainChunk *chunk)
{
    const Outline *outline = remember(seams, chunk, false);
    for (int face = 0; outline && face < 6; face++) {
        TerrainChunkKey key = chunk->key;
        *(face < 2 ? &key.x : face < 4 ? &key.y : &key.z) += face % 2 ? 1 : -1;
        const Outline *other = find(seams, key);
        if (other && other->revision == outline->revision)
            judge(seams, outline->faces[face] + other->faces[face ^ 1]);
    }
}

typedef struct Survey {
    Vec3 center;
    double radius;
    uint64_t sum;
} Survey;

static void add_near_rims(const void *node, VISIT visit, void *context)
{
    const Outline *outline = *(Outline *const *)node;
    Survey *survey = context;
    if (visit != postorder && visit != leaf)
        return;
    Vec3 side = vec3_sub(outline->box.max, outline->box.min);
    if (vec3_length(vec3_sub(box_center(outline->box), survey->center)) + side.x < survey->radius) {
        survey->sum += outline->total;
        return;
    }
    for (size_t i = 0; i < BUFFER_COUNT(&outline->rims, Rim); i++) {
        const Rim *rim = &BUFFER_ITEMS(&outline->rims, Rim)[i];
        Vec3 twice = vec3(rim->ends[0][0] + rim->ends[1][0], rim->ends[0][1] + rim->ends[1][1],
                          rim->ends[0][2] + rim->ends[1][2]);
        Vec3 middle = vec3_step(outline->box.min, twice, side.x / (2 * CHUNK_UNITS));
        survey->sum +=
            vec3_length(vec3_sub(middle, survey->center)) < survey->radius ? rim->hash : 0;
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
    Survey survey = {vec3(commit->position.x, commit->position.y, commit->position.z), radius, 0};
    twalk_r(seams->outlines, add_near_rims, &survey);
    judge(seams, survey.sum);
}

void seams_free(Seams *seams)
{
    tdestroy(seams->outlines, outline_free);
    seams->outlines = NULL;
}
