#include "support/contours.h"

#include <stdlib.h>
#include <string.h>

OwnedContour *owned_contour_create(void)
{
    OwnedContour *owned = calloc(1, sizeof *owned);
    if (!owned || !crossings_init(&owned->crossings))
        abort();
    owned->contour = (Contour){&owned->signs, &owned->crossings};
    return owned;
}

void owned_contour_destroy(OwnedContour *owned)
{
    crossings_free(&owned->crossings);
    free(owned);
}

static bool edges_equal(const Crossings *a, const Crossings *b)
{
    return a->count == b->count && memcmp(a->edges, b->edges, a->count * sizeof *a->edges) == 0;
}

bool contours_equal(Contour a, Contour b)
{
    const size_t count = a.crossings->count;
    return memcmp(a.signs, b.signs, sizeof *a.signs) == 0 &&
           edges_equal(a.crossings, b.crossings) &&
           memcmp(a.crossings->steps, b.crossings->steps, count * sizeof(uint16_t)) == 0 &&
           memcmp(a.crossings->normals, b.crossings->normals, count * 2) == 0 &&
           memcmp(a.crossings->materials, b.crossings->materials, count) == 0;
}

bool contour_is_valid(Contour contour)
{
    bool is_valid = true;
    for (int y = 0; y < CHUNK_POINTS; y++) {
        for (int z = 0; z < CHUNK_POINTS; z++)
            is_valid &= contour.signs->at[y][z] >> CHUNK_POINTS == 0;
    }
    for (size_t i = 0; i < contour.crossings->count; i++)
        is_valid &= contour.crossings->steps[i] > 0 && contour.crossings->steps[i] < EDGE_STEPS;

    OwnedContour *listed = owned_contour_create();
    listed->signs = *contour.signs;
    contour_list_edges(listed->contour);
    is_valid &= edges_equal(&listed->crossings, contour.crossings);
    owned_contour_destroy(listed);
    return is_valid;
}
