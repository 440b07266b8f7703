/* Transvoxel's transition cells. On each masked face, the coarse vertices are pulled into the
 * chunk, and a layer of transition cells joins them to the finer neighbour's vertices on the
 * face. */
#include "core/stitcher.h"

#include <stdlib.h>
#include <string.h>

#include "core/cases.h"

enum {
    ALL_QUARTERS = (1 << FACE_QUARTERS) - 1,
    FINE_UNITS = CELL_UNITS / 2,
    FACE_EDGES = 2 * FACE_POINTS * (FACE_POINTS - 1),
    MAX_ADDED_VERTICES = FACE_COUNT * FACE_EDGES,
    MAX_ADDED_INDICES = FACE_COUNT * CHUNK_CELLS * CHUNK_CELLS * CASE_MAX_INDICES,
};

#define NO_VERTEX UINT32_MAX

typedef struct Position {
    uint16_t at[3];
} Position;

/* A vertex as a transition cell sees it. */
typedef struct FaceVertex {
    uint32_t number;
    Position position;
} FaceVertex;

struct Stitcher {
    TransitionCases table;

    const Mesh *primary;
    unsigned mask;
    int width;
    uint32_t by_face_count;
    uint32_t by_face[MAX_VERTICES]; /* the primary's vertices within a cell of a masked face */

    /* The current face. Its u, its v and the direction into the chunk are right-handed. */
    int face, u_axis, v_axis;
    FaceSigns signs;
    unsigned quarters;                                /* those that get transition cells */
    FaceVertex fine[FACE_POINTS][FACE_POINTS][2];     /* [v][u][along v] */
    FaceVertex coarse[CHUNK_POINTS][CHUNK_POINTS][2]; /* [v][u][along v] */

    /* The fine vertices on the chunk's 12 edges, which two faces share: [axis][which][cell]. */
    uint32_t on_rim[3][4][FACE_POINTS - 1];

    uint32_t vertex_count, index_count; /* added so far */
    Position positions[MAX_ADDED_VERTICES];
    int8_t normals[MAX_ADDED_VERTICES][2];
    uint8_t materials[MAX_ADDED_VERTICES];
    uint32_t indices[MAX_ADDED_INDICES];
};

Stitcher *stitcher_create(void)
{
    Stitcher *stitcher = malloc(sizeof *stitcher);
    if (stitcher)
        transition_cases_derive(&stitcher->table);
    return stitcher;
}

void stitcher_destroy(Stitcher *stitcher)
{
    free(stitcher);
}

void inset_position(uint16_t position[3], unsigned mask, int width)
{
    int moved[3] = {position[0], position[1], position[2]};
    for (int face = 0; face < FACE_COUNT; face++) {
        int depth = face % 2 ? CHUNK_UNITS - position[face / 2] : position[face / 2];
        if (!(mask >> face & 1) && depth == 0)
            return; /* a neighbour of this level shares the vertex, so it is pinned */
        if (mask >> face & 1 && depth < CELL_UNITS)
            moved[face / 2] += (face % 2 ? -1 : 1) * ((CELL_UNITS - depth) * width / CELL_UNITS);
    }
    for (int axis = 0; axis < 3; axis++)
        position[axis] = (uint16_t)moved[axis];
}

/* A vertex is near a masked face if, on some axis, it lies outside `low` to `low + inner`. Blocks
 * of vertices are tested whole first, in a loop that compilers turn into vector code. */
static void list_near_vertices(Stitcher *stitcher)
{
    enum {
        BLOCK = 8
    };
    uint16_t low[3 * BLOCK];
    uint16_t inner[3 * BLOCK];
    for (int i = 0; i < 3 * BLOCK; i++) {
        const unsigned faces = stitcher->mask >> 2 * (i % 3);
        low[i] = (faces & 1) * CELL_UNITS;
        inner[i] = (uint16_t)(CHUNK_UNITS - (faces >> 1 & 1) * CELL_UNITS - low[i]);
    }
    const uint32_t vertex_count = stitcher->primary->vertex_count;
    uint32_t count = 0;
    for (uint32_t first = 0; first < vertex_count; first += BLOCK) {
        const uint16_t *at = stitcher->primary->positions + (size_t)3 * first;
        const uint32_t end = MIN(first + BLOCK, vertex_count);
        uint16_t any = end - first < BLOCK;
        if (!any) {
            for (int i = 0; i < 3 * BLOCK; i++)
                any |= (uint16_t)(at[i] - low[i]) > inner[i];
        }
        for (uint32_t number = first; any && number < end; number++, at += 3) {
            stitcher->by_face[count] = number;
            count += ((uint16_t)(at[0] - low[0]) > inner[0]) |
                     ((uint16_t)(at[1] - low[1]) > inner[1]) |
                     ((uint16_t)(at[2] - low[2]) > inner[2]);
        }
    }
    stitcher->by_face_count = count;
}

