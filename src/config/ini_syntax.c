/* Reads an INI file, and cuts its text in place into headings, keys and values. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistr.h>

#include "base/text.h"
#include "config/ini.h"
#include "formats/unicode.h"

#define BLANKS " \t"
#define SPACES " \t\f\v"
#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    MAX_LINE = 64 * 1024,
    MAX_FILE = 16 * 1024 * 1024,
    MAX_SECTION_NAME = 48,
};

static bool read_bytes(const char *path, Buffer *bytes, Error *error)
{
    FILE *file = fopen(path, "rbe");
    char piece[4096];
    for (size_t size;
         file && bytes->size <= MAX_FILE && (size = fread(piece, 1, sizeof piece, file));)
        buffer_append(bytes, piece, size);
    const bool ok =
        (file && !ferror(file)) || FAIL(error, ERROR_BAD_REQUEST, "%s", strerror(errno));
    if (file)
        fclose(file);
    return ok && (bytes->size <= MAX_FILE ||
                  FAIL(error, ERROR_BAD_REQUEST, "past the limit of %d bytes a file", MAX_FILE));
}

/* Without a byte-order mark the bytes stay as they are, because a path need not be UTF-8. */
static void convert_to_utf8(Buffer *bytes)
{
    TextEncoding encoding = unicode_encoding(bytes->data, bytes->size);
    if (encoding.mark_size == 0)
        return;
    Buffer text = {.failed = bytes->failed};
    for (size_t at = encoding.mark_size; at < bytes->size;) {
        uint32_t character;
        uint8_t utf8[UNICODE_MAX_BYTES];
        at += unicode_decode(encoding, bytes->data + at, bytes->size - at, &character);
        buffer_append(&text, utf8, (size_t)u8_uctomb(utf8, character, sizeof utf8));
    }
    buffer_free(bytes);
    *bytes = text;
}

/* Text copied from a web page has no-break spaces. Each becomes a plain space, unless it is inside
 * a word, where it may be part of a file's name. */
static void replace_no_break_spaces(char *line)
{
    for (char *at = line; (at = strstr(at, NO_BREAK_SPACE));) {
        char *end = at;
        while (strncmp(end, NO_BREAK_SPACE, 2) == 0)
            end += 2;
        if (at == line || strchr(BLANKS "=:,]", at[-1]) || strchr(BLANKS "=:;#", *end))
            memset(at, ' ', (size_t)(end - at));
        at = end;
    }
}

bool ini_could_be_comment(const char *mark)
{
    const char *rest = mark + 1 + strspn(mark + 1, BLANKS);
    return !isdigit((unsigned char)rest[strspn(rest, "+-.")]);
}

/* A `;` or `#` starts no comment inside a quoted value, nor with no blank on either side, where it
 * may be part of a path. */
static void cut_comment(char *line)
{
    char *at = line + strcspn(line, "=:;#");
    char *value = *at == '=' || *at == ':' ? at + 1 + strspn(at + 1, BLANKS) : at;
    char *quote_end = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    for (at = quote_end ? quote_end : value; (at = strpbrk(at, ";#")); at++) {
        if (at == line || at - 1 == quote_end || isblank((unsigned char)at[-1]) ||
            (strchr(BLANKS, at[1]) && ini_could_be_comment(at))) {
            *at = '\0';
            return;
        }
    }
}

static char *trim(char *text, const char *spaces)
{
    text += strspn(text, spaces);
    for (size_t size = strlen(text); size > 0 && strchr(spaces, text[size - 1]);)
        text[--size] = '\0';
    return text;
}

static char *lower_case(char *text)
{
    for (char *c = text; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return text;
}

static char *unquote(char *text)
{
    size_t size = strlen(text);
    if (size < 2 || !strchr("\"'", text[0]) || text[size - 1] != text[0])
        return text;
    text[size - 1] = '\0';
    return text + 1;
}

static void parse_line(Ini *ini, char *line, int number)
{
    replace_no_break_spaces(line);
    line += strspn(line, SPACES);
    cut_comment(line);
    if (!line[0])
        return;
    bool is_heading = line[0] == '[';
    char *delimiter = strpbrk(line, is_heading ? "]" : "=:");
    if (!delimiter) {
        ini_fail(ini, number, "expected [section] or key = value");
        return;
    }
    *delimiter = '\0';

    IniEntry entry = {.line = number};
    if (is_heading) {
        if (strlen(line + 1) > MAX_SECTION_NAME)
            ini_fail(ini, number, "a section's name has %d bytes at most", MAX_SECTION_NAME);
        entry.value = lower_case(trim(line + 1, BLANKS));
    } else {
        char *key = trim(line, SPACES);
        if (ini->entries.size == 0)
            ini_fail(ini, number, "%s comes before any [section]", text_quote_string(key).text);
        entry.key = lower_case(key);
        entry.value = unquote(trim(delimiter + 1, SPACES));
    }
    if (!BUFFER_PUSH(&ini->entries, entry))
        error_no_memory(ini->error);
}

static void parse_lines(Ini *ini, char *line, const char *text_end)
{
    for (int number = 1; line < text_end && ini_ok(ini); number++) {
        char *end = line + strcspn(line, "\r\n");
        if (end < text_end && *end == '\0')
            ini_fail(ini, number, "this is not plain text; save the file as UTF-8");
        if (end - line > MAX_LINE)
            ini_fail(ini, number, "past the limit of %d bytes a line", MAX_LINE);
        char *next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1);
        *end = '\0';
        if (ini_ok(ini))
            parse_line(ini, line, number);
        line = next;
    }
}

bool ini_read_text(const char *path, Buffer *text, Error *error)
{
    if (!read_bytes(path, text, error))
        return false;
    convert_to_utf8(text);
    return buffer_append(text, "", 1) || error_no_memory(error);
}

void ini_read(Ini *ini, const char *path, Error *error)
{
    *ini = (Ini){.path = path, .error = error};
    error->code = ERROR_NONE;
    if (!path)
        return;
    if (ini_read_text(path, &ini->text, error))
        parse_lines(ini, (char *)ini->text.data, (char *)ini->text.data + ini->text.size - 1);
    else
        error_prefix(error, "%s: ", path);
}

void ini_free(Ini *ini)
{
    buffer_free(&ini->entries);
    buffer_free(&ini->text);
}
