#include "engine/ground/contour.h"

#include "core/mesh.h"

void find_signs_plain(const Samples *samples, SignRows *signs)
{
    for (int y = 0; y < CHUNK_POINTS; y++) {
        for (int z = 0; z < CHUNK_POINTS; z++) {
            const float *row = samples->value + samples_index(samples, APRON, y + APRON, z + APRON);
            uint64_t bits = 0;
            for (int x = 0; x < CHUNK_POINTS; x++)
                bits |= (uint64_t)(row[x] < 0) << x;
            signs->at[y][z] = bits;
        }
    }
}

void place_crossings_plain(Samples *samples, Crossings *crossings)
{
    for (size_t i = 0; i < crossings->count; i++) {
        Edge edge = crossings->edges[i];
        const float *a =
            samples->value + samples_index(samples, edge.at[0], edge.at[1], edge.at[2]);
        const float *b = a + samples->stride[edge.axis];
        float rise = *b - *a;
        float t = *a / (*a - *b);

        float gradient[3];
        for (int axis = 0; axis < 3; axis++) {
            int32_t step = samples->stride[axis];
            float at_a = a[step] - a[-step];
            gradient[axis] = at_a + (b[step] - b[-step] - at_a) * t;
        }
        /* In a thin wall, the central difference can be zero or point the wrong way. */
        if (gradient[edge.axis] == 0 || (gradient[edge.axis] < 0) != (rise < 0))
            gradient[edge.axis] = rise + rise;

        long step = lrintf(t * EDGE_STEPS);
        samples->fractions[i] = t;
        crossings->steps[i] = (uint16_t)CLAMP(step, 1, EDGE_STEPS - 1);
        normal_encode(gradient[0], gradient[1], gradient[2], &crossings->normals[2 * i]);
    }
}

void contour_chunk_signs(Simd simd, const Samples *samples, SignRows *signs)
{
    SIMD_PICK(simd, find_signs)(samples, signs);
}

void contour_face_signs(Simd simd, const Samples *samples, int face, FaceSigns *signs)
{
    SIMD_PICK(simd, find_face_signs)(samples, face, signs);
}

void find_face_signs_plain(const Samples *samples, int face, FaceSigns *signs)
{
    const ptrdiff_t u_step = samples->stride[face_u_axis(face)];
    const ptrdiff_t v_step = samples->stride[face_v_axis(face)];
    const float *row = samples->value + samples_index(samples, APRON, APRON, APRON);
    for (int v = 0; v < FACE_POINTS; v++, row += v_step) {
        uint64_t bits = 0;
        for (int u = 63; u >= 0; u--)
            bits = 2 * bits + (row[u * u_step] < 0);
        signs->rows[v] = (FaceRow){bits, row[64 * u_step] < 0};
    }
}

void contour_place_crossings(Simd simd, const Field *field, Samples *samples, Crossings *crossings)
{
    SIMD_PICK(simd, place_crossings)(samples, crossings);
    field_materials(field, samples, crossings->edges, samples->fractions, crossings->count,
                    crossings->materials);
}
