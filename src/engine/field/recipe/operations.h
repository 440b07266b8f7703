/* The arithmetic of recipes, on vectors and on intervals. Any thread may use it.
 *
 * An interval is computed in floats, by the same operations as the values in it. Rounding is
 * monotonic, so the interval holds every value exactly. A branch that an interval rules out can
 * therefore be skipped without changing a bit. Only the sign of a zero may differ. No operation
 * depends on that, and the final values have it cleared. */
#pragma once

#include "engine/field/lanes.h"
#include "engine/field/recipe/graph.h"

#define MOST_QUOTIENT 1e9F

/* In floats, easing may fall by this much where it should rise. */
#define EASE_ROUNDING 1e-6F

typedef struct LaneRange {
    Lanes low, high;
} LaneRange;

static inline Lanes lanes_abs(Lanes a)
{
    return (Lanes)((IntLanes)a & INT32_MAX);
}

static inline Lanes divide(Lanes a, Lanes b)
{
    return lanes_select(b == 0, lanes_of(0), lanes_clamp(a / b, -MOST_QUOTIENT, MOST_QUOTIENT));
}

static inline Lanes ease(Lanes a)
{
    const Lanes t = lanes_clamp(a, 0, 1);
    return lanes_min(t * t * (3 - 2 * t), lanes_of(1));
}

static inline bool is_arithmetic(Opcode opcode)
{
    return opcode >= OPCODE_ADD && opcode <= OPCODE_EASE;
}

static inline bool is_binary(Opcode opcode)
{
    return opcode >= OPCODE_ADD && opcode <= OPCODE_MAX;
}

/* Requires an arithmetic opcode. */
static ALWAYS_INLINE Lanes operate(Opcode opcode, Lanes a, Lanes b)
{
    switch (opcode) {
    case OPCODE_ADD:
        return a + b;
    case OPCODE_SUBTRACT:
        return a - b;
    case OPCODE_MULTIPLY:
        return a * b;
    case OPCODE_DIVIDE:
        return divide(a, b);
    case OPCODE_MIN:
        return lanes_min(a, b);
    case OPCODE_MAX:
        return lanes_max(a, b);
    case OPCODE_NEGATE:
        return -a;
    case OPCODE_ABS:
        return lanes_abs(a);
    case OPCODE_SQRT:
        return lanes_sqrt(lanes_max(a, lanes_of(0)));
    case OPCODE_SQUARE:
        return a * a;
    default:
        return ease(a);
    }
}

static inline LaneRange range_of_corners(Opcode opcode, LaneRange a, LaneRange b)
{
    const Lanes corners[4] = {operate(opcode, a.low, b.low), operate(opcode, a.low, b.high),
                              operate(opcode, a.high, b.low), operate(opcode, a.high, b.high)};
    return (LaneRange){
        lanes_min(lanes_min(corners[0], corners[1]), lanes_min(corners[2], corners[3])),
        lanes_max(lanes_max(corners[0], corners[1]), lanes_max(corners[2], corners[3]))};
}

static inline LaneRange range_of_quotient(LaneRange a, LaneRange b)
{
    const LaneRange corners = range_of_corners(OPCODE_DIVIDE, a, b);
    const IntLanes is_unbounded = (b.low <= 0) & (b.high >= 0);
    return (LaneRange){lanes_select(is_unbounded, lanes_of(-MOST_QUOTIENT), corners.low),
                       lanes_select(is_unbounded, lanes_of(MOST_QUOTIENT), corners.high)};
}

static inline LaneRange range_of_abs(LaneRange a)
{
    return (LaneRange){lanes_max(lanes_max(a.low, -a.high), lanes_of(0)),
                       lanes_max(-a.low, a.high)};
}

static inline LaneRange range_of_ease(LaneRange a)
{
    const Lanes rounding =
        lanes_select((a.low >= 1) | (a.high <= 0), lanes_of(0), lanes_of(EASE_ROUNDING));
    return (LaneRange){lanes_max(ease(a.low) - rounding, lanes_of(0)),
                       lanes_min(ease(a.high) + rounding, lanes_of(1))};
}

static inline LaneRange operate_on_ranges(Opcode opcode, LaneRange a, LaneRange b)
{
    switch (opcode) {
    case OPCODE_SUBTRACT:
        return (LaneRange){a.low - b.high, a.high - b.low};
    case OPCODE_MULTIPLY:
        return range_of_corners(OPCODE_MULTIPLY, a, b);
    case OPCODE_DIVIDE:
        return range_of_quotient(a, b);
    case OPCODE_NEGATE:
        return (LaneRange){-a.high, -a.low};
    case OPCODE_ABS:
        return range_of_abs(a);
    case OPCODE_SQUARE:
        a = range_of_abs(a);
        return (LaneRange){a.low * a.low, a.high * a.high};
    case OPCODE_EASE:
        return range_of_ease(a);
    default:
        return (LaneRange){operate(opcode, a.low, b.low), operate(opcode, a.high, b.high)};
    }
}

/* Whether the result always equals operand `which`, whose range is `own`. */
static inline IntLanes result_is_operand(Opcode opcode, int which, LaneRange own, LaneRange other)
{
    const IntLanes never = {0};
    switch (opcode) {
    case OPCODE_ADD:
    case OPCODE_SUBTRACT:
        return opcode == OPCODE_ADD || which == 0 ? (other.low == 0) & (other.high == 0) : never;
    case OPCODE_MULTIPLY:
        return (other.low == 1) & (other.high == 1);
    case OPCODE_MIN:
        return own.high <= other.low;
    case OPCODE_MAX:
        return own.low >= other.high;
    case OPCODE_ABS:
        return which == 0 ? own.low >= 0 : never;
    default:
        return never;
    }
}

/* A Curve as it is computed. The last segment is level, and has no end. */
typedef struct Segments {
    int count;
    struct Segment {
        float start, end, out, slope;
    } at[MAX_CURVE_POINTS];
} Segments;

static inline Lanes segment_at(const struct Segment *segment, Lanes a)
{
    return segment->out +
           (lanes_clamp(a, segment->start, segment->end) - segment->start) * segment->slope;
}

static inline Lanes curve_at(const Segments *curve, Lanes a)
{
    Lanes result = segment_at(curve->at, a);
    for (const struct Segment *each = curve->at + 1; each < curve->at + curve->count; each++)
        result = lanes_select(a >= each->start, segment_at(each, a), result);
    return result;
}

static inline LaneRange range_of_curve(const Segments *curve, LaneRange a)
{
    const Lanes first = curve_at(curve, a.low);
    LaneRange range = {first, first};
    for (const struct Segment *each = curve->at; each < curve->at + curve->count; each++) {
        const IntLanes is_met = (a.high >= each->start) & (a.low <= each->end);
        const Lanes from = lanes_select(is_met, segment_at(each, a.low), first);
        const Lanes to = lanes_select(is_met, segment_at(each, a.high), first);
        range = (LaneRange){lanes_min(range.low, lanes_min(from, to)),
                            lanes_max(range.high, lanes_max(from, to))};
    }
    return range;
}
