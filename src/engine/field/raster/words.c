#include "engine/field/raster/words.h"

#include <unicode/uchar.h>

enum {
    END = -1,
    DOS_END_OF_FILE = 0x1a,
    MINUS_SIGN = 0x2212,
    BYTE_ORDER_MARK = 0xfeff,
};

static void read_bytes(Words *words)
{
    words->next_byte = words->bytes;
    words->bytes_end = words->bytes + fread(words->bytes, 1, sizeof words->bytes, words->stream);
}

bool words_open(Words *words, FILE *stream)
{
    *words = (Words){.stream = stream, .line = 1};
    read_bytes(words);
    UErrorCode status = U_ZERO_ERROR;
    const char *marked = ucnv_detectUnicodeSignature(
        words->bytes, (int32_t)(words->bytes_end - words->bytes), NULL, &status);
    words->converter = ucnv_open(marked ? marked : "UTF-8", &status);
    return words->converter != NULL;
}

void words_close(Words *words)
{
    ucnv_close(words->converter);
}

static int next_character(Words *words)
{
    while (words->next == words->text_end) {
        if (words->next_byte == words->bytes_end)
            read_bytes(words);
        bool is_last = words->next_byte == words->bytes_end;
        UErrorCode status = U_ZERO_ERROR;
        words->next = words->text_end = words->text;
        ucnv_toUnicode(words->converter, &words->text_end, words->text + WORDS_PIECE,
                       &words->next_byte, words->bytes_end, NULL, (UBool)is_last, &status);
        if (words->next == words->text_end && (is_last || U_FAILURE(status)))
            return END;
    }
    UChar character = *words->next++;
    words->line_ends += character == '\r' || (character == '\n' && words->previous != '\r');
    words->previous = character;
    return character;
}

static bool is_separator(int character)
{
    if (character > ' ' && character <= '~')
        return character == ';' || character == '"';
    return u_isUWhiteSpace(character) || character == BYTE_ORDER_MARK ||
           character == DOS_END_OF_FILE;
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
