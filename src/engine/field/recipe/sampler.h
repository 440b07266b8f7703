/* Runs a tape over many points at once, with SIMD. The files that include this are compiled once
 * for each instruction set. A Sampler is a Samples' scratch memory, and belongs to its thread.
 *
 * Each instruction is computed as seldom as its scope allows: once for each height, column or point
 * of a grid. Intervals prune the tape twice, first for the grid's box and then for each slab. A
 * slab is a few heights of one strip. */
#pragma once

#include "engine/field/recipe/tape.h"

enum {
    ROW = STRIP_WIDTH, /* values are computed this many at a time */
    SLABS = 8,         /* in a strip, at most */
    LEAST_SLAB_ROWS = 5,
    MOST_LAYERS = 4,
    MOST_BAND_ROWS = 20, /* that are computed together; no fewer than a slab has */
};

/* An instruction's values for some rows. */
typedef struct Values {
    const float *at;
    int step;       /* from one row to the next */
    bool is_scalar; /* a row has one value for all of its points */
    bool is_spare;  /* its only user may overwrite it */
    uint8_t ahead;  /* it is already the result of this many more instructions: see Epilogue */
} Values;

/* What is known of an instruction in each slab of a strip. The masks have a bit for each slab. */
typedef struct SlabBounds {
    _Alignas(32) float low[SLABS];
    float high[SLABS];
    uint8_t equals[2], is_constant;
} SlabBounds;

/* One octave of a noise of SCOPE_POINT. Where a grid meets only a few of its layers, their ranges
 * in a strip bound each slab far better than the grid's box does. */
typedef struct Stack {
    OctaveRun run;
    int layer_count; /* 0 if there are too many */

    /* A slab's extremes lie at its bottom, at its top, or in a layer between them. This is how much
     * each layer counts in each of those three places. */
    _Alignas(32) float shares[3][MOST_LAYERS][SLABS];

    /* Those layers in each strip, by its first row, and their ranges. */
    float layers[GRID_MAX_SIDE][MOST_LAYERS][ROW + MAX_LANES];
    float ranges[GRID_MAX_SIDE][MOST_LAYERS][2];
} Stack;

/* How an instruction gets its values in a band. */
enum {
    STEP_COMPUTED,
    STEP_FIRST, /* from that operand */
    STEP_SECOND,
    STEP_CONSTANT
};

typedef struct SlotList {
    int count;
    Slot at[MAX_INSTRUCTIONS];
} SlotList;

typedef struct Sampler {
    const Tape *tape;
    Grid grid;
    int slab_rows, slab_count;
    bool has_material_bounds;

    Bound bounds[MAX_INSTRUCTIONS];   /* over the grid's box */
    uint8_t needs[MAX_INSTRUCTIONS];  /* see mark_needs() */
    Values shared[MAX_INSTRUCTIONS];  /* of each wider scope; `at` is NULL until it is computed */
    Values current[MAX_INSTRUCTIONS]; /* of the slab or the crossings in hand */
    SlabBounds slabs[MAX_INSTRUCTIONS];
    SlotList points;              /* the instructions of that scope that the grid needs */
    SlotList inputs[SCOPE_POINT]; /* the others that those or the roots read, by scope */
    struct BandStep {
        Slot slot;
        uint8_t way;
    } steps[MAX_INSTRUCTIONS + 1];

    /* For each strip, the slabs that are known to be all air and all solid. */
    uint8_t air[GRID_MAX_SIDE], solid[GRID_MAX_SIDE];

    _Alignas(32) float octave[GRID_MAX_COLUMNS + MAX_LANES];
    _Alignas(32) float spread[MAX_OPERANDS][GRID_MAX_COLUMNS + MAX_LANES];
    OctaveRun column_run;

    /* Rows are taken from the memory after the stacks. Those of the shared values come first. */
    float *free, *shared_end;
    Stack stacks[];
} Sampler;

/* A row's last vector may be read or written past its end. */
static inline size_t floats_in_rows(int rows)
{
    return (size_t)rows * ROW + MAX_LANES;
}

