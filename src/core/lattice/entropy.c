#include "core/lattice/entropy.h"

enum {
    WORD_BYTES = sizeof(uint32_t)
};

static uint32_t low_bits_of(uint32_t grade)
{
    return MAX(grade / 2, 1) - 1;
}

static uint32_t grade_least(uint32_t grade)
{
    return (grade - 2 * low_bits_of(grade)) << low_bits_of(grade);
}

/* Returns how much of CERTAIN lies below a grade. The chance that a magnitude exceeds x is
 * (s / (s + x))^8, with s in proportion to the mean. That is nearly Laplace's distribution, with
 * longer tails. Every grade gets at least 1. */
static uint32_t chance_below(uint32_t mean, uint32_t grade)
{
    if (grade == 0 || grade == GRADES)
        return grade == 0 ? 0 : CERTAIN;
    const uint64_t one = 1 << 16;
    const uint64_t scale = 8 * (uint64_t)mean + 24;
    const uint64_t x = grade_least(grade) * EXPECTED_UNIT - EXPECTED_UNIT / 2;
    uint64_t tail = one * scale / (scale + x);
    for (int i = 0; i < 3; i++)
        tail = tail * tail / one;
    return grade + (uint32_t)((CERTAIN - GRADES) * (one - tail) / one);
}

void entropy_prepare(EntropyMemory *memory)
{
    for (uint32_t grade = 0; grade < GRADES; grade++) {
        const uint32_t least = grade_least(grade);
        const uint32_t raw_bits = low_bits_of(grade) + (grade > 0);
        memset(&memory->grade_of[least], (int)grade, grade_least(grade + 1) - least);
        for (uint32_t mean = 0; mean < GRADES; mean++) {
            Distribution *distribution = &memory->distributions[mean];
            const uint32_t start = chance_below(grade_least(mean), grade);
            const uint32_t size = chance_below(grade_least(mean), grade + 1) - start;
            distribution->grades[grade] =
                (Grade){(uint16_t)start, (uint16_t)size, (uint16_t)least, (uint16_t)raw_bits};
            for (uint32_t i = (start + BUCKET - 1) / BUCKET; i * BUCKET < start + size; i++)
                distribution->grade_at[i] = (uint8_t)grade;
        }
    }
}

static void forget(EntropyMemory *memory)
{
    for (int context = 0; context < FLAG_CONTEXTS; context++)
        memory->chances[context] = CERTAIN / 2;
    for (uint32_t grade = 0; grade < GRADES; grade++)
        memory->means[0][grade] = (Mean){8 * grade_least(grade), grade};
    for (int context = 1; context < RESIDUAL_CONTEXTS; context++)
        memcpy(memory->means[context], memory->means[0], sizeof memory->means[0]);
}

/* The output is a head, the range coder's words, and the raw bits. The head is one word: the
 * version, and the number of the range coder's words. */
Entropy entropy_begin_encoding(EntropyMemory *memory)
{
    forget(memory);
    return (Entropy){memory, .encoder = {.range = UINT64_MAX,
                                         .next_word = memory->output + 1,
                                         .next_raw = memory->output + SECTION_WORDS}};
}

const uint8_t *entropy_finish_encoding(Entropy *entropy, uint8_t version, size_t *size)
{
    /* The range is wider than a word, so it holds a number whose last word is zero. That word is
     * left out. */
    RangeEncoder *encoder = &entropy->encoder;
    range_raise(encoder, UINT32_MAX);
    *encoder->next_word++ = (uint32_t)(encoder->low >> WORD_BITS);
    uint32_t *output = entropy->memory->output;
    const size_t words = (size_t)(encoder->next_word - (output + 1));
    output[0] = version | (uint32_t)words << 8;

    const uint32_t *raw = output + SECTION_WORDS;
    const size_t raw_size =
        (size_t)(encoder->next_raw - raw) * WORD_BYTES + (encoder->held_count + 7) / 8;
    *encoder->next_raw = (uint32_t)encoder->held_bits;
    memmove(encoder->next_word, raw, raw_size);
    *size = (1 + words) * WORD_BYTES + raw_size;
    return (const uint8_t *)output;
}

Entropy entropy_begin_decoding(EntropyMemory *memory, uint8_t version, const uint8_t *data,
                               size_t size)
{
    const uint32_t head = word_at(data, size, 0);
    const size_t words_size = (size_t)(head >> 8) * WORD_BYTES;
    if ((uint8_t)head != version || WORD_BYTES + words_size > size)
        return (Entropy){memory, .is_decoding = true, .is_damaged = true};

    forget(memory);
    RangeDecoder decoder = {.range = UINT64_MAX,
                            .words = data + WORD_BYTES,
                            .words_size = words_size,
                            .raw = data + WORD_BYTES + words_size,
                            .raw_size = size - WORD_BYTES - words_size};
    range_read_word(&decoder);
    range_read_word(&decoder);
    return (Entropy){memory, .is_decoding = true, .decoder = decoder};
}

bool entropy_finish_decoding(const Entropy *entropy)
{
    const RangeDecoder *decoder = &entropy->decoder;
    return !entropy->is_damaged && decoder->offset <= UINT32_MAX &&
           decoder->words_read == decoder->words_size + WORD_BYTES &&
           (decoder->bits_read + 7) / 8 == decoder->raw_size;
}
