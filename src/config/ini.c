/* Finds the sections and keys of an INI file that has been read. */
#include "config/ini.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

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

void ini_fail(Ini *ini, int line, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fail_at(ini, line, format, args);
    va_end(args);
}

static IniEntry *entries_begin(const Ini *ini)
{
    return BUFFER_ITEMS(&ini->entries, IniEntry);
}

static size_t entry_count(const Ini *ini)
{
    return BUFFER_COUNT(&ini->entries, IniEntry);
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
    /* A search by prefix is exact here, because no allowed name is the start of another. */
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
    if (mark && mark > text && ini_could_be_comment(mark))
        *mark = '\0';
    return text;
}
