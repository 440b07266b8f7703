/* The words of a text file of any length, in UTF-8 or with a byte-order mark. One thread. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <unicode/ucnv.h>

enum {
    WORDS_PIECE = 4096
};

typedef struct Words {
    char word[128]; /* in lower case; `?` is for what is not ASCII, and for the end of a long one */
    int line;       /* the word's, from 1 */

    FILE *stream;          /* borrowed */
    UConverter *converter; /* owned */
    char bytes[WORDS_PIECE];
    const char *next_byte, *bytes_end;
    UChar text[WORDS_PIECE];
    UChar *next, *text_end;
    UChar previous;
    int line_ends;
} Words;

/* False when out of memory. Call words_close() either way, and do not move `words` until then. */
bool words_open(Words *words, FILE *stream);
void words_close(Words *words);

/* Steps to the next word, or is false at the end. Spaces, semicolons and quotes set words apart. */
bool words_next(Words *words);
