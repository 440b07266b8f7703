#include "engine/field/recipe/recipe.h"

#include <stdlib.h>

#include "engine/field/recipe/sampler.h"

static void recipe_destroy(Source *source)
{
    Tape *tape = (Tape *)source;
    tape_free(tape);
    graph_destroy(tape->graph);
    free(tape);
}

static bool check_scale(const Tape *tape, Error *error)
{
    const Range world = recipe_bounds(&tape->source, box_grow((Box){0}, TAPE_REACH));
    return MAX(-world.min, world.max) <= MOST_VALUE ||
           FAIL(
               error, ERROR_BAD_REQUEST,
               "solid changes so slowly at its surface that it would overflow elsewhere; clamp it");
}

Source *recipe_create(Graph *graph, const RecipeRoots *roots, Simd simd, Error *error)
{
    Tape *tape = malloc(sizeof *tape);
    if (!tape) {
        graph_destroy(graph);
        error_no_memory(error);
        return NULL;
    }
    *tape = (Tape){
        .source = {.cell_size = graph->cell_size,
                   .bounds = recipe_bounds,
                   .sample_columns = SIMD_PICK(simd, recipe_sample_columns),
                   .fill = SIMD_PICK(simd, recipe_fill),
                   .materials = SIMD_PICK(simd, recipe_materials),
                   .distance_bound = recipe_distance_bound,
                   .material_at = recipe_material_at,
                   .destroy = recipe_destroy},
        .graph = graph,
        .prunes = true,
    };
    if (!graph_ok(graph)) {
        *error = graph->error;
    } else if (tape_compile(tape, roots, error)) {
        tape_measure(tape);
        tape->source.scratch_bytes = sampler_bytes(tape);
        if (check_scale(tape, error))
            return &tape->source;
    }
    recipe_destroy(&tape->source);
    return NULL;
}

RecipeFacts recipe_facts(const Source *source)
{
    return ((const Tape *)source)->facts;
}

const Graph *recipe_graph(const Source *source)
{
    return ((const Tape *)source)->graph;
}

void recipe_stop_pruning(Source *source)
{
    ((Tape *)source)->prunes = false;
}
