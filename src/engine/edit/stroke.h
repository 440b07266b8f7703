/* A stroke is one brush at work on one level-0 brick. stroke.c prepares it and applies the rules,
 * and ops.c says what each op does to a sample. It lasts for part of draft_apply_brush(). */
#pragma once

#include "engine/edit/draft.h"
#include "engine/ground/prefab.h"

typedef struct Stroke {
    Draft *draft;
    const Brush *brush;
    Prefab prefab; /* of a paste */
    MaterialSet spared;

    /* These are for the brick in hand. They hold the ground as it was before the brush. */
    const Samples *samples;
    Overlay overlay;
    const Distances *distances; /* NULL if the brush reads none */
    const uint8_t *keep;        /* NULL if no rule applies here */
} Stroke;

/* One sample within the brush's reach. */
typedef struct Target {
    const int32_t *at;
    int32_t index;   /* among the stroke's samples */
    double distance; /* from the brush's shape */
    Sample sample;
} Target;

/* Returns what the brush would make of the sample, if no rule forbade it. */
Sample stroke_result(const Stroke *stroke, const Target *target);
