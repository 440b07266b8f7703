#include "core/crossings.h"

#include <stdlib.h>

bool crossings_init(Crossings *crossings)
{
    const size_t room = MAX_VERTICES + CROSSING_BATCH;
    *crossings = (Crossings){
        .edges = malloc(room * sizeof *crossings->edges),
        .steps = malloc(room * sizeof *crossings->steps),
        .normals = malloc(room * 2),
        .materials = malloc(room),
    };
    return crossings->edges && crossings->steps && crossings->normals && crossings->materials;
}

void crossings_free(Crossings *crossings)
{
    free(crossings->edges);
    free(crossings->steps);
    free(crossings->normals);
    free(crossings->materials);
    *crossings = (Crossings){0};
}
