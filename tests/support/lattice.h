/* Every level-0 sample around the origin, and random edits that stay well inside them. */
#pragma once

#include "engine/ground/prefab.h"
#include "engine/revert.h"
#include "support/world.h"

enum {
    LATTICE_SIDE = 64,
    LATTICE_AIR = -1,
};

#define LATTICE ((Extent){{-24, -24, -24}, {39, 39, 39}})
#define LATTICE_CENTER vec3(8, 8, 8)

typedef struct LatticePoint {
    float value;
    int content; /* a material, or LATTICE_AIR */
} LatticePoint;

typedef struct Lattice {
    LatticePoint points[LATTICE_SIDE * LATTICE_SIDE * LATTICE_SIDE];
} Lattice;

static inline size_t lattice_index(const int32_t at[3])
{
    return (size_t)(at[0] + 24) + LATTICE_SIDE * (size_t)(at[2] + 24 + LATTICE_SIDE * (at[1] + 24));
}

static inline const LatticePoint *lattice_at(const Lattice *lattice, const int32_t at[3])
{
    return &lattice->points[lattice_index(at)];
}

/* Reads the reader's revision straight from the store. Free it with free(). */
Lattice *lattice_read(TestWorld *world);

/* Hashes the chunks that hold the lattice, at every level, and the coarse ones with masks too. */
uint64_t lattice_digest(TestWorld *world);

/* Opens a world with hills through the lattice, an unbreakable material `bedrock` and some of it,
 * and one of several cell sizes. */
TestWorld *lattice_world(int variant);

enum {
    MATERIAL_BEDROCK = 16
};

/* Makes a paste of a prefab, whose bytes the buffer gets. */
Brush test_paste(TestWorld *world, Prefab *prefab, const int32_t at[3], Buffer *data);

/* An edit of any ops, shapes and rules. It points into itself, so it must not be copied. */
typedef struct RandomEdit {
    EditRequest request;
    Brush brushes[2];
    Shape protect[2];
    Buffer data[2];
} RandomEdit;

void random_edit_make(RandomEdit *edit, TestWorld *world, Random *random, double spread);
void random_edit_free(RandomEdit *edit);

/* Applies an edit, which must succeed. */
Volumes test_request(TestWorld *world, EditRequest request);

/* Waits for a revert, and moves the reader to the latest revision. Free its edit with edit_free().
 */
void test_submit_revert(TestWorld *world, Revert *revert);

/* Takes these edits back, which must succeed. */
Volumes test_revert(TestWorld *world, const uint64_t *revisions, size_t count);
