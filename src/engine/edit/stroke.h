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
    bool is_near_edits;         /* if not, the samples may reach only one point past the targets */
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

/* Whether it is plain from a sample's value that the brush leaves it alone. That is so for half of
 * the samples around a dig, and saves measuring their distances from the shape. */
static inline bool stroke_is_idle_at(const Stroke *stroke, int32_t index)
{
    const float value = stroke->samples->value[index];
    const BrushOp op = stroke->brush->op;
    return !stroke->distances &&
           ((op == BRUSH_SUBTRACT && value >= BAND_CELLS) ||
            (op == BRUSH_ADD && value <= -BAND_CELLS) || (op == BRUSH_PAINT && value >= 0));
}

/* Returns what the brush would make of the sample, if no rule forbade it. */
Sample stroke_result(const Stroke *stroke, const Target *target);
