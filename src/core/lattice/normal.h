/* Codes a crossing's normal, given a prediction. The octahedral form folds right at "up", where
 * most ground faces, so a normal is unfolded into three components. The two across its edge are
 * coded. They give the magnitude of the third, and the edge's solid end gives its sign. */
#pragma once

#include "core/lattice/attributes.h"

enum {
    NORMAL_UNITS = 127,
    NORMAL_ESCAPE = -NORMAL_UNITS - 1, /* as the first component: the bytes follow as they are */
};

/* The magnitudes of its components add up to NORMAL_UNITS, or nearly so in a prediction. */
typedef struct Direction {
    int32_t at[3];
} Direction;

typedef struct Normal {
    Direction direction;
    uint32_t miss; /* how far off its prediction was, as an expected magnitude */
} Normal;

static inline int32_t with_sign(int32_t magnitude, bool is_negative)
{
    return (magnitude ^ -(int32_t)is_negative) + is_negative;
}

/* Divides by 2^20 and rounds. The result must lie within 1,000 of zero. */
static inline int32_t round_fraction(int32_t fraction)
{
    return (int32_t)(((uint32_t)fraction + (UINT32_C(1) << 31) + (1 << 19)) >> 20) - (1 << 11);
}

static inline Direction direction_of(int32_t x, int32_t y, int32_t z)
{
    const int32_t scale = (NORMAL_UNITS << 20) / MAX(abs(x) + abs(y) + abs(z), 1);
    return (Direction){
        {round_fraction(x * scale), round_fraction(y * scale), round_fraction(z * scale)}};
}

/* Returns the direction that lies `part` out of `whole` of the way from one to another. */
static inline Direction direction_between(Direction from, Direction to, int32_t part, int32_t whole)
{
    const int32_t share = (int32_t)(((uint32_t)part << 10) / (uint32_t)whole << 10);
    for (int axis = 0; axis < 3; axis++)
        from.at[axis] += round_fraction((to.at[axis] - from.at[axis]) * share);
    return from;
}

/* Returns the direction that is straight out of the solid end of an edge. */
static inline Direction direction_along(Slot slot)
{
    Direction direction = {{0}};
    direction.at[slot.axis] = with_sign(NORMAL_UNITS, !slot.starts_solid);
    return direction;
}

static inline Direction normal_unfold(const int8_t bytes[2])
{
    const int32_t z = NORMAL_UNITS - abs(bytes[0]) - abs(bytes[1]);
    return (Direction){{bytes[0] + with_sign(MIN(z, 0), bytes[0] < 0),
                        bytes[1] + with_sign(MIN(z, 0), bytes[1] < 0), z}};
}

/* Gives a decoder the bytes. Folding turns a component of zero into either of two bytes, so a raw
 * bit says which. */
static ALWAYS_INLINE void code_fold(Entropy *entropy, const int32_t at[3], int8_t bytes[2])
{
    bool is_negative[2] = {at[0] < 0, at[1] < 0};
    if ((at[0] * at[1] == 0) & (at[2] < 0)) {
        for (int i = 0; i < 2; i++) {
            if (at[i] == 0)
                is_negative[i] = code_bits(entropy, 1, !entropy->is_decoding && bytes[i] < 0);
        }
    }
    for (int i = 0; entropy->is_decoding && i < 2; i++)
        bytes[i] = (int8_t)(at[i] - with_sign(MIN(at[2], 0), is_negative[i]));
}

static ALWAYS_INLINE void code_escaped(Entropy *entropy, uint8_t bytes[2])
{
    for (int i = 0; i < 2; i++) {
        if (entropy->is_decoding)
            bytes[i] = (uint8_t)code_bits(entropy, 8, 0);
        else
            code_bits(entropy, 8, bytes[i]);
    }
}

/* Returns the normal and its miss, given a prediction of both. For a normal that points into the
 * solid or has a byte of -128, it returns the prediction. */
static ALWAYS_INLINE Normal code_normal(Entropy *entropy, int context, Slot slot, Normal predicted)
{
    const int first = slot.axis == 0 ? 1 : 0;
    const int second = slot.axis == 2 ? 1 : 2;
    int8_t *bytes = &slot.crossings->normals[2 * slot.number];
    Normal normal = {0};
    int32_t *at = normal.direction.at;
    if (!entropy->is_decoding) {
        normal.direction = normal_unfold(bytes);
        if (bytes[0] == INT8_MIN || bytes[1] == INT8_MIN ||
            with_sign(at[slot.axis], !slot.starts_solid) < 0)
            at[first] = NORMAL_ESCAPE;
    }

    const int32_t *guess = predicted.direction.at;
    Mean *mean = mean_for(entropy, context, predicted.miss);
    const int32_t first_residual = code_residual_by(entropy, mean, at[first] - guess[first]);
    at[first] = entropy_check(entropy, guess[first] + first_residual, NORMAL_ESCAPE, NORMAL_UNITS);
    if (at[first] == NORMAL_ESCAPE) {
        code_escaped(entropy, (uint8_t *)bytes);
        return predicted;
    }
    const int32_t left = NORMAL_UNITS - abs(at[first]);
    const int32_t second_residual = code_residual_by(entropy, mean, at[second] - guess[second]);
    at[second] = entropy_check(entropy, guess[second] + second_residual, -left, left);
    if (entropy->is_decoding)
        at[slot.axis] = with_sign(left - abs(at[second]), !slot.starts_solid);
    code_fold(entropy, at, bytes);

    normal.miss = (uint32_t)(abs(first_residual) + abs(second_residual)) * (EXPECTED_UNIT / 2);
    mean_learn(entropy, mean, normal.miss);
    return normal;
}