static inline size_t sampler_bytes(const Tape *tape)
{
    /* A strip is read whole, so the last may reach a row past the columns. */
    const size_t rows[SCOPE_COUNT] = {0, 2, GRID_MAX_COLUMNS / ROW + 2, MOST_BAND_ROWS};
    size_t floats = 0;
    for (int i = 0; i < tape->count; i++)
        floats += floats_in_rows((int)rows[tape->instructions[i].scope]) + floats_in_rows(1);
    return sizeof(Sampler) + (size_t)tape->stack_count * sizeof(Stack) + floats * sizeof(float);
}

typedef struct Heights {
    int first, end;
} Heights;

/* The slabs past the last repeat it. */
static inline Heights heights_of(const Sampler *sampler, int slab)
{
    const int last = MIN(slab, sampler->slab_count - 1);
    return (Heights){last * sampler->slab_rows,
                     MIN((last + 1) * sampler->slab_rows, sampler->grid.size[1])};
}

static inline float *take_rows(Sampler *sampler, int rows)
{
    float *taken = sampler->free;
    sampler->free += floats_in_rows(rows);
    return taken;
}

static inline Values scalar_at(const float *value)
{
    return (Values){value, 0, .is_scalar = true};
}

static inline Values rows_at(const Instruction *instruction, const float *rows)
{
    return (Values){rows, ROW, .is_spare = instruction->is_used_once};
}

/* The same, for rows that have had the instruction's epilogue. */
static inline Values finished_rows_at(const Instruction *instruction, const float *rows)
{
    return (Values){rows, ROW, .is_spare = instruction->is_used_once,
                    .ahead = instruction->epilogue.length};
}

static inline Lanes finish(Epilogue epilogue, Lanes lanes)
{
    return lanes * epilogue.factor + epilogue.term;
}

/* Returns the values of an instruction that equals its operand. */
static inline Values passed_on(const Instruction *instruction, Values operand)
{
    operand.is_spare &= instruction->is_used_once;
    return operand;
}

static inline Lanes values_load(Values values, int row, int first)
{
    const float *at = values.at + row * values.step;
    return values.is_scalar ? lanes_of(*at) : lanes_load(at + first);
}

enum {
    NEEDS_VALUES = 1,
    NEEDS_AT_POINTS = 2, /* a root or an instruction of that scope reads it */
};

/* Passes `needs` down from the instructions before `count` to the operands that they use in the
 * grid's box. */
void SIMD_NAME(mark_needs)(Sampler *sampler, Slot count);

/* Computes the needed instructions of the wider scopes that it has not yet. */
void SIMD_NAME(compute_shared)(Sampler *sampler, Slot count);

/* Runs an arithmetic instruction or a curve. */
Values SIMD_NAME(compute_arithmetic)(Sampler *sampler, const Instruction *instruction,
                                     const Values *operands, int rows);

/* Computes a noise for the whole grid's columns, or for some heights of a strip. */
Values SIMD_NAME(compute_column_noise)(Sampler *sampler, const Instruction *instruction, int rows);
Values SIMD_NAME(compute_slab_noise)(Sampler *sampler, const Instruction *instruction, Strip strip,
                                     int first_y, int rows);

/* Prepares a noise of SCOPE_POINT for the grid, once the shared values are computed. */
void SIMD_NAME(begin_noise)(Sampler *sampler, const Instruction *instruction);

/* Narrows its bounds in a strip's slabs. For each grid, the first call for a strip must measure. */
void SIMD_NAME(bound_noise)(Sampler *sampler, const Instruction *instruction, Strip strip,
                            bool measures, SlabBounds *bounds);

/* Computes the least of a limit and some shapes' distances, for some heights of a strip. */
Values SIMD_NAME(compute_nearest)(Sampler *sampler, const Instruction *instruction, Strip strip,
                                  Heights heights);

/* These are the source's functions. */
Range recipe_sample_columns_plain(const Source *source, Samples *samples);
Range recipe_sample_columns_avx2(const Source *source, Samples *samples);
void recipe_fill_plain(const Source *source, Samples *samples, Coverage coverage);
void recipe_fill_avx2(const Source *source, Samples *samples, Coverage coverage);
void recipe_materials_plain(const Source *source, const Samples *samples, EdgePoints points,
                            uint8_t *materials);
void recipe_materials_avx2(const Source *source, const Samples *samples, EdgePoints points,
                           uint8_t *materials);
