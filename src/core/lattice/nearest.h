/* Codes scattered crossings, each from the nearest of those that were coded just before it. This
 * suits patches and faces, which have too few crossings for columns to pay. */
#pragma once

#include "core/lattice/normal.h"

enum {
    RECENT_CROSSINGS = 64
};

typedef struct Recent {
    int32_t at[3]; /* in steps */
    Normal normal;
    uint8_t material;
} Recent;

/* Start with all zeros. */
typedef struct Nearest {
    size_t count;
    Recent recent[RECENT_CROSSINGS]; /* a ring */
} Nearest;

void code_new_crossing(Entropy *entropy, Nearest *nearest, Slot slot);

/* Codes a crossing from the one that was on its edge before: number `old` of `before`. */
void code_changed_crossing(Entropy *entropy, Nearest *nearest, Slot slot, const Crossings *before,
                           size_t old);
