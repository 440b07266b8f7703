#include "core/lattice/face.h"

#include "core/lattice/nearest.h"

static bool is_solid(const FaceSigns *signs, int u, int v)
{
    return (u < 64 ? signs->rows[v].first >> u : signs->rows[v].last) & 1;
}

static void set_solid(FaceSigns *signs, int u, int v)
{
    if (u < 64)
        signs->rows[v].first |= UINT64_C(1) << u;
    else
        signs->rows[v].last = 1;
}

static void find_coarse_signs(int face, const SignRows *primary,
                              bool coarse[CHUNK_POINTS][CHUNK_POINTS])
{
    int at[3];
    at[face / 2] = face % 2 * CHUNK_CELLS;
    for (int v = 0; v < CHUNK_POINTS; v++) {
        for (int u = 0; u < CHUNK_POINTS; u++) {
            at[face_u_axis(face)] = u;
            at[face_v_axis(face)] = v;
            coarse[v][u] = primary->at[at[1]][at[2]] >> at[0] & 1;
        }
    }
}

/* A point's context is how many of the coarse points around it are solid, and the signs of the two
 * fine points before it. */
void code_face_signs(Entropy *entropy, int face, const SignRows *primary, FaceSigns *signs)
{
    bool coarse[CHUNK_POINTS][CHUNK_POINTS];
    find_coarse_signs(face, primary, coarse);
    FaceSigns coded = {0};
    for (int v = 0; v < FACE_POINTS; v++) {
        const bool *low = coarse[v / 2];
        const bool *high = coarse[(v + 1) / 2];
        for (int u = 0; u < FACE_POINTS; u++) {
            bool solid = low[u / 2];
            if (u % 2 || v % 2) {
                const int around = low[u / 2] + low[(u + 1) / 2] + high[u / 2] + high[(u + 1) / 2];
                const int context = 4 * around + (u > 0 && is_solid(&coded, u - 1, v)) +
                                    2 * (v > 0 && is_solid(&coded, u, v - 1));
                solid = code_flag(entropy, FLAG_FACE_SIGN + context,
                                  !entropy->is_decoding && is_solid(signs, u, v));
            }
            if (solid)
                set_solid(&coded, u, v);
        }
    }
    *signs = coded;
}

void code_face_crossings(Entropy *entropy, int face, const FaceSigns *signs, Crossings *crossings)
{
    Nearest nearest = {0};
    for (size_t i = 0; i < crossings->count; i++) {
        const Edge edge = crossings->edges[i];
        const bool starts_solid = is_solid(signs, edge.at[face_u_axis(face)] - EDGE_ORIGIN,
                                           edge.at[face_v_axis(face)] - EDGE_ORIGIN);
        code_new_crossing(entropy, &nearest, (Slot){crossings, i, edge.axis, starts_solid});
    }
}