void stitcher_begin(Stitcher *stitcher, const Mesh *primary, unsigned mask, int width)
{
    stitcher->primary = primary;
    stitcher->mask = mask;
    stitcher->width = width;
    stitcher->vertex_count = stitcher->index_count = 0;
    memset(stitcher->on_rim, 0xff, sizeof stitcher->on_rim);
    list_near_vertices(stitcher);
}

/* Returns the signs of the 64 points from `u` on. `u` must be below 64. */
static uint64_t row_from(FaceRow row, int u)
{
    return row.first >> u | row.last << 1 << (63 - u);
}

static void list_row(const Stitcher *stitcher, FaceRow crossed, int v, int axis, Crossings *out)
{
    while (crossed.first | crossed.last) {
        int u = crossed.first ? lowest_bit64(crossed.first) : 64;
        crossed = (FaceRow){crossed.first & (crossed.first - 1), crossed.first ? crossed.last : 0};
        Edge edge = {{EDGE_ORIGIN, EDGE_ORIGIN, EDGE_ORIGIN}, (uint8_t)axis};
        edge.at[stitcher->u_axis] += (uint8_t)u;
        edge.at[stitcher->v_axis] += (uint8_t)v;
        out->edges[out->count++] = edge;
    }
}

void stitcher_begin_face(Stitcher *stitcher, int face, const FaceSigns *signs, Crossings *crossings)
{
    stitcher->face = face;
    stitcher->u_axis = face_u_axis(face);
    stitcher->v_axis = face_v_axis(face);
    stitcher->signs = *signs;
    stitcher->quarters = ALL_QUARTERS;
    crossings->count = 0;
    for (int v = 0; v < FACE_POINTS; v++) {
        FaceRow row = stitcher->signs.rows[v];
        FaceRow along = {row.first ^ row_from(row, 1), 0};
        list_row(stitcher, along, v, stitcher->u_axis, crossings);
        if (v + 1 < FACE_POINTS) {
            FaceRow next = stitcher->signs.rows[v + 1];
            FaceRow across = {row.first ^ next.first, row.last ^ next.last};
            list_row(stitcher, across, v, stitcher->v_axis, crossings);
        }
    }
}

/* Returns the quarters whose points include this one. Those on a middle line belong to two. */
static unsigned quarters_at(int u, int v)
{
    const unsigned along_u = (u <= CHUNK_CELLS) * 0x5U | (u >= CHUNK_CELLS) * 0xaU;
    const unsigned along_v = (v <= CHUNK_CELLS) * 0x3U | (v >= CHUNK_CELLS) * 0xcU;
    return along_u & along_v;
}

void stitcher_keep_quarters(Stitcher *stitcher, unsigned quarters, Crossings *crossings)
{
    stitcher->quarters = quarters;
    size_t kept = 0;
    for (size_t i = 0; i < crossings->count; i++) {
        const Edge edge = crossings->edges[i];
        const int u = edge.at[stitcher->u_axis] - EDGE_ORIGIN;
        const int v = edge.at[stitcher->v_axis] - EDGE_ORIGIN;
        const bool along_v = edge.axis == stitcher->v_axis;
        if (quarters & quarters_at(u, v) & quarters_at(u + !along_v, v + along_v))
            crossings->edges[kept++] = edge;
    }
    crossings->count = kept;
}

static uint16_t face_plane(const Stitcher *stitcher)
{
    return stitcher->face % 2 ? CHUNK_UNITS : 0;
}

