/* Evaluates a tape at any single point, with conservative bounds on how fast it changes along a
 * ray, for ray marching. */
#include "engine/field/recipe/tape.h"

/* It stands for a jump, and unlike infinity it can be multiplied by zero. */
#define STEEPEST 1e100

#define LEAST_HORIZON 32.0 /* of the first try, in cells */

/* `values` must be set for the operands. It does not take `depth` or a slope. */
static float evaluate(const Tape *tape, const Instruction *instruction, const float *values,
                      Vec3 point)
{
    const Opcode opcode = instruction->opcode;
    if (opcode == OPCODE_CONSTANT)
        return (float)instruction->number;
    const Slot *slots = instruction->operands;
    const float operands[] = {values[slots[0]], values[slots[1]], values[slots[2]]};
    if (is_arithmetic(opcode))
        return operate(opcode, lanes_of(operands[0]), lanes_of(operands[1]))[0];
    if (is_fractal(opcode))
        return fractal_at(instruction->fractal, opcode, point, operands);
    if (opcode == OPCODE_CURVE)
        return curve_at(instruction->curve, lanes_of(operands[0]))[0];
    if (opcode == OPCODE_HEIGHTMAP)
        return (float)heightmap_at(instruction->map, point);
    if (opcode == OPCODE_NEAREST)
        return tape_nearest(tape, instruction->shapes, point,
                            slots[0] ? operands[0] : (float)NO_LIMIT);
    return tape_coordinate(tape, instruction, point.at[opcode - OPCODE_X]);
}

static void evaluate_through(const Tape *tape, Slot last, Vec3 point, float *values)
{
    values[0] = 0;
    for (Slot slot = 1; slot <= last; slot++)
        values[slot] = evaluate(tape, &tape->instructions[slot], values, point);
}

float tape_value_at(const Tape *tape, Slot slot, Vec3 point)
{
    float values[MAX_INSTRUCTIONS];
    evaluate_through(tape, slot, tape_clamp(point), values);
    return values[slot];
}

static float height_at(const Tape *tape, Slot height, double x, double z)
{
    float values[MAX_INSTRUCTIONS];
    for (Slot slot = 0; slot <= height; slot++) {
        const Instruction *instruction = &tape->instructions[slot];
        const bool is_flat =
            instruction->scope == SCOPE_WORLD || instruction->scope == SCOPE_COLUMN;
        values[slot] = is_flat ? evaluate(tape, instruction, values, vec3(x, 0, z)) : 0;
    }
    return values[height];
}

/* As a level-0 grid measures it. */
static float slope_at(const Tape *tape, Slot height, Vec3 point)
{
    const double x = floor(point.x);
    const double z = floor(point.z);
    const float here = height_at(tape, height, x, z);
    const float per_cell = (float)(1 / tape->source.cell_size);
    return slope_degrees(lanes_of((height_at(tape, height, x + 1, z) - here) * per_cell),
                         lanes_of((height_at(tape, height, x, z + 1) - here) * per_cell))[0];
}

uint8_t recipe_material_at(const Source *source, Vec3 point)
{
    const Tape *tape = (const Tape *)source;
    point = tape_clamp(point);
    float values[MAX_INSTRUCTIONS];
    evaluate_through(tape, (Slot)(tape->grid_count - 1), point, values);
    for (int slot = tape->grid_count; slot < tape->count; slot++) {
        const Instruction *instruction = &tape->instructions[slot];
        if (instruction->opcode == OPCODE_DEPTH)
            values[slot] = tape_depth(tape, values[tape->ground] * tape->scale);
        else if (instruction->opcode == OPCODE_SLOPE)
            values[slot] = slope_at(tape, instruction->operands[0], point);
        else
            values[slot] = evaluate(tape, instruction, values, point);
    }
    for (int i = 0; i < tape->rule_count; i++) {
        if (values[tape->rules[i].condition] < 0)
            return tape->rules[i].material;
    }
    return tape->otherwise;
}

/* What each instruction does along a ray, up to a horizon. Slopes are for each cell travelled. */
typedef struct Ahead {
    const Tape *tape;
    Vec3 point, direction;
    double horizon;
    Box box; /* around that part of the ray */
    float values[MAX_INSTRUCTIONS];
    Bound bounds[MAX_INSTRUCTIONS];
    double slopes[MAX_INSTRUCTIONS];
} Ahead;

static double largest(Bound bound)
{
    return MAX(-bound.low, bound.high);
}

static double curve_slope(const Segments *curve, Bound input)
{
    double slope = 0;
    for (const struct Segment *each = curve->at; each < curve->at + curve->count; each++) {
        if (input.high >= each->start && input.low <= each->end)
            slope = MAX(slope, fabsf(each->slope));
    }
    return slope;
}

