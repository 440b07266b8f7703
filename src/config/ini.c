#include "config/ini.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/ucnv.h>

#include "base/text.h"

enum {
    MAX_LINE = 64 * 1024,
    MAX_FILE = 16 * 1024 * 1024,
    MAX_SECTION_NAME = 48, /* inih cuts longer ones short */
};

/* inih reports neither line numbers nor sections without keys. So its lines come from here, and
 * after each heading comes one that is made up. */
#define HEADING_MARK "\x01"

typedef struct Lines {
    Ini *ini;
    const char *next, *end;
    int number;
    bool after_heading;
} Lines;

static void fail_at(Ini *ini, int line, const char *format, va_list args)
{
    if (!ini_ok(ini))
        return;
    vsnprintf(ini->error->message, sizeof ini->error->message, format, args);
    ini->error->code = ERROR_BAD_REQUEST;
    if (line > 0)
        error_prefix(ini->error, "%s:%d: ", ini->path, line);
    else if (ini->path)
        error_prefix(ini->error, "%s: ", ini->path);
}

static PRINTF_LIKE(3, 4) void ini_fail(Ini *ini, int line, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fail_at(ini, line, format, args);
    va_end(args);
}

/* Text from a web page has no-break spaces. Only one inside a word, as in a file's name, is meant.
 */
static void soften_spaces(char *line)
{
    static const char no_break[] = "\xc2\xa0";
    for (char *at = line; (at = strstr(at, no_break));) {
        char *end = at;
        while (strncmp(end, no_break, 2) == 0)
            end += 2;
        if (at == line || strchr(" \t=:,]", at[-1]) || strchr(" \t=:;#", *end))
            memset(at, ' ', (size_t)(end - at));
        at = end;
    }
}

/* Not before a number, as in `30; 20`, which may be meant as a list. */
static bool could_be_comment(const char *mark)
{
    const char *rest = mark + 1 + strspn(mark + 1, " \t");
    return !isdigit((unsigned char)rest[strspn(rest, "+-.")]);
}

/* inih would cut a quoted value too. A mark with no blank on either side may be part of a path. */
static void cut_comment(char *line)
{
    char *at = line + strcspn(line, "=:;#");
    char *value = *at == '=' || *at == ':' ? at + 1 + strspn(at + 1, " \t") : at;
    char *quote_end = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    for (at = quote_end ? quote_end : value; (at = strpbrk(at, ";#")); at++) {
        if (at == line || at - 1 == quote_end || isblank((unsigned char)at[-1]) ||
            (strchr(" \t", at[1]) && could_be_comment(at))) {
            *at = '\0';
            return;
        }
    }
}

static bool read_line(Lines *lines, char *line)
{
    size_t size = strcspn(lines->next, "\r\n");
    const char *end = lines->next + size;
    lines->number++;
    if (end < lines->end && *end == '\0')
        ini_fail(lines->ini, lines->number, "this is not plain text; save the file as UTF-8");
    if (size > MAX_LINE)
        ini_fail(lines->ini, lines->number, "past the limit of %d bytes a line", MAX_LINE);
    if (lines->next == lines->end || !ini_ok(lines->ini))
        return false;
    memcpy(line, lines->next, size);
    line[size] = '\0';
    soften_spaces(line);
    cut_comment(line);
    lines->next = end + (end < lines->end) + (end[0] == '\r' && end[1] == '\n');
    return true;
}

static char *next_line(char *line, int capacity, void *stream)
{
    Lines *lines = stream;
    if (lines->after_heading) {
        lines->after_heading = false;
        snprintf(line, (size_t)capacity, HEADING_MARK "=");
        return line;
    }
    if (!read_line(lines, line))
        return NULL;
    lines->after_heading = line[strspn(line, "\xef\xbb\xbf \t")] == '[';
    return line;
}

