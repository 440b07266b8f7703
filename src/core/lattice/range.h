/* A range coder (Martin, 1979), with a second section for bits that are not worth coding. Only
 * entropy.h uses it.
 *
 * A decoder never reads outside its data. Past the end it reads zeros, and fails when it finishes.
 */
#pragma once

#include <stddef.h>
#include <string.h>

#include "core/compiler.h"

enum {
    CHANCE_BITS = 11,
    CERTAIN = 1 << CHANCE_BITS,
    WORD_BITS = 32,
};

typedef struct RangeEncoder {
    uint64_t low, range;
    uint32_t *next_word;
    uint64_t held_bits; /* raw bits that do not yet fill a word */
    uint32_t held_count;
    uint32_t *next_raw;
} RangeEncoder;

typedef struct RangeDecoder {
    uint64_t offset, range; /* the data, as a number, lies this far into the range */
    const uint8_t *words;
    size_t words_size, words_read; /* in bytes */
    const uint8_t *raw;
    size_t raw_size, bits_read;
} RangeDecoder;

/* Adds to the low end of the range, and carries into the words that are written. */
static ALWAYS_INLINE void range_raise(RangeEncoder *encoder, uint64_t amount)
{
    encoder->low += amount;
    bool carries = encoder->low < amount;
    for (uint32_t *word = encoder->next_word; carries;)
        carries = ++*--word == 0;
}

/* Narrows the range to the part from `start` to `start + size`, out of CERTAIN. */
static ALWAYS_INLINE void range_encode(RangeEncoder *encoder, uint32_t start, uint32_t size)
{
    const uint64_t unit = encoder->range / CERTAIN;
    range_raise(encoder, unit * start);
    encoder->range = unit * size;
    if (encoder->range <= UINT32_MAX) {
        *encoder->next_word++ = (uint32_t)(encoder->low >> WORD_BITS);
        encoder->low <<= WORD_BITS;
        encoder->range <<= WORD_BITS;
    }
}

static ALWAYS_INLINE void range_put_bits(RangeEncoder *encoder, uint32_t count, uint32_t bits)
{
    encoder->held_bits |= (uint64_t)bits << encoder->held_count;
    encoder->held_count += count;

    /* The word is always written but only kept when it is full, which avoids a branch. */
    *encoder->next_raw = (uint32_t)encoder->held_bits;
    encoder->next_raw += encoder->held_count / WORD_BITS;
    encoder->held_bits >>= encoder->held_count & WORD_BITS;
    encoder->held_count %= WORD_BITS;
}

/* Returns the four bytes from `at` on, with zeros for any past the end. */
static ALWAYS_INLINE uint32_t word_at(const uint8_t *bytes, size_t size, size_t at)
{
    uint32_t word = 0;
    if (at + sizeof word <= size) {
        memcpy(&word, bytes + at, sizeof word);
        return word;
    }
    for (; size > at; size--)
        word = word << 8 | bytes[size - 1];
    return word;
}

static ALWAYS_INLINE void range_read_word(RangeDecoder *decoder)
{
    decoder->offset = decoder->offset << WORD_BITS |
                      word_at(decoder->words, decoder->words_size, decoder->words_read);
    decoder->words_read += sizeof(uint32_t);
}

/* Returns a number within the part that comes next. It is below CERTAIN unless the data is
 * damaged. */
static ALWAYS_INLINE uint64_t range_peek(const RangeDecoder *decoder)
{
    return decoder->offset / (decoder->range / CERTAIN);
}

/* Whether range_peek() would give at least `start`. This needs no division. */
static ALWAYS_INLINE bool range_reaches(const RangeDecoder *decoder, uint32_t start)
{
    return decoder->offset >= decoder->range / CERTAIN * start;
}

static ALWAYS_INLINE void range_decode(RangeDecoder *decoder, uint32_t start, uint32_t size)
{
    const uint64_t unit = decoder->range / CERTAIN;
    decoder->offset -= unit * start;
    decoder->range = unit * size;
    if (decoder->range <= UINT32_MAX) {
        range_read_word(decoder);
        decoder->range <<= WORD_BITS;
    }
}

/* Takes up to 24 bits. */
static ALWAYS_INLINE uint32_t range_take_bits(RangeDecoder *decoder, uint32_t count)
{
    const uint32_t word = word_at(decoder->raw, decoder->raw_size, decoder->bits_read / 8);
    const uint32_t bits = word >> decoder->bits_read % 8 & ((1U << count) - 1);
    decoder->bits_read += count;
    return bits;
}
