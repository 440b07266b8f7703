/* A piece is meshed as chunks are, in tiles of a chunk's size, with all other solid turned to air.
 */
#include "engine/edit/debris.h"

#include <stdlib.h>

#include "wire/messages.gen.h"

typedef struct Debris {
    Vec3 center; /* in cells, as `bounds` is */
    Box bounds;
    Buffer positions, normals, materials, indices;
} Debris;

static int compare_points(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Point));
}

/* Lists the low corner of each tile that has a cell of the piece, in order, some more than once. */
static void list_tiles(const Piece *piece, Extent extent, Buffer *corners)
{
    for (const Point *point = piece->points; point < piece->points + piece->count; point++) {
        Extent cells = extent_at(point->at);
        for (int axis = 0; axis < 3; axis++) {
            cells.min[axis] -= extent.min[axis];
            cells.max[axis] = cells.min[axis] + 1;
        }
        const Extent tiles = extent_shift(cells, CHUNK_SHIFT);
        EXTENT_EACH (tile, tiles) {
            Point corner;
            for (int axis = 0; axis < 3; axis++)
                corner.at[axis] = extent.min[axis] - 1 + tile[axis] * CHUNK_CELLS;
            BUFFER_PUSH(corners, corner);
        }
    }
    if (corners->size > 0)
        qsort(corners->data, BUFFER_COUNT(corners, Point), sizeof(Point), compare_points);
}

static void keep_only_piece(Samples *samples, const Piece *piece)
{
    samples_fork(samples, &samples->value, STAGE_EDITED);
    const Extent grid = grid_extent(samples->grid);
    for (int32_t i = 0; i < samples->stride[1] * samples->grid.size[1]; i++)
        samples->value[i] = fabsf(samples->value[i]);
    for (const Point *point = piece->points; point < piece->points + piece->count; point++) {
        if (extent_holds(grid, point->at))
            samples->value[samples_index_of(samples, point->at)] *= -1;
    }
}

static void append_vector(Buffer *out, Vec3 vector)
{
    const float floats[3] = {(float)vector.x, (float)vector.y, (float)vector.z};
    buffer_append(out, floats, sizeof floats);
}

static void append_mesh(Debris *debris, const Mesh *mesh, Point corner, double cell_size)
{
    const uint32_t first = (uint32_t)debris->materials.size;
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const uint16_t *at = &mesh->positions[3 * i];
        const Vec3 point = vec3_step(vec3(corner.at[0], corner.at[1], corner.at[2]),
                                     vec3(at[0], at[1], at[2]), 1.0 / CELL_UNITS);
        debris->bounds = box_join(debris->bounds, (Box){point, point});
        append_vector(&debris->positions, vec3_scale(vec3_sub(point, debris->center), cell_size));
        append_vector(&debris->normals, normal_decode(&mesh->normals[2 * i]));
    }
    buffer_append(&debris->materials, mesh->materials, mesh->vertex_count);
    for (size_t i = 0; i < 3 * (size_t)mesh->triangle_count; i++)
        buffer_append(&debris->indices, &(uint32_t){first + mesh_index(mesh, i)}, sizeof(uint32_t));
}

static bool mesh_tile(Draft *draft, const Piece *piece, Point corner, Debris *debris)
{
    const Field *field = draft->base->field;
    Scratch *scratch = draft->tools->scratch;
    Overlay overlay;
    if (!draft_sample(draft, 0, extent_grow(extent_at(corner.at), APRON, CHUNK_CELLS + APRON),
                      &overlay))
        return false;
    overlay_apply(&overlay, scratch->samples);
    keep_only_piece(scratch->samples, piece);
    Mesh *mesh = ground_mesh_samples(scratch, field, &overlay);
    if (!mesh)
        return error_no_memory(draft->error);
    append_mesh(debris, mesh, corner, field->cell_size);
    free(mesh);
    return true;
}

static bool mesh_piece(Draft *draft, const Piece *piece, Debris *debris)
{
    Extent extent = NO_EXTENT;
    Vec3 sum = vec3_splat(0);
    for (const Point *point = piece->points; point < piece->points + piece->count; point++) {
        extent = extent_join(extent, extent_at(point->at));
        sum = vec3_add(sum, vec3(point->at[0], point->at[1], point->at[2]));
    }
    debris->center = vec3_divide(sum, (double)piece->count);
    debris->bounds = extent_box(extent);

    Buffer list = {0};
    list_tiles(piece, extent, &list);
    bool ok = !list.failed || error_no_memory(draft->error);
    const Point *corners = BUFFER_ITEMS(&list, Point);
    for (size_t i = 0; ok && i < BUFFER_COUNT(&list, Point); i++) {
        if (i == 0 || compare_points(&corners[i - 1], &corners[i]) != 0)
            ok = mesh_tile(draft, piece, corners[i], debris);
    }
    buffer_free(&list);
    return ok && (!(debris->positions.failed || debris->normals.failed ||
                    debris->materials.failed || debris->indices.failed) ||
                  error_no_memory(draft->error));
}

static void append_coded(Buffer *out, const Collection *collection)
{
    const Buffer *coded = collection->source;
    buffer_append(out, coded->data, coded->size);
    out->failed |= coded->failed;
}

static void pack_piece(Draft *draft, const Piece *piece, const Debris *debris)
{
    const double cell_size = draft->base->field->cell_size;
    Buffer removed = {0};
    pack_material_volumes(&removed, piece->samples, draft->tools->materials, cell_size);
    WirePiece coded = {
        .center = vec3_scale(debris->center, cell_size),
        .bounds = {vec3_scale(debris->bounds.min, cell_size),
                   vec3_scale(debris->bounds.max, cell_size)},
        .removed = {.source = &removed, .pack = append_coded},
        .mesh = {debris->materials.size, debris->indices.size / (3 * sizeof(uint32_t)),
                 bytes_of(&debris->positions), bytes_of(&debris->normals),
                 bytes_of(&debris->materials), bytes_of(&debris->indices)},
    };
    wire_pack_piece(&draft->pieces, &coded);
    coded.has_mesh = draft->debris.size < MAX_DEBRIS_BYTES;
    wire_pack_piece(&draft->debris, &coded);
    buffer_free(&removed);
}

bool draft_report_piece(Draft *draft, const Piece *piece)
{
    if (++draft->piece_count > MAX_PIECES) {
        return FAIL(draft->error, ERROR_TOO_LARGE, "the edit cuts off over %d pieces; split it",
                    MAX_PIECES);
    }
    Debris debris = {0};
    const bool ok = mesh_piece(draft, piece, &debris);
    if (ok)
        pack_piece(draft, piece, &debris);
    buffer_free(&debris.positions);
    buffer_free(&debris.normals);
    buffer_free(&debris.materials);
    buffer_free(&debris.indices);
    return ok;
}