static bool same_position(const FaceVertex *a, const FaceVertex *b)
{
    return memcmp(&a->position, &b->position, sizeof a->position) == 0;
}

/* The coarse side reuses the primary's vertices. A vertex's position identifies its edge. */
static void find_coarse_vertices(Stitcher *stitcher)
{
    const Mesh *primary = stitcher->primary;
    const uint16_t plane = face_plane(stitcher);
    const uint16_t *across = primary->positions + stitcher->face / 2;
    for (size_t i = 0; i < stitcher->by_face_count; i++) {
        const size_t number = stitcher->by_face[i];
        if (across[3 * number] != plane)
            continue;
        FaceVertex vertex = {.number = (uint32_t)number};
        memcpy(&vertex.position, &primary->positions[3 * number], sizeof vertex.position);
        int u = vertex.position.at[stitcher->u_axis];
        int v = vertex.position.at[stitcher->v_axis];
        inset_position(vertex.position.at, stitcher->mask, stitcher->width);
        stitcher->coarse[v / CELL_UNITS][u / CELL_UNITS][v % CELL_UNITS != 0] = vertex;
    }
}

static bool is_solid(const Stitcher *stitcher, int u, int v)
{
    return (u < 64 ? stitcher->signs.rows[v].first >> u : stitcher->signs.rows[v].last) & 1;
}

/* Returns the vertex on the coarse edge that contains this fine edge, or NULL if there is none. */
static const FaceVertex *coarse_vertex_over(const Stitcher *stitcher, int u, int v, bool along_v)
{
    if ((along_v ? u : v) % 2 != 0)
        return NULL;
    u &= ~1;
    v &= ~1;
    bool crossed =
        is_solid(stitcher, u, v) != is_solid(stitcher, u + 2 * !along_v, v + 2 * along_v);
    return crossed ? &stitcher->coarse[v / 2][u / 2][along_v] : NULL;
}

static uint32_t *rim_slot(Stitcher *stitcher, Position position, int axis)
{
    int a = position.at[(axis + 1) % 3];
    int b = position.at[(axis + 2) % 3];
    if (a % CHUNK_UNITS != 0 || b % CHUNK_UNITS != 0)
        return NULL;
    return &stitcher->on_rim[axis][(a != 0) + 2 * (b != 0)][position.at[axis] / FINE_UNITS];
}

static uint32_t add_vertex(Stitcher *stitcher, Position position, const Crossings *crossings,
                           size_t crossing)
{
    uint32_t added = stitcher->vertex_count++;
    stitcher->positions[added] = position;
    memcpy(stitcher->normals[added], &crossings->normals[2 * crossing], 2);
    stitcher->materials[added] = crossings->materials[crossing];
    return stitcher->primary->vertex_count + added;
}

/* Each position gets one vertex, so an unmoved coarse vertex, or another face's, is reused. */
static void place_fine_vertex(Stitcher *stitcher, const Crossings *crossings, size_t crossing)
{
    Edge edge = crossings->edges[crossing];
    int u = edge.at[stitcher->u_axis] - EDGE_ORIGIN;
    int v = edge.at[stitcher->v_axis] - EDGE_ORIGIN;
    bool along_v = edge.axis == stitcher->v_axis;
    FaceVertex *vertex = &stitcher->fine[v][u][along_v];
    vertex->position.at[stitcher->face / 2] = face_plane(stitcher);
    vertex->position.at[stitcher->u_axis] = (uint16_t)(u * FINE_UNITS);
    vertex->position.at[stitcher->v_axis] = (uint16_t)(v * FINE_UNITS);
    vertex->position.at[edge.axis] += crossings->steps[crossing];

    const FaceVertex *coarse = coarse_vertex_over(stitcher, u, v, along_v);
    uint32_t *shared = rim_slot(stitcher, vertex->position, edge.axis);
    if (coarse && same_position(coarse, vertex))
        vertex->number = coarse->number;
    else if (shared && *shared != NO_VERTEX)
        vertex->number = *shared;
    else
        vertex->number = add_vertex(stitcher, vertex->position, crossings, crossing);
    if (shared)
        *shared = vertex->number;
}

