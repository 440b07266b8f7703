#include "formats/unicode.h"

#include <unistr.h>

#include "core/macros.h"

enum {
    BYTE_ORDER_MARK = 0xfeff,
    REPLACEMENT_CHARACTER = 0xfffd,
};

TextEncoding unicode_encoding(const uint8_t *bytes, size_t size)
{
    /* UTF-32 comes first, because its little-endian mark starts with that of UTF-16. */
    static const TextEncoding marked[] = {
        {4, false, 4}, {4, true, 4}, {2, false, 2}, {2, true, 2}, {1, false, 3},
    };
    for (size_t i = 0; i < COUNT_OF(marked) && size > 0; i++) {
        uint32_t first;
        unicode_decode(marked[i], bytes, size, &first);
        if (first == BYTE_ORDER_MARK)
            return marked[i];
    }
    return (TextEncoding){.unit_size = 1};
}

static uint32_t code_unit(TextEncoding encoding, const uint8_t *bytes)
{
    uint32_t unit = 0;
    for (size_t i = 0; i < encoding.unit_size; i++)
        unit = unit << 8 | bytes[encoding.big_endian ? i : encoding.unit_size - 1 - i];
    return unit;
}

size_t unicode_decode(TextEncoding encoding, const uint8_t *bytes, size_t size, uint32_t *character)
{
    if (encoding.unit_size == 1)
        return (size_t)u8_mbtouc(character, bytes, size);
    if (size < encoding.unit_size) {
        *character = REPLACEMENT_CHARACTER;
        return size;
    }
    uint32_t unit = code_unit(encoding, bytes);
    if (encoding.unit_size == 4)
        return 4 * (size_t)u32_mbtouc(character, &unit, 1);
    uint16_t pair[2] = {(uint16_t)unit, size >= 4 ? (uint16_t)code_unit(encoding, bytes + 2) : 0};
    return 2 * (size_t)u16_mbtouc(character, pair, 2);
}
