/* The typed readers of ini.h. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "config/ini.h"

int section_numbers(Section section, const char *key, double *numbers, int min, int max)
{
    const char *text = section_text(section, key);
    Error cause;
    int count = text ? text_numbers(text, numbers, min, max, &cause) : 0;
    if (text && count == 0)
        section_fail(section, key, "%s: %s", key, cause.message);
    return count;
}

bool section_number(Section section, const char *key, Range allowed, double *number)
{
    double read;
    if (!section_numbers(section, key, &read, 1, 1))
        return false;
    if (read < allowed.min || read > allowed.max) {
        section_fail(section, key, "%s must be from %.10g to %.10g, not %.10g", key, allowed.min,
                     allowed.max, read);
        return false;
    }
    *number = read;
    return true;
}

bool section_integer(Section section, const char *key, int64_t min, int64_t max, int64_t *integer)
{
    const char *text = section_text(section, key);
    Error cause;
    if (text && !text_integer(text, min, max, integer, &cause))
        section_fail(section, key, "%s: %s", key, cause.message);
    return text && ini_ok(section.ini);
}

bool section_choice(Section section, const char *key, const char *const *names, int *choice)
{
    const char *text = section_text(section, key);
    int found = text ? text_find(names, text, strlen(text)) : -1;
    if (found >= 0) {
        *choice = found;
    } else if (text) {
        section_fail(section, key, "%s must be %s, not %s", key, text_choices(names).text,
                     text_quote_string(text).text);
    }
    return found >= 0;
}

bool section_flag(Section section, const char *key, bool *flag)
{
    static const char *const names[] = {"true", "false", "yes", "no", "on", "off", "1", "0", NULL};
    int choice;
    if (!section_choice(section, key, names, &choice))
        return false;
    *flag = choice % 2 == 0;
    return true;
}

bool section_bytes(Section section, const char *key, size_t min, size_t *bytes)
{
    static const char *const units[] = {"",  "B", "KiB", "MiB", "GiB", "K",
                                        "M", "G", "KB",  "MB",  "GB",  NULL};
    static const double sizes[] = {1,      1,      0x1p10, 0x1p20, 0x1p30, 0x1p10,
                                   0x1p20, 0x1p30, 1e3,    1e6,    1e9};

    const char *text = section_text(section, key);
    if (!text)
        return false;
    char *unit;
    double size = strtod(text, &unit);
    unit += strspn(unit, " \t");
    int found = text_find(units, unit, strlen(unit));
    size *= found >= 0 ? sizes[found] : 0;
    /* A 32-bit process can address far less. */
    const double max = SIZE_MAX > UINT32_MAX ? 0x1p40 : 0x1p31;
    if (!(size >= (double)min && size <= max)) {
        section_fail(section, key, "%s must be a size from %zuMiB to %.0fGiB, not %s", key,
                     min / MIB, max / 0x1p30, text_quote_string(text).text);
        return false;
    }
    *bytes = (size_t)size;
    return true;
}

char *section_path(Section section, const char *key)
{
    const char *text = section_whole_text(section, key);
    if (!text)
        return NULL;
    const char *file = section.ini->path;
    const char *slash = strrchr(file, '/');
    int folder_size = slash && text[0] != '/' ? (int)(slash - file) + 1 : 0;
    char *path = text_format("%.*s%s", folder_size, file, text);
    if (!path)
        error_no_memory(section.ini->error);
    /* Windows writes paths with backslashes. */
    for (char *c = path ? path + folder_size : NULL; c && (c = strchr(c, '\\'));)
        *c = '/';
    return path;
}
