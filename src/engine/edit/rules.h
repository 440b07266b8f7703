/* A game's rules for one edit, and the samples that they keep as they are. These functions keep no
 * state, so any thread may call them. */
#pragma once

#include "engine/edit/brush.h"
#include "engine/field/samples.h"

enum {
    MAX_LOOSE_SAMPLES = 65536
};

/* All zeros is none. Lengths are level-0 cells. */
typedef struct Rules {
    const Shape *protect; /* borrowed */
    size_t protect_count;
    bool is_forced; /* unbreakable materials may change */

    bool finds_pieces;
    size_t loose_samples; /* the largest piece that comes loose */
} Rules;

/* Why a sample must stay as it is. */
typedef enum Keep {
    KEEP_NOT,
    KEEP_MATERIAL,
    KEEP_PROTECTED,
} Keep;

/* Returns the materials that a brush must leave alone. `brush` may be NULL. */
MaterialSet rules_spared(const Rules *rules, const Materials *materials, const Brush *brush);

bool material_set_is_empty(const MaterialSet *set);

/* Whether any of these points may be protected. */
bool rules_may_protect(const Rules *rules, Extent points);

bool rules_protect(const Rules *rules, const int32_t at[3]);

/* Sets the Keep of each of these points. `materials` is from overlay_materials(), and is read only
 * if some are spared. Both arrays are indexed as the samples are. */
void rules_mark(const Rules *rules, const MaterialSet *spared, const Samples *samples,
                Extent points, const uint8_t *materials, uint8_t *keep);

/* Whether a sample must stay as it is, although an edit would change it to solid or to air. It must
 * if it is kept itself, or if it is air that shapes the surface of kept solid. `keep` must be set
 * for two points around it. */
bool rules_forbid(const Samples *samples, const uint8_t *keep, int32_t index, bool becomes_solid);
