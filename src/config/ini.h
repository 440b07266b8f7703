/* An INI file, read whole, with typed access and errors that give the file and line.
 *
 * The first failure is kept, and later calls do nothing. A call for a missing key leaves its output
 * unchanged. An Ini is used by one thread. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "core/vec3.h"

/* A heading, or a key with its value. The strings point into the Ini's text. */
typedef struct IniEntry {
    char *key; /* in lower case; NULL for a section's heading */
    char *value;
    int line;
} IniEntry;

typedef struct Ini {
    const char *path; /* borrowed; NULL for no file */
    Buffer text;      /* the file, as UTF-8 */
    Buffer entries;   /* of IniEntry, in file order */
    Error *error;     /* borrowed */
} Ini;

/* A heading and the keys under it. A section that the file lacks has no heading and no keys. */
typedef struct Section {
    Ini *ini;
    const IniEntry *heading; /* its value is the name, in lower case */
    size_t key_count;
} Section;

/* A NULL path reads as an empty file. Call ini_free() whether or not this fails. */
void ini_read(Ini *ini, const char *path, Error *error);
void ini_free(Ini *ini);

/* Reads any text file that users write into an empty buffer, as UTF-8 with a NUL after it. The
 * caller frees the buffer whether or not this fails. The error does not name the file. */
bool ini_read_text(const char *path, Buffer *text, Error *error);

static inline bool ini_ok(const Ini *ini)
{
    return ini->error->code == ERROR_NONE;
}

/* Sets the error, unless one is set already. Line 0 means the file as a whole. */
void ini_fail(Ini *ini, int line, const char *format, ...) PRINTF_LIKE(3, 4);

/* Whether a `;` or `#` inside a value may start a comment. It may not if a number follows, because
 * `30; 20` could be meant as a list. */
bool ini_could_be_comment(const char *mark);

/* Refuses a section that is repeated or not listed. "shape.NAME" allows any NAME. */
void ini_allow_sections(Ini *ini, const char *const *names);

/* Refuses a key of the section that is repeated or not listed. Lists end with NULL. */
Section ini_section(Ini *ini, const char *name, const char *const *keys);

/* Steps to the next section whose name starts with `prefix`. Start with `(Section){ini}`. */
bool ini_next_section(Section *section, const char *prefix, const char *const *keys);

/* Fails at the key's line, or at the heading's line if the section lacks the key. */
void section_fail(Section section, const char *key, const char *format, ...) PRINTF_LIKE(3, 4);

/* The value, or NULL. It lasts as long as the Ini. A comment is cut from the value even where no
 * blank sets the comment apart, as in `9;lucky`. */
const char *section_text(Section section, const char *key);

/* The value with such a comment left in, for paths and passwords. section_text() cuts the stored
 * value, so read a key with only one of these two functions. */
const char *section_whole_text(Section section, const char *key);

/* Each returns whether it set its output. */
bool section_number(Section section, const char *key, Range allowed, double *number);
bool section_integer(Section section, const char *key, int64_t min, int64_t max, int64_t *integer);
bool section_choice(Section section, const char *key, const char *const *names, int *choice);
bool section_flag(Section section, const char *key, bool *flag);
bool section_bytes(Section section, const char *key, size_t min, size_t *bytes);

/* Returns how many numbers it read, `min` to `max`, or 0. */
int section_numbers(Section section, const char *key, double *numbers, int min, int max);

/* The value as a path, which the caller frees, or NULL. A relative path starts at the folder of the
 * INI file. */
char *section_path(Section section, const char *key);