static char *lower_copy(const char *text)
{
    text += strspn(text, " \t");
    size_t size = strlen(text);
    while (size > 0 && isblank((unsigned char)text[size - 1]))
        size--;
    char *copy = strndup(text, size);
    for (char *c = copy; c && *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return copy;
}

static char *unquoted_copy(const char *text)
{
    size_t size = strlen(text);
    bool quoted = size >= 2 && (text[0] == '"' || text[0] == '\'') && text[size - 1] == text[0];
    return quoted ? strndup(text + 1, size - 2) : strdup(text);
}

static int on_entry(void *user, const char *section, const char *key, const char *value)
{
    Lines *lines = user;
    Ini *ini = lines->ini;
    bool is_heading = strcmp(key, HEADING_MARK) == 0;
    if (!is_heading && ini->entries.size == 0)
        ini_fail(ini, lines->number, "%s comes before any [section]", text_quote_string(key).text);
    if (strlen(section) > MAX_SECTION_NAME)
        ini_fail(ini, lines->number, "a section's name has %d bytes at most", MAX_SECTION_NAME);

    IniEntry entry = {is_heading ? NULL : lower_copy(key),
                      is_heading ? lower_copy(section) : unquoted_copy(value), lines->number};
    if (!entry.value || (!is_heading && !entry.key) || !BUFFER_PUSH(&ini->entries, entry)) {
        free(entry.key);
        free(entry.value);
        error_no_memory(ini->error);
    }
    return ini_ok(ini);
}

static void read_bytes(Ini *ini, Buffer *bytes)
{
    FILE *file = fopen(ini->path, "rbe");
    char piece[4096];
    for (size_t size;
         file && bytes->size <= MAX_FILE && (size = fread(piece, 1, sizeof piece, file));)
        buffer_append(bytes, piece, size);
    if (!file || ferror(file))
        ini_fail(ini, 0, "%s", strerror(errno));
    if (bytes->size > MAX_FILE)
        ini_fail(ini, 0, "past the limit of %d bytes a file", MAX_FILE);
    if (file)
        fclose(file);
}

/* As UTF-8, followed by a NUL. Without a byte-order mark the bytes pass as they are, as a path's
 * must. */
static Buffer read_text(Ini *ini)
{
    Buffer bytes = {0};
    Buffer text = {0};
    read_bytes(ini, &bytes);
    UErrorCode status = U_ZERO_ERROR;
    if (ini_ok(ini) && !bytes.failed && buffer_reserve(&bytes, 1) &&
        buffer_reserve(&text, 3 * bytes.size + 1)) {
        const char *source = (const char *)bytes.data;
        int32_t size = (int32_t)bytes.size;
        const char *marked = ucnv_detectUnicodeSignature(source, size, NULL, &status);
        text.size = (size_t)ucnv_convert(marked ? "UTF-8" : "latin1", marked ? marked : "latin1",
                                         (char *)text.data, 3 * size + 1, source, size, &status);
    }
    if (ini_ok(ini) && (!text.data || U_FAILURE(status)))
        error_no_memory(ini->error);
    buffer_free(&bytes);
    return text;
}

void ini_read(Ini *ini, const char *path, Error *error)
{
    *ini = (Ini){.path = path, .error = error};
    error->code = ERROR_NONE;
    if (!path)
        return;
    Buffer text = read_text(ini);
    if (!text.data || !ini_ok(ini)) {
        buffer_free(&text);
        return;
    }
    Lines lines = {ini, .next = (char *)text.data, .end = (char *)text.data + text.size};

    ini_allow_multiline = false;
    ini_allow_inline_comments = false;
    ini_stop_on_first_error = true;
    ini_max_line = MAX_LINE + 3;
    if (ini_parse_stream(next_line, &lines, on_entry, &lines) != 0)
        ini_fail(ini, lines.number, "expected [section] or key = value");
    buffer_free(&text);
}

static IniEntry *entries_begin(const Ini *ini)
{
    return BUFFER_ITEMS(&ini->entries, IniEntry);
}

static size_t entry_count(const Ini *ini)
{
    return BUFFER_COUNT(&ini->entries, IniEntry);
}

void ini_free(Ini *ini)
{
    for (size_t i = 0; i < entry_count(ini); i++) {
        free(entries_begin(ini)[i].key);
        free(entries_begin(ini)[i].value);
    }
    buffer_free(&ini->entries);
}

static bool section_matches(const char *pattern, const char *name)
{
    const char *dot = strchr(pattern, '.');
    if (!dot)
        return strcmp(pattern, name) == 0;
    size_t prefix = (size_t)(dot - pattern) + 1;
    return strncmp(pattern, name, prefix) == 0 && name[prefix];
}

static int compare_headings(const void *a, const void *b)
{
    const IniEntry *first = a;
    const IniEntry *second = b;
    int order = strcmp(first->value, second->value);
    return order ? order : first->line - second->line;
}

static void refuse_repeats(Ini *ini, IniEntry *headings, size_t count)
{
    if (count > 1)
        qsort(headings, count, sizeof *headings, compare_headings);
    for (size_t i = 1; i < count; i++) {
        if (strcmp(headings[i - 1].value, headings[i].value) == 0) {
            ini_fail(ini, headings[i].line, "[%s] is repeated; it began on line %d",
                     headings[i].value, headings[i - 1].line);
        }
    }
}

void ini_allow_sections(Ini *ini, const char *const *names)
{
    Buffer headings = {0};
    for (size_t i = 0; i < entry_count(ini) && ini_ok(ini); i++) {
        const IniEntry *entry = &entries_begin(ini)[i];
        if (entry->key)
            continue;
        const char *const *name = names;
        while (*name && !section_matches(*name, entry->value))
            name++;
        if (!*name) {
            ini_fail(ini, entry->line, "unknown section %s; the nearest is [%s]",
                     text_quote_string(entry->value).text,
                     text_nearest(names, entry->value, strlen(entry->value)));
        }
        if (!BUFFER_PUSH(&headings, *entry))
            error_no_memory(ini->error);
    }
    refuse_repeats(ini, BUFFER_ITEMS(&headings, IniEntry), BUFFER_COUNT(&headings, IniEntry));
    buffer_free(&headings);
}

static const IniEntry *find_entry(Section section, const char *key)
{
    for (size_t i = 1; key && i <= section.key_count; i++) {
        if (strcmp(section.heading[i].key, key) == 0)
            return &section.heading[i];
    }
    return NULL;
}

static void check_keys(Section section, const char *const *keys)
{
    for (size_t i = 1; i <= section.key_count && ini_ok(section.ini); i++) {
        const IniEntry *entry = &section.heading[i];
        const IniEntry *first = find_entry(section, entry->key);
        size_t size = strlen(entry->key);
        if (text_find(keys, entry->key, size) < 0) {
            ini_fail(section.ini, entry->line, "unknown key %s in [%s]; the nearest is %s",
                     text_quote_string(entry->key).text, section.heading->value,
                     text_nearest(keys, entry->key, size));
        } else if (first != entry) {
            ini_fail(section.ini, entry->line, "%s is repeated; it was set on line %d", entry->key,
                     first->line);
        } else if (!entry->value[0]) {
            ini_fail(section.ini, entry->line, "%s has no value", entry->key);
        }
    }
}

bool ini_next_section(Section *section, const char *prefix, const char *const *keys)
{
    Ini *ini = section->ini;
    const IniEntry *entries = entries_begin(ini);
    size_t at = section->heading ? (size_t)(section->heading - entries) + 1 : 0;
    for (; at < entry_count(ini) && ini_ok(ini); at++) {
        if (entries[at].key || strncmp(entries[at].value, prefix, strlen(prefix)) != 0)
            continue;
        *section = (Section){ini, &entries[at], 0};
        while (++at < entry_count(ini) && entries[at].key)
            section->key_count++;
        check_keys(*section, keys);
        return ini_ok(ini);
    }
    return false;
}

Section ini_section(Ini *ini, const char *name, const char *const *keys)
{
    /* No allowed name is the start of another. */
    Section section = {.ini = ini};
    ini_next_section(&section, name, keys);
    return section;
}

void section_fail(Section section, const char *key, const char *format, ...)
{
    const IniEntry *entry = find_entry(section, key);
    entry = entry ? entry : section.heading;
    va_list args;
    va_start(args, format);
    fail_at(section.ini, entry ? entry->line : 0, format, args);
    va_end(args);
}

const char *section_whole_text(Section section, const char *key)
{
    const IniEntry *entry = ini_ok(section.ini) ? find_entry(section, key) : NULL;
    return entry ? entry->value : NULL;
}

const char *section_text(Section section, const char *key)
{
    char *text = (char *)section_whole_text(section, key);
    char *mark = text ? strpbrk(text, ";#") : NULL;
    if (mark && mark > text && could_be_comment(mark))
        *mark = '\0';
    return text;
}