static const FaceVertex *vertex_of(const Stitcher *stitcher, int u, int v, CellEdge edge)
{
    u += edge.at[0];
    v += edge.at[1];
    return edge.at[2] ? &stitcher->coarse[v / 2][u / 2][edge.axis]
                      : &stitcher->fine[v][u][edge.axis];
}

static void add_cell(Stitcher *stitcher, int u, int v)
{
    const FaceRow *rows = &stitcher->signs.rows[v];
    const Case *cell =
        &stitcher->table.cases[(row_from(rows[0], u) & 7) | (row_from(rows[1], u) & 7) << 3 |
                               (row_from(rows[2], u) & 7) << 6];
    for (int first = 0; first < cell->count; first += 3) {
        uint32_t *out = &stitcher->indices[stitcher->index_count];
        for (int i = 0; i < 3; i++)
            out[i] =
                vertex_of(stitcher, u, v, stitcher->table.edges[cell->edges[first + i]])->number;
        /* A coarse vertex that coincides with a fine one makes a degenerate triangle, which is
         * dropped. */
        if (out[0] != out[1] && out[1] != out[2] && out[2] != out[0])
            stitcher->index_count += 3;
    }
}

void stitcher_add_face(Stitcher *stitcher, const Crossings *crossings)
{
    if (crossings->count == 0)
        return;
    find_coarse_vertices(stitcher);
    for (size_t i = 0; i < crossings->count; i++)
        place_fine_vertex(stitcher, crossings, i);

    for (int v = 0; v + 2 < FACE_POINTS; v += 2) {
        const FaceRow *rows = &stitcher->signs.rows[v];
        uint64_t any = 0;
        uint64_t all = UINT64_MAX;
        for (int i = 0; i < 3; i++) {
            any |= rows[i].first | row_from(rows[i], 1) | row_from(rows[i], 2);
            all &= rows[i].first & row_from(rows[i], 1) & row_from(rows[i], 2);
        }
        uint64_t mixed = any & ~all;
        const unsigned halves = stitcher->quarters >> 2 * (v / CHUNK_CELLS);
        mixed &= (halves & 1) * UINT64_C(0x55555555) | (halves >> 1 & 1) * UINT64_C(0x55555555)
                                                           << 32;
        for (; mixed; mixed &= mixed - 1)
            add_cell(stitcher, lowest_bit64(mixed), v);
    }
}

static void copy_inset(const Stitcher *stitcher, Mesh *mesh)
{
    const Mesh *primary = stitcher->primary;
    memcpy(mesh->positions, primary->positions, primary->vertex_count * sizeof(Position));
    for (size_t i = 0; i < stitcher->by_face_count; i++)
        inset_position(&mesh->positions[(size_t)3 * stitcher->by_face[i]], stitcher->mask,
                       stitcher->width);
}

static void copy_indices(const Mesh *primary, Mesh *mesh)
{
    if (index_width(primary->vertex_count) == index_width(mesh->vertex_count)) {
        memcpy(mesh->indices, primary->indices, mesh_index_bytes(primary));
        return;
    }
    for (size_t i = 0; i < (size_t)primary->triangle_count * 3; i++)
        ((uint32_t *)mesh->indices)[i] = mesh_index(primary, i);
}

Mesh *stitcher_finish(const Stitcher *stitcher)
{
    const Mesh *primary = stitcher->primary;
    size_t kept = primary->vertex_count;
    size_t added = stitcher->vertex_count;
    Mesh *mesh = mesh_create((uint32_t)(kept + added),
                             primary->triangle_count + stitcher->index_count / 3, 0);
    if (!mesh)
        return NULL;
    copy_inset(stitcher, mesh);
    copy_indices(primary, mesh);
    memcpy(mesh->normals, primary->normals, kept * 2);
    memcpy(mesh->materials, primary->materials, kept);

    memcpy(mesh->positions + kept * 3, stitcher->positions, added * sizeof(Position));
    memcpy(mesh->normals + kept * 2, stitcher->normals, added * 2);
    memcpy(mesh->materials + kept, stitcher->materials, added);
    mesh_set_indices(mesh, (size_t)primary->triangle_count * 3, stitcher->indices,
                     stitcher->index_count);
    return mesh;
}
