/* The buffers are in version 2 of Godot's surface format, uncompressed. Making them here leaves the
 * main thread only their upload. */
#include <math.h>

#include "mesh.h"

/* Unit vectors, each as two octahedral coordinates. */
typedef struct Frame {
    uint16_t normal[2], tangent[2];
} Frame;

/* The materials of a triangle's corners, and which of them is this vertex's. The shader blends
 * them, so a triangle with several materials needs vertices of its own. */
typedef struct Paint {
    uint8_t materials[3], own;
} Paint;

typedef struct Surface {
    const TerrainChunk *chunk;
    Vector3 *positions;
    Frame *frames;
    Paint *paints;
    uint32_t vertex_count; /* so far */
    void *indices;
    bool has_wide_indices;
} Surface;

static uint16_t unorm16(double fraction)
{
    return (uint16_t)lround(fraction * UINT16_MAX);
}

/* Both coordinates are from 0 to 1. */
static void octahedral(TerrainVec3 direction, double *u, double *v)
{
    const double length = fabs(direction.x) + fabs(direction.y) + fabs(direction.z);
    const double x = direction.x / length, y = direction.y / length;
    *u = 0.5 + 0.5 * (direction.z < 0 ? copysign(1 - fabs(y), x) : x);
    *v = 0.5 + 0.5 * (direction.z < 0 ? copysign(1 - fabs(x), y) : y);
}

/* The format has no normals without tangents, so this picks any direction along the ground. */
static Frame frame_of(TerrainVec3 normal)
{
    const TerrainVec3 tangent = fabs(normal.z) < 0.9 ? (TerrainVec3){normal.y, -normal.x, 0}
                                                     : (TerrainVec3){normal.z, 0, -normal.x};
    double u, v, tangent_u, tangent_v;
    octahedral(normal, &u, &v);
    octahedral(tangent, &tangent_u, &tangent_v);
    /* The upper half of a tangent's second coordinate stands for a positive binormal. */
    return (Frame){{unorm16(u), unorm16(v)}, {unorm16(tangent_u), unorm16(0.5 + 0.5 * tangent_v)}};
}

static Paint paint_of(const TerrainChunk *chunk, uint32_t triangle)
{
    Paint paint = {0};
    for (int corner = 0; corner < 3; corner++)
        paint.materials[corner] = chunk->materials[clockwise_vertex(chunk, triangle, corner)];
    return paint;
}

static bool is_mixed(Paint paint)
{
    return paint.materials[0] != paint.materials[1] || paint.materials[0] != paint.materials[2];
}

static uint32_t add_vertex(Surface *surface, uint32_t vertex, Paint paint)
{
    const TerrainChunk *chunk = surface->chunk;
    while (paint.materials[paint.own] != chunk->materials[vertex])
        paint.own++;
    const uint32_t index = surface->vertex_count++;
    surface->positions[index] = local_position(chunk, vertex);
    surface->frames[index] = frame_of(terrain_chunk_normal(chunk, vertex));
    surface->paints[index] = paint;
    return index;
}

static void add_triangle(Surface *surface, uint32_t triangle)
{
    const Paint paint = paint_of(surface->chunk, triangle);
    for (int corner = 0; corner < 3; corner++) {
        uint32_t index = clockwise_vertex(surface->chunk, triangle, corner);
        if (is_mixed(paint))
            index = add_vertex(surface, index, paint);
        if (surface->has_wide_indices)
            ((uint32_t *)surface->indices)[3 * triangle + corner] = index;
        else
            ((uint16_t *)surface->indices)[3 * triangle + corner] = (uint16_t)index;
    }
}

static Variant bounds_of(const Vector3 *positions, size_t count)
{
    Vector3 low = positions[0], high = low;
    for (const Vector3 *at = positions; at < positions + count; at++) {
        low = (Vector3){fminf(low.x, at->x), fminf(low.y, at->y), fminf(low.z, at->z)};
        high = (Vector3){fmaxf(high.x, at->x), fmaxf(high.y, at->y), fmaxf(high.z, at->z)};
    }
    Vector3 box[] = {low, {high.x - low.x, high.y - low.y, high.z - low.z}};
    return variant_from(TYPE(AABB), box);
}

static void *add_buffer(Variant *dictionary, const char *key, size_t size)
{
    const Variant buffer = variant_array(TYPE(PACKED_BYTE_ARRAY), size);
    void *data = bytes_data(&buffer);
    dictionary_put(dictionary, key, buffer);
    return data;
}

Variant surface_from_chunk(const TerrainChunk *chunk)
{
    size_t vertices = chunk->vertex_count;
    for (uint32_t triangle = 0; triangle < chunk->triangle_count; triangle++)
        vertices += is_mixed(paint_of(chunk, triangle)) ? 3 : 0;
    const size_t indices = 3 * (size_t)chunk->triangle_count;

    Variant result = variant_dictionary();
    Surface surface = {.chunk = chunk, .has_wide_indices = vertices > 65536};
    surface.positions =
        add_buffer(&result, "vertex_data", vertices * (sizeof(Vector3) + sizeof(Frame)));
    surface.frames = (Frame *)(surface.positions + vertices);
    surface.paints = add_buffer(&result, "attribute_data", vertices * sizeof(Paint));
    surface.indices =
        add_buffer(&result, "index_data", indices * (surface.has_wide_indices ? 4 : 2));

    for (uint32_t vertex = 0; vertex < chunk->vertex_count; vertex++) {
        const uint8_t material = chunk->materials[vertex];
        add_vertex(&surface, vertex, (Paint){.materials = {material, material, material}});
    }
    for (uint32_t triangle = 0; triangle < chunk->triangle_count; triangle++)
        add_triangle(&surface, triangle);

    dictionary_put(&result, "vertex_count", variant_int((int64_t)vertices));
    dictionary_put(&result, "index_count", variant_int((int64_t)indices));
    dictionary_put(&result, "aabb", bounds_of(surface.positions, vertices));
    return result;
}
