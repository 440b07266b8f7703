/* Decodes text files in UTF-8, UTF-16 or UTF-32. Pure functions; any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    UNICODE_MAX_BYTES = 4 /* that one character takes, in any of the encodings */
};

typedef struct TextEncoding {
    size_t unit_size; /* the bytes in a code unit */
    bool big_endian;
    size_t mark_size; /* the bytes in the file's byte-order mark; 0 if the file has none */
} TextEncoding;

/* Takes the first bytes of a file. A file with no byte-order mark is UTF-8. */
TextEncoding unicode_encoding(const uint8_t *bytes, size_t size);

/* Decodes one character, and returns how many bytes it took. Invalid bytes give U+FFFD.
 * Requires at least one byte. */
size_t unicode_decode(TextEncoding encoding, const uint8_t *bytes, size_t size,
                      uint32_t *character);
