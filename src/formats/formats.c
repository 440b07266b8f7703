#include "formats/formats.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "formats/glb.h"

Encoding *mesh_encode(const Mesh *mesh, ChunkKey key, Format format, EncodeSettings encode_settings)
{
    Encoding head = {mesh->vertex_count, mesh->triangle_count, 0, 0};
    Buffer out = {0};
    BUFFER_PUSH(&out, head);
    if (mesh->triangle_count > 0 && format == FORMAT_MESHOPT) {
        head.vertex_bytes = meshopt_encode(mesh, &out);
    } else if (mesh->triangle_count > 0 && format == FORMAT_AGK) {
        agk_encode(mesh, encode_settings.cell_size * (1 << key.lod) / CELL_UNITS, &out);
    } else if (mesh->triangle_count > 0) {
        GlbWriter glb = {.encode_settings = encode_settings};
        glb_add(&glb, mesh, key);
        glb_finish(&glb, &out);
    }
    /* The bytes are copied to fit, since a Buffer's spare capacity would waste the cache's
     * memory. */
    Encoding *encoding = out.failed ? NULL : malloc(out.size);
    if (encoding) {
        head.size = out.size - sizeof head;
        memcpy(encoding, out.data, out.size);
        *encoding = head;
    }
    buffer_free(&out);
    return encoding;
}

Encoding *lattice_encoding(const Mesh *mesh, const uint8_t *data, size_t size)
{
    size = mesh->triangle_count > 0 ? size : 0;
    Encoding *encoding = malloc(sizeof *encoding + size);
    if (!encoding)
        return NULL;
    *encoding = (Encoding){mesh->vertex_count, mesh->triangle_count, size, 0};
    if (size > 0)
        memcpy(encoding->data, data, size);
    return encoding;
}

uint64_t encoding_digest(uint64_t mesh_digest, Format format, EncodeSettings encode_settings)
{
    uint64_t digest =
        XXH3_64bits_withSeed(format_names[format], strlen(format_names[format]), mesh_digest);
    if (format != FORMAT_MESHOPT)
        digest = XXH3_64bits_withSeed(&encode_settings.cell_size, sizeof encode_settings.cell_size,
                                      digest);
    if (format == FORMAT_GLB)
        digest = XXH3_64bits_withSeed(encode_settings.materials, sizeof *encode_settings.materials,
                                      digest);
    return digest;
}
