/* The glTF JSON holds only numbers and fixed names, so it is written from templates. */
#include "formats/glb.h"

#include <stdio.h>

enum {
    GL_UNSIGNED_BYTE = 5121,
    GL_UNSIGNED_SHORT = 5123,
    GL_UNSIGNED_INT = 5125,
    GL_FLOAT = 5126,
    GL_ARRAY_BUFFER = 34962,
    GL_ELEMENT_ARRAY_BUFFER = 34963,
    ACCESSORS_PER_MESH = 5,
};

typedef struct Vertex {
    float position[3]; /* metres from the chunk's low corner */
    float normal[3];
    uint16_t color[4];
    uint8_t material;
    uint8_t unused[3];
} Vertex;

#define APPEND_MEMBER(json, format, ...)                                                           \
    buffer_printf(json, "%s" format, (json)->size > 0 ? "," : "", __VA_ARGS__)

static void pad_to_words(Buffer *out, size_t start, char filler)
{
    while ((out->size - start) % 4 != 0 && BUFFER_PUSH(out, filler)) {
    }
}

/* glTF's vertex colours are linear, and the materials' are sRGB. */
static void set_color(Vertex *vertex, const uint8_t color[3])
{
    for (int i = 0; i < 3; i++) {
        double value = color[i] / 255.0;
        double linear = value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
        vertex->color[i] = (uint16_t)lround(linear * UINT16_MAX);
    }
    vertex->color[3] = UINT16_MAX;
}

static Box write_vertices(GlbWriter *writer, const Mesh *mesh, double unit)
{
    Box bounds = {vec3_splat(INFINITY), vec3_splat(-INFINITY)};
    Vertex vertex = {0};
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        Vec3 normal = normal_decode(&mesh->normals[2 * i]);
        for (size_t axis = 0; axis < 3; axis++) {
            vertex.position[axis] = (float)(mesh->positions[3 * i + axis] * unit);
            vertex.normal[axis] = (float)normal.at[axis];
        }
        if (i == 0 || vertex.material != mesh->materials[i])
            set_color(&vertex, writer->encode_settings.materials->by_id[mesh->materials[i]].color);
        vertex.material = mesh->materials[i];
        Vec3 at = vec3(vertex.position[0], vertex.position[1], vertex.position[2]);
        bounds = (Box){vec3_min(bounds.min, at), vec3_max(bounds.max, at)};
        BUFFER_PUSH(&writer->binary, vertex);
    }
    return bounds;
}

static void add_accessor(GlbWriter *writer, size_t view, size_t offset, int component,
                         const char *type, size_t count, const char *more)
{
    APPEND_MEMBER(&writer->accessors,
                  "{\"bufferView\":%zu,\"byteOffset\":%zu,\"componentType\":%d,\"type\":\"%s\","
                  "\"count\":%zu%s}",
                  view, offset, component, type, count, more);
}

static void add_accessors(GlbWriter *writer, const Mesh *mesh, Box bounds)
{
    char limits[256];
    snprintf(limits, sizeof limits, ",\"min\":[%.17g,%.17g,%.17g],\"max\":[%.17g,%.17g,%.17g]",
             bounds.min.x, bounds.min.y, bounds.min.z, bounds.max.x, bounds.max.y, bounds.max.z);
    size_t view = 2 * writer->count;
    size_t count = mesh->vertex_count;
    add_accessor(writer, view, offsetof(Vertex, position), GL_FLOAT, "VEC3", count, limits);
    add_accessor(writer, view, offsetof(Vertex, normal), GL_FLOAT, "VEC3", count, "");
    add_accessor(writer, view, offsetof(Vertex, color), GL_UNSIGNED_SHORT, "VEC4", count,
                 ",\"normalized\":true");
    add_accessor(writer, view, offsetof(Vertex, material), GL_UNSIGNED_BYTE, "SCALAR", count, "");
    add_accessor(writer, view + 1, 0,
                 index_width(mesh->vertex_count) == 2 ? GL_UNSIGNED_SHORT : GL_UNSIGNED_INT,
                 "SCALAR", (size_t)mesh->triangle_count * 3, "");
}

