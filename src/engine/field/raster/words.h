/* The words of a text file of any length, in UTF-8 or with a byte-order mark. One thread. */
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

/* Steps to the next word, or is false at the end. Spaces, semicolons and quotes set words apart. */
bool words_next(Words *words);