static double arithmetic_slope(Opcode opcode, Bound a, double da, Bound b, double db)
{
    const double least_b = MAX(b.low, -b.high);
    switch (opcode) {
    case OPCODE_ADD:
    case OPCODE_SUBTRACT:
        return da + db;
    case OPCODE_MULTIPLY:
        return da * largest(b) + db * largest(a);
    case OPCODE_DIVIDE:
        return least_b > 0 ? (da + db * largest(a) / least_b) / least_b : (da + db) * STEEPEST;
    case OPCODE_SQRT:
        return a.low > 0 ? da / (2 * sqrt((double)a.low)) : da * STEEPEST;
    case OPCODE_SQUARE:
        return 2 * da * largest(a);
    case OPCODE_EASE:
        return 1.5 * da;
    default:
        return MAX(da, db);
    }
}

static double slope_of(const Ahead *ahead, const Instruction *instruction)
{
    const Opcode opcode = instruction->opcode;
    const Slot *operands = instruction->operands;
    const double cell_size = ahead->tape->source.cell_size;
    const Vec3 slopes =
        vec3(ahead->slopes[operands[0]], ahead->slopes[operands[1]], ahead->slopes[operands[2]]);
    const Vec3 speed = vec3_scale(vec3_abs(ahead->direction), cell_size);
    if (is_arithmetic(opcode))
        return arithmetic_slope(opcode, ahead->bounds[operands[0]], slopes.x,
                                ahead->bounds[operands[1]], slopes.y);
    if (is_fractal(opcode))
        return fractal_slope(instruction->fractal, opcode, vec3_add(speed, slopes));
    if (opcode == OPCODE_CURVE)
        return slopes.x * curve_slope(instruction->curve, ahead->bounds[operands[0]]);
    if (opcode == OPCODE_HEIGHTMAP)
        return heightmap_slope(instruction->map, ahead->box, ahead->direction);
    return opcode == OPCODE_NEAREST ? MAX(slopes.x, cell_size) : speed.at[opcode - OPCODE_X];
}

/* The range of a sum of octaves, found without hashing. */
static Bound noise_bound(const Tape *tape, const Fractal *fractal)
{
    float sum = 0;
    for (int i = 0; i < fractal->count; i++)
        sum += fractal->weights[i] * 1.001F;
    return bound_between(tape, fractal_start(fractal) - sum, fractal->is_ridged ? 1 : sum);
}

/* Each value lies both within its interval, and within what its slope lets it reach. */
static void look_ahead(Ahead *ahead, double horizon)
{
    const Tape *tape = ahead->tape;
    const Vec3 end = tape_clamp(vec3_step(ahead->point, ahead->direction, horizon));
    ahead->horizon = horizon;
    ahead->box = box_around(ahead->point, end);
    for (Slot slot = 0; slot <= tape->solid; slot++) {
        const Instruction *instruction = &tape->instructions[slot];
        const bool is_noise =
            instruction->opcode == OPCODE_NOISE2 || instruction->opcode == OPCODE_NOISE3;
        Bound bound = is_noise ? noise_bound(tape, instruction->fractal)
                               : tape_bound(tape, slot, ahead->bounds, ahead->box);
        double slope = 0;
        if (!bound.is_constant) {
            slope = bound.equals >= 0 ? ahead->slopes[instruction->operands[bound.equals]]
                                      : slope_of(ahead, instruction);
            slope = MIN(slope, STEEPEST);
            const double value = ahead->values[slot];
            bound.low = (float)MAX(bound.low, value - slope * horizon);
            bound.high = (float)MIN(bound.high, value + slope * horizon);
        }
        ahead->bounds[slot] = bound;
        ahead->slopes[slot] = slope;
    }
}

static DistanceBound bound_ahead(const Ahead *ahead)
{
    const Tape *tape = ahead->tape;
    const float value = ahead->values[tape->solid] * tape->scale + 0.0F;
    const Bound range = ahead->bounds[tape->solid];
    DistanceBound bound = bound_of(value, ahead->slopes[tape->solid] * tape->scale, ahead->horizon);
    if (value < 0 ? range.high < 0 : range.low >= 0)
        bound.clearance = ahead->horizon;
    return bound;
}

/* A nearer horizon gives tighter bounds, so it is drawn in until it is about as far as they reach.
 */
DistanceBound recipe_distance_bound(const Source *source, Vec3 point, Vec3 direction)
{
    Ahead ahead;
    const Tape *tape = ahead.tape = (const Tape *)source;
    ahead.point = tape_clamp(point);
    ahead.direction = direction;
    evaluate_through(tape, tape->solid, ahead.point, ahead.values);
    const double size = fabsf(ahead.values[tape->solid] * tape->scale);
    look_ahead(&ahead, CLAMP(2 * size, LEAST_HORIZON, TAPE_REACH));
    DistanceBound best = bound_ahead(&ahead);
    for (DistanceBound last = best;
         4 * best.clearance < ahead.horizon && ahead.horizon > MARCH_LEAST_STEP;) {
        /* Within a cell or so, a slope that is no jump is as tight as it will get. */
        if (ahead.horizon <= 1 && last.slope < sqrt(STEEPEST))
            break;
        look_ahead(&ahead, MAX(2 * best.clearance, ahead.horizon / 8));
        last = bound_ahead(&ahead);
        best = last.clearance >= best.clearance ? last : best;
    }
    return best;
}
