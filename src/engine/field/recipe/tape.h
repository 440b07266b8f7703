/* A tape is a recipe's graph compiled to a list of instructions, each after its operands. It is
 * private to the recipe source. It is immutable, so any thread may use it.
 *
 * Points and boxes are in level-0 cells. The instructions' values are in the recipe's own units. */
#pragma once

#include "engine/field/recipe/fractal.h"
#include "engine/field/recipe/recipe.h"
#include "engine/field/shape_tree.h"

/* The limit of an OPCODE_NEAREST whose operand is slot 0. */
#define NO_LIMIT 1e30

/* Differences of such values are still finite. */
#define MOST_VALUE 1e36F

/* Points are moved into this box, over which no value overflows. */
#define TAPE_REACH (2.0 * WORLD_CELLS)

/* An instruction is computed once for each of these. */
typedef enum Scope {
    SCOPE_WORLD,
    SCOPE_HEIGHT,
    SCOPE_COLUMN,
    SCOPE_POINT,
    SCOPE_COUNT
} Scope;

typedef uint16_t Slot; /* an instruction's index. Slot 0 is the constant 0 */

/* Up to two instructions that only multiply another's result by a constant, and then add one. A
 * loop over rows does their work too, which gives the same bits and saves passes over memory. */
typedef struct Epilogue {
    float factor, term;
    uint8_t length;
} Epilogue;

#define NO_EPILOGUE ((Epilogue){1, 0, 0})

typedef struct Instruction {
    Opcode opcode;
    Scope scope;
    Slot operands[MAX_OPERANDS];
    uint16_t first_stack; /* of the Stacks that a noise of SCOPE_POINT has to itself */
    bool is_used_once;    /* so its user may overwrite its values */
    bool jumps;           /* so its values must not be interpolated */
    Epilogue epilogue;
    double number;
    union {
        void *owned; /* released with free(), except for a map */
        const Fractal *fractal;
        const Segments *curve;
        const ShapeTree *shapes;
        const Heightmap *map;
    };
} Instruction;

typedef struct TapeRule {
    Slot condition;
    uint8_t material;
} TapeRule;

/* The instructions up to `solid` give it, and those before `grid_count` give `ground` too. The rest
 * are only for the materials. */
typedef struct Tape {
    Source source;
    Graph *graph; /* owned */
    RecipeFacts facts;
    bool prunes;

    Instruction *instructions;
    Slot count, grid_count;
    int stack_count;
    Slot solid, ground;
    TapeRule rules[MAX_RULES];
    int rule_count;
    uint8_t otherwise;

    float scale;           /* from `solid` and `ground` to a grid's values */
    float depth_per_value; /* from a grid's `ground` to `depth` */
} Tape;

/* Sets the instructions, the roots and the counts in `facts`. Call tape_free() in either case. */
bool tape_compile(Tape *tape, const RecipeRoots *roots, Error *error);
void tape_free(Tape *tape);

/* Measures the scales, once the tape is compiled. */
void tape_measure(Tape *tape);

/* What is known of an instruction's values over a box. */
typedef struct Bound {
    float low, high;
    int32_t is_constant;
    int32_t equals; /* the operand that it always equals, or −1 */
} Bound;

/* `bounds` must be set for the operands. */
Bound tape_bound(const Tape *tape, Slot slot, const Bound *bounds, Box box);

/* For OPCODE_NEAREST, given the range of its limit. */
Bound tape_bound_nearest(const Tape *tape, const Instruction *instruction, Bound limit, Box box);

/* Returns a bound with no operand that it equals. */
static inline Bound bound_between(const Tape *tape, float low, float high)
{
    return (Bound){low, high, tape->prunes && low == high, -1};
}

static inline Vec3 tape_clamp(Vec3 point)
{
    return vec3_max(vec3_min(point, vec3_splat(TAPE_REACH)), vec3_splat(-TAPE_REACH));
}

/* `ground` is a value as a grid has it. */
static inline float tape_depth(const Tape *tape, float ground)
{
    const float depth = ground * tape->depth_per_value;
    return CLAMP(depth, -MOST_QUOTIENT, MOST_QUOTIENT);
}

static inline float tape_coordinate(const Tape *tape, const Instruction *instruction, double cells)
{
    return (float)(cells * tape->source.cell_size + instruction->number);
}

/* A search for shapes looks a little past its limit, so that rounding never decides what it finds.
 */
static inline double tape_reach(const Tape *tape, float limit)
{
    return (limit + fabsf(limit) * 1e-6) / tape->source.cell_size;
}

/* Converts what such a search found to metres. */
static inline float tape_limited(const Tape *tape, double cells, float limit)
{
    const float nearest = (float)(cells * tape->source.cell_size);
    return MIN(nearest, limit);
}

static inline float tape_nearest(const Tape *tape, const ShapeTree *shapes, Vec3 point, float limit)
{
    return tape_limited(tape, shape_tree_nearest(shapes, point, tape_reach(tape, limit)), limit);
}

/* Returns the angle in degrees of ground that rises by these in a metre along x and z. It is
 * computed here because a math library's arctangent may differ between machines. */
static inline Lanes slope_degrees(Lanes along_x, Lanes along_z)
{
    Lanes tangent = lanes_sqrt(lanes_min(along_x * along_x + along_z * along_z, lanes_of(1e12F)));
    /* Halving the angle twice brings it to where the series converges quickly. */
    for (int i = 0; i < 2; i++)
        tangent /= 1 + lanes_sqrt(1 + tangent * tangent);
    const Lanes square = tangent * tangent;
    Lanes series = lanes_of(0);
    for (int odd = 11; odd > 0; odd -= 2)
        series = 1 / (float)odd - square * series;
    return lanes_min(tangent * series * (float)(4 * 180 / M_PI), lanes_of(90));
}

/* Returns the value of an instruction before `grid_count`. */
float tape_value_at(const Tape *tape, Slot slot, Vec3 point);

/* These are the source's functions. */
Range recipe_bounds(const Source *source, Box box);
DistanceBound recipe_distance_bound(const Source *source, Vec3 point, Vec3 direction);
uint8_t recipe_material_at(const Source *source, Vec3 point);
