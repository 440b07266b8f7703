/* The entropy coder. It codes flags, residuals and raw bits, and learns their odds as it goes.
 *
 * One function serves both directions, so that the encoder and the decoder cannot drift apart. When
 * encoding, a code_ function writes its value and returns it. When decoding, it ignores the value
 * that it is given, and returns the one that it reads. Damage does not stop the decoder: it goes on
 * returning values, which its callers must keep in range, and entropy_finish_decoding() fails. */
#pragma once

#include <stdlib.h>

#include "core/lattice/contexts.h"
#include "core/lattice/range.h"
#include "core/macros.h"

enum {
    GRADES = 32,
    BUCKET = 4, /* numbers that share an entry of `grade_at`, which keeps it in the cache */
    MAX_GRADED = UINT16_MAX,
    EXPECTED_UNIT = 32,         /* an expected magnitude is in 32nds */
    SECTION_WORDS = 350 * 1000, /* room for either section of any encoding */
};

/* A grade is a logarithm with two steps to each doubling: 0, 1, 2, 3, 4 to 5, 6 to 7, 8 to 11 and
 * so on. A residual is the grade of its magnitude, and then raw bits for its sign and the rest. */
typedef struct Grade {
    uint16_t start, size; /* its part of CERTAIN */
    uint16_t least, raw_bits;
} Grade;

typedef struct Distribution {
    Grade grades[GRADES];
    uint8_t grade_at[CERTAIN / BUCKET]; /* that of each bucket's first number */
} Distribution;

/* The recent magnitudes of residuals. */
typedef struct Mean {
    uint32_t sum;   /* eight times the mean */
    uint32_t grade; /* of the mean, which is looked up early so that no residual waits for it */
} Mean;

/* The coder's tables and buffers. */
typedef struct EntropyMemory {
    uint16_t chances[FLAG_CONTEXTS];       /* that a flag is clear */
    Mean means[RESIDUAL_CONTEXTS][GRADES]; /* by the grade of what the caller expects */

    uint8_t grade_of[MAX_GRADED + 1];
    Distribution distributions[GRADES]; /* by the grade of the mean magnitude */

    uint32_t output[2 * SECTION_WORDS];
} EntropyMemory;

/* One encoding or decoding. A hot loop works on a copy, which the compiler can keep in registers.
 */
typedef struct Entropy {
    EntropyMemory *memory;
    bool is_decoding;
    bool is_damaged;
    RangeEncoder encoder;
    RangeDecoder decoder;
} Entropy;

/* Derives the tables. Call it once. */
void entropy_prepare(EntropyMemory *memory);

/* The encoding starts with the byte `version`, and lies in the memory until that is used again. */
Entropy entropy_begin_encoding(EntropyMemory *memory);
const uint8_t *entropy_finish_encoding(Entropy *entropy, uint8_t version, size_t *size);

/* The result is damaged at once if the version differs. */
Entropy entropy_begin_decoding(EntropyMemory *memory, uint8_t version, const uint8_t *data,
                               size_t size);

/* Whether the data was whole, and has all been read. */
bool entropy_finish_decoding(const Entropy *entropy);

/* Codes up to 16 bits as they are. */
static ALWAYS_INLINE uint32_t code_bits(Entropy *entropy, uint32_t count, uint32_t bits)
{
    if (entropy->is_decoding)
        return range_take_bits(&entropy->decoder, count);
    range_put_bits(&entropy->encoder, count, bits);
    return bits;
}

static ALWAYS_INLINE void code_part(Entropy *entropy, uint32_t start, uint32_t size)
{
    if (entropy->is_decoding)
        range_decode(&entropy->decoder, start, size);
    else
        range_encode(&entropy->encoder, start, size);
}

/* Codes a flag by how often it has lately been set in its context. */
static ALWAYS_INLINE bool code_flag(Entropy *entropy, int context, bool flag)
{
    uint16_t *chance = &entropy->memory->chances[context];
    const uint32_t clear = *chance;
    if (entropy->is_decoding)
        flag = range_reaches(&entropy->decoder, clear);
    if (flag) {
        code_part(entropy, clear, CERTAIN - clear);
        *chance = (uint16_t)(clear - clear / 16);
    } else {
        code_part(entropy, 0, clear);
        *chance = (uint16_t)(clear + (CERTAIN - clear) / 16);
    }
    return flag;
}

/* `expected` is a guess at the magnitude of a residual. It need only rise with that magnitude,
 * because the coder learns what each guess means. */
static ALWAYS_INLINE Mean *mean_for(const Entropy *entropy, int context, uint32_t expected)
{
    EntropyMemory *memory = entropy->memory;
    return &memory->means[context][memory->grade_of[MIN(expected, MAX_GRADED)]];
}

/* `miss` is the magnitude that came, in the units of an expected one. */
static ALWAYS_INLINE void mean_learn(const Entropy *entropy, Mean *mean, uint32_t miss)
{
    mean->sum += MIN(miss, MAX_GRADED) - mean->sum / 8;
    mean->grade = entropy->memory->grade_of[mean->sum / 8];
}

/* Codes the error of a prediction, whose magnitude is at most MAX_GRADED. */
static ALWAYS_INLINE int32_t code_residual_by(Entropy *entropy, const Mean *mean, int32_t residual)
{
    const Distribution *distribution = &entropy->memory->distributions[mean->grade];
    const Grade *grades = distribution->grades;
    if (entropy->is_decoding) {
        const uint32_t number = range_peek(&entropy->decoder) % CERTAIN;
        const Grade *grade = &grades[distribution->grade_at[number / BUCKET]];
        while (number >= (uint32_t)grade->start + grade->size)
            grade++;
        code_part(entropy, grade->start, grade->size);
        const uint32_t bits = code_bits(entropy, grade->raw_bits, 0);
        return (int32_t)(grade->least + bits / 2) * (1 - 2 * (int32_t)(bits % 2));
    }
    const uint32_t magnitude = (uint32_t)abs(residual);
    const Grade *grade = &grades[entropy->memory->grade_of[magnitude]];
    code_part(entropy, grade->start, grade->size);
    code_bits(entropy, grade->raw_bits, 2 * (magnitude - grade->least) + (residual < 0));
    return residual;
}

static ALWAYS_INLINE int32_t code_residual(Entropy *entropy, int context, uint32_t expected,
                                           int32_t residual)
{
    Mean *mean = mean_for(entropy, context, expected);
    residual = code_residual_by(entropy, mean, residual);
    mean_learn(entropy, mean, (uint32_t)abs(residual) * EXPECTED_UNIT);
    return residual;
}

/* Returns a decoded value if it is in range. Otherwise it notes the damage, and returns `low`. */
static ALWAYS_INLINE int32_t entropy_check(Entropy *entropy, int32_t value, int32_t low,
                                           int32_t high)
{
    if (!entropy->is_decoding || (value >= low && value <= high))
        return value;
    entropy->is_damaged = true;
    return low;
}
