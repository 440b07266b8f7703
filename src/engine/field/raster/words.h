/* Splits a text file of any length into words. The file is UTF-8, or has a byte-order mark. The
 * caller owns a Words, and uses it on one thread. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "formats/unicode.h"

enum {
    WORDS_PIECE = 4096
};

typedef struct Words {
    char word[128]; /* in lower case; `?` is for what is not ASCII, and for the end of a long one */
    int line;       /* the word's, from 1 */

    FILE *stream; /* borrowed */
    TextEncoding encoding;
    uint8_t bytes[WORDS_PIECE];
    size_t next, size; /* the bytes from `next` up to `size` are not decoded yet */
    uint32_t previous; /* the last character that was decoded */
    int line_ends;
} Words;

void words_open(Words *words, FILE *stream);

/* Reads the next word, or returns false at the end. Spaces, semicolons and quotes separate
 * words. */
bool words_next(Words *words);
