#include "engine/field/raster/words.h"

#include <string.h>
#include <unictype.h>

enum {
    END = -1,
    DOS_END_OF_FILE = 0x1a,
    MINUS_SIGN = 0x2212,
    BYTE_ORDER_MARK = 0xfeff,
};

/* Moves the unread bytes to the front of the buffer, and fills the rest from the file. */
static void refill(Words *words)
{
    size_t left = words->size - words->next;
    memmove(words->bytes, words->bytes + words->next, left);
    words->size = left + fread(words->bytes + left, 1, sizeof words->bytes - left, words->stream);
    words->next = 0;
}

void words_open(Words *words, FILE *stream)
{
    *words = (Words){.stream = stream, .line = 1};
    refill(words);
    words->encoding = unicode_encoding(words->bytes, words->size);
}

static inline int next_character(Words *words)
{
    if (words->size - words->next < UNICODE_MAX_BYTES)
        refill(words);
    if (words->next == words->size)
        return END;
    const uint8_t *bytes = words->bytes + words->next;
    uint32_t character = bytes[0];
    if (words->encoding.unit_size == 1 && character <= '~')
        words->next++;
    else
        words->next +=
            unicode_decode(words->encoding, bytes, words->size - words->next, &character);
    words->line_ends += character == '\r' || (character == '\n' && words->previous != '\r');
    words->previous = character;
    return (int)character;
}

static bool is_separator(int character)
{
    if (character > ' ' && character <= '~')
        return character == ';' || character == '"';
    return character == ' ' || uc_is_property_white_space((ucs4_t)character) ||
           character == BYTE_ORDER_MARK || character == DOS_END_OF_FILE;
}

static char as_ascii(int character)
{
    if (character >= 'A' && character <= 'Z')
        return (char)(character - 'A' + 'a');
    return (char)(character > ' ' && character <= '~' ? character
                  : character == MINUS_SIGN           ? '-'
                                                      : '?');
}

bool words_next(Words *words)
{
    int character = next_character(words);
    while (character != END && is_separator(character))
        character = next_character(words);
    if (character != END)
        words->line = words->line_ends + 1;
    size_t size = 0;
    for (; character != END && !is_separator(character); character = next_character(words)) {
        if (size + 1 < sizeof words->word)
            words->word[size++] = as_ascii(character);
        else
            words->word[size - 1] = '?';
    }
    words->word[size] = '\0';
    return size > 0;
}
