/* Measures how a recipe's values relate to metres. Brushes and shapes take a value for a distance,
 * so with this any positive multiple of a recipe digs the same. The scales decide stored values, so
 * nothing here may change what it gives. */
#include <stdlib.h>
#include <xxhash.h>

#include "engine/field/recipe/tape.h"

enum {
    PROBES_PER_DOUBLING = 32,
    FIRST_DOUBLING = 4,
    LAST_DOUBLING = 23,
    MOST_SLOPES = 255,
    SCALE_BITS = 6,
};

#define SPAN 0.25 /* of a central difference, in cells */

/* Probes lie in ever larger cubes around the origin, so they find ground of any size. */
static Vec3 probe_at(uint32_t number)
{
    const uint64_t bits = XXH3_64bits(&number, sizeof number);
    Vec3 point;
    for (int axis = 0; axis < 3; axis++)
        point.at[axis] = (double)(bits >> 21 * axis & 0x1fffff) * 0x1p-20 - 1;
    return vec3_scale(point, 1 << (FIRST_DOUBLING + number / PROBES_PER_DOUBLING));
}

static Vec3 bisect(const Tape *tape, Slot root, Vec3 air, Vec3 solid)
{
    for (;;) {
        const Vec3 middle = box_center((Box){air, solid});
        if (vec3_length(vec3_sub(air, solid)) < SPAN)
            return middle;
        *(tape_value_at(tape, root, middle) < 0 ? &solid : &air) = middle;
    }
}

static double slope_at(const Tape *tape, Slot root, Vec3 point)
{
    Vec3 rise;
    for (int axis = 0; axis < 3; axis++) {
        Vec3 step = vec3_splat(0);
        step.at[axis] = SPAN / 2;
        rise.at[axis] = (double)tape_value_at(tape, root, vec3_add(point, step)) -
                        tape_value_at(tape, root, vec3_sub(point, step));
    }
    return vec3_length(rise) / (SPAN * tape->source.cell_size);
}

static int compare_slopes(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Returns the median slope at the surface, or at the first probes if none finds a surface. */
static double median_slope(const Tape *tape, Slot root)
{
    double slopes[MOST_SLOPES];
    size_t count = 0;
    Vec3 last[2]; /* the last probes in air and in solid */
    bool has_found[2] = {false, false};
    const uint32_t probes = (LAST_DOUBLING - FIRST_DOUBLING + 1) * PROBES_PER_DOUBLING;
    for (uint32_t number = 0; number < probes && count < MOST_SLOPES; number++) {
        const bool is_solid = tape_value_at(tape, root, probe_at(number)) < 0;
        last[is_solid] = probe_at(number);
        has_found[is_solid] = true;
        if (has_found[!is_solid])
            slopes[count++] = slope_at(tape, root, bisect(tape, root, last[0], last[1]));
    }
    for (const bool has_surface = count > 0; !has_surface && count < MOST_SLOPES; count++)
        slopes[count] = slope_at(tape, root, probe_at((uint32_t)count));
    qsort(slopes, count, sizeof *slopes, compare_slopes);
    return slopes[count / 2];
}

/* It is rounded, so that a true distance gets exactly 1. */
static double scale_for(double slope)
{
    int exponent;
    const double mantissa = frexp(slope > 0 ? 1 / CLAMP(slope, 1e-12, 1e12) : 1, &exponent);
    return ldexp(round(ldexp(mantissa, SCALE_BITS)), exponent - SCALE_BITS);
}

/* Returns how much `ground` changes in a metre, if its form shows that: it is a multiple of y or of
 * a shape's distance, plus terms that have neither. Otherwise it returns 0. */
static double evident_slope(const Tape *tape)
{
    double slopes[MAX_INSTRUCTIONS] = {0};
    for (Slot slot = 1; slot <= tape->ground; slot++) {
        const Instruction *instruction = &tape->instructions[slot];
        const Opcode opcode = instruction->opcode;
        const Slot *operands = instruction->operands;
        const double a = slopes[operands[0]];
        const double b = opcode == OPCODE_NEAREST ? 1 : slopes[operands[1]];
        if (opcode == OPCODE_Y) {
            slopes[slot] = 1;
        } else if (opcode == OPCODE_MULTIPLY) {
            for (int i = 0; i < 2; i++) {
                const Instruction *factor = &tape->instructions[operands[i]];
                if (factor->opcode == OPCODE_CONSTANT)
                    slopes[slot] = fabs(factor->number) * slopes[operands[!i]];
            }
        } else if (opcode == OPCODE_MIN || opcode == OPCODE_MAX || opcode == OPCODE_NEAREST) {
            slopes[slot] = a == b || a == 0 || b == 0 ? MAX(a, b) : 0;
        } else if (opcode == OPCODE_ADD || opcode == OPCODE_SUBTRACT || opcode == OPCODE_NEGATE ||
                   opcode == OPCODE_ABS) {
            slopes[slot] = MAX(a, b);
        }
    }
    return slopes[tape->ground];
}

/* Under `y − height`, depth is measured straight down, however steep the land is. */
static double depth_scale(const Tape *tape)
{
    const double evident = evident_slope(tape);
    if (evident > 0)
        return 1 / evident;
    const double slope = median_slope(tape, tape->ground);
    return slope >= 0.7 && slope <= 2 ? 1 : scale_for(slope);
}

void tape_measure(Tape *tape)
{
    RecipeFacts *facts = &tape->facts;
    facts->solid_scale = scale_for(median_slope(tape, tape->solid));
    facts->depth_scale = depth_scale(tape);
    tape->scale = (float)(facts->solid_scale / tape->source.cell_size);
    tape->depth_per_value = (float)(-facts->depth_scale / tape->scale);
}
