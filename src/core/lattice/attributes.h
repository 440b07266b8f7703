/* Codes a crossing's step and material, given a prediction of each. An encoder reads them from the
 * list of crossings, and a decoder writes them there. */
#pragma once

#include "core/crossings.h"
#include "core/lattice/entropy.h"

/* A crossing that is being coded. */
typedef struct Slot {
    Crossings *crossings;
    size_t number;
    int axis;
    bool starts_solid; /* the normal then points along the edge, not against it */
} Slot;

/* Returns the residual. */
static ALWAYS_INLINE int32_t code_step(Entropy *entropy, int context, Slot slot, int32_t predicted,
                                       uint32_t expected)
{
    uint16_t *step = &slot.crossings->steps[slot.number];
    predicted = CLAMP(predicted, 1, EDGE_STEPS - 1);
    if (!entropy->is_decoding)
        return code_residual(entropy, context, expected, *step - predicted);
    int32_t residual = code_residual(entropy, context, expected, 0);
    *step = (uint16_t)entropy_check(entropy, predicted + residual, 1, EDGE_STEPS - 1);
    return *step - predicted;
}

/* `first` and `second` are guesses, and may be equal. Returns the material. */
static ALWAYS_INLINE uint8_t code_material(Entropy *entropy, Slot slot, uint8_t first,
                                           uint8_t second)
{
    uint8_t *stored = &slot.crossings->materials[slot.number];
    uint8_t material = entropy->is_decoding ? 0 : *stored;
    if (!code_flag(entropy, FLAG_MATERIAL + (first != second), material != first))
        material = first;
    else if (first != second && !code_flag(entropy, FLAG_THIRD_MATERIAL, material != second))
        material = second;
    else
        material = (uint8_t)code_bits(entropy, 8, material);
    if (entropy->is_decoding)
        *stored = material;
    return material;
}