void glb_add(GlbWriter *writer, const Mesh *mesh, ChunkKey key)
{
    double cell_size = writer->encode_settings.cell_size;
    Buffer *binary = &writer->binary;
    APPEND_MEMBER(
        &writer->views,
        "{\"buffer\":0,\"byteOffset\":%zu,\"byteLength\":%zu,\"byteStride\":%zu,\"target\":%d}",
        binary->size, mesh->vertex_count * sizeof(Vertex), sizeof(Vertex), GL_ARRAY_BUFFER);
    add_accessors(writer, mesh,
                  write_vertices(writer, mesh, cell_size * (1 << key.lod) / CELL_UNITS));
    APPEND_MEMBER(&writer->views,
                  "{\"buffer\":0,\"byteOffset\":%zu,\"byteLength\":%zu,\"target\":%d}",
                  binary->size, mesh_index_bytes(mesh), GL_ELEMENT_ARRAY_BUFFER);
    buffer_append(binary, mesh->indices, mesh_index_bytes(mesh));
    pad_to_words(binary, 0, 0);

    size_t first = ACCESSORS_PER_MESH * writer->count;
    APPEND_MEMBER(
        &writer->meshes,
        "{\"primitives\":[{\"attributes\":{\"POSITION\":%zu,\"NORMAL\":%zu,\"COLOR_0\":%zu,"
        "\"_MATERIAL\":%zu},\"indices\":%zu,\"material\":0}]}",
        first, first + 1, first + 2, first + 3, first + 4);
    Vec3 corner = vec3_scale(key_box(key).min, cell_size);
    APPEND_MEMBER(
        &writer->nodes,
        "{\"name\":\"chunk %d %d %d %d\",\"mesh\":%zu,\"translation\":[%.17g,%.17g,%.17g]}",
        key.lod, key.at[0], key.at[1], key.at[2], writer->count++, corner.x, corner.y, corner.z);
}

static void append_array(Buffer *json, const char *name, Buffer *members)
{
    buffer_printf(json, ",\"%s\":[", name);
    buffer_append(json, members->data, members->size);
    buffer_printf(json, "]");
    json->failed |= members->failed;
    buffer_free(members);
}

static Buffer finish_json(GlbWriter *writer)
{
    Buffer json = {0};
    Buffer roots = {0};
    for (size_t i = 0; i < writer->count; i++)
        APPEND_MEMBER(&roots, "%zu", i);
    buffer_printf(&json, "{\"asset\":{\"version\":\"2.0\",\"generator\":\"terraind\"},\"scene\":0,"
                         "\"scenes\":[{\"name\":\"terrain\"");
    append_array(&json, "nodes", &roots);
    buffer_printf(&json,
                  "}],\"materials\":[{\"name\":\"terrain\",\"pbrMetallicRoughness\":"
                  "{\"metallicFactor\":0}}],\"buffers\":[{\"byteLength\":%zu}]",
                  writer->binary.size);
    append_array(&json, "nodes", &writer->nodes);
    append_array(&json, "meshes", &writer->meshes);
    append_array(&json, "accessors", &writer->accessors);
    append_array(&json, "bufferViews", &writer->views);
    buffer_printf(&json, "}");
    pad_to_words(&json, 0, ' ');
    return json;
}

static void append_part(Buffer *out, const char type[4], Buffer *part)
{
    uint32_t size = (uint32_t)part->size;
    BUFFER_PUSH(out, size);
    buffer_append(out, type, 4);
    buffer_append(out, part->data, part->size);
    out->failed |= part->failed;
    buffer_free(part);
}

void glb_finish(GlbWriter *writer, Buffer *out)
{
    Buffer json = finish_json(writer);
    size_t size = 12 + 8 + json.size + 8 + writer->binary.size;
    const uint32_t version_and_size[] = {2, (uint32_t)size};
    out->failed |= size > UINT32_MAX;
    buffer_reserve(out, size);
    buffer_append(out, "glTF", 4);
    BUFFER_PUSH(out, version_and_size);
    append_part(out, "JSON", &json);
    append_part(out, "BIN", &writer->binary);
}
