#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

#define BLANKS " \t"
#define DIGITS "0123456789"

Quoted text_quote(const char *bytes, size_t size)
{
    Quoted quoted = {"'"};
    size_t length = 1;
    size_t i = 0;
    for (; i < size && length < sizeof quoted.text - sizeof "\\x00...'"; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        const char *format = byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x";
        length += (size_t)snprintf(quoted.text + length, 5, format, byte);
    }
    snprintf(quoted.text + length, 5, "%s", i < size ? "...'" : "'");
    return quoted;
}

Quoted text_quote_string(const char *string)
{
    return text_quote(string, strlen(string));
}

/* Ignores the case of ASCII letters, whatever the locale of the program that libterrain is in. */
static bool starts_with(const char *name, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        const char lower = (char)(name[i] | 0x20);
        const bool is_letter = lower >= 'a' && lower <= 'z';
        if (!name[i] || (is_letter ? lower != (text[i] | 0x20) : name[i] != text[i]))
            return false;
    }
    return true;
}

int text_find(const char *const *names, const char *name, size_t size)
{
    for (int i = 0; names[i]; i++) {
        if (strlen(names[i]) == size && starts_with(names[i], name, size))
            return i;
    }
    return -1;
}

/* Returns the Levenshtein distance between a name and the first 32 bytes of `typed`. */
static int edit_distance(const char *name, const char *typed, size_t size)
{
    if (size > 2 && starts_with(name, typed, size))
        return 0; /* a prefix of the name counts as a match */
    int row[33];
    size = MIN(size, COUNT_OF(row) - 1);
    for (size_t i = 0; i <= size; i++)
        row[i] = (int)i;
    for (; *name; name++) {
        int diagonal = row[0]++;
        for (size_t i = 1; i <= size; i++) {
            int replaced = diagonal + (*name != tolower((unsigned char)typed[i - 1]));
            diagonal = row[i];
            row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[size];
}

const char *text_nearest(const char *const *names, const char *name, size_t size)
{
    const char *nearest = names[0];
    for (; *names; names++) {
        if (edit_distance(*names, name, size) < edit_distance(nearest, name, size))
            nearest = *names;
    }
    return nearest;
}

Choices text_choices(const char *const *names)
{
    Choices choices = {""};
    for (int i = 0; names[i]; i++) {
        size_t length = strlen(choices.text);
        const char *joint = i == 0 ? "" : names[i + 1] ? ", " : " or ";
        snprintf(choices.text + length, sizeof choices.text - length, "%s%s", joint, names[i]);
    }
    return choices;
}

/* Returns how many numbers the text holds, or -1 if it holds anything else. */
static int scan_numbers(const char *text, double *numbers, int max)
{
    int count = 0;
    for (text += strspn(text, BLANKS); *text; count++) {
        char *end;
        double number = strtod(text, &end);
        if (end == text || !isfinite(number) || (*end && !strchr(BLANKS ",", *end)))
            return -1;
        if (count < max)
            numbers[count] = number;
        text = end + strspn(end, BLANKS);
        if (*text == ',' && !*++text)
            return -1;
    }
    return count;
}

/* Whether a comma might be a decimal mark. "1,2,3" is plainly three numbers. "1,5" is two only
 * where a single number would be refused, and "1,5 2" mixes its separators as a writer of decimal
 * commas would. */
static bool could_be_decimal_comma(const char *text, int count, int min)
{
    int commas = 0;
    bool between_digits = false;
    for (const char *comma = strchr(text, ','); comma; comma = strchr(comma + 1, ',')) {
        commas++;
        between_digits |= isdigit((uint8_t)comma[-1]) && isdigit((uint8_t)comma[1]);
    }
    return between_digits && (commas < count - 1 || (count == 2 && min == 1));
}

int text_numbers(const char *text, double *numbers, int min, int max, Error *error)
{
    int count = scan_numbers(text, numbers, max);
    Quoted quoted = text_quote_string(text);
    if (count > 0 && could_be_decimal_comma(text, count, min)) {
        error_set(error, ERROR_BAD_REQUEST,
                  "%s could hold a decimal comma; write a point in a number%s", quoted.text,
                  max > 1 ? " and a space between numbers" : "");
    } else if (count >= min && count <= max) {
        return count;
    } else if (max == 1) {
        error_set(error, ERROR_BAD_REQUEST, "%s is not a number", quoted.text);
    } else if (min == max) {
        error_set(error, ERROR_BAD_REQUEST, "%s is not %d numbers", quoted.text, max);
    } else {
        error_set(error, ERROR_BAD_REQUEST, "%s is not %d or %d numbers", quoted.text, min, max);
    }
    return 0;
}

bool text_integer(const char *text, int64_t min, int64_t max, int64_t *integer, Error *error)
{
    char *end;
    errno = 0;
    long long read = strtoll(text, &end, 10);
    if (end[0] == '.') /* 5.0 counts as a whole number */
        end += 1 + strspn(end + 1, "0");
    if (errno || !strpbrk(text, DIGITS) || *end || read < min || read > max) {
        return FAIL(error, ERROR_BAD_REQUEST,
                    "%s is not a whole number from %" PRId64 " to %" PRId64,
                    text_quote_string(text).text, min, max);
    }
    *integer = read;
    return true;
}

char *text_vformat(const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    const int size = vsnprintf(NULL, 0, format, args);
    char *text = size < 0 ? NULL : malloc((size_t)size + 1);
    if (text)
        vsnprintf(text, (size_t)size + 1, format, again);
    va_end(again);
    return text;
}

char *text_format(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    return text;
}

bool text_address(const char *text, Address *address, Error *error)
{
    const char *colon = strrchr(text, ':');
    const char *port = colon ? colon + 1 : "";
    const char *host = text;
    size_t host_size = colon ? (size_t)(colon - text) : 0;
    if (host_size >= 2 && host[0] == '[' && host[host_size - 1] == ']') {
        host++;
        host_size -= 2;
    }
    size_t digits = strspn(port, DIGITS);
    if (host_size == 0 || host_size >= sizeof address->host || digits == 0 || port[digits] ||
        digits >= sizeof address->port || strtol(port, NULL, 10) > UINT16_MAX) {
        return FAIL(error, ERROR_BAD_REQUEST, "%s is not HOST:PORT, such as 127.0.0.1:7373",
                    text_quote_string(text).text);
    }
    *address = (Address){0};
    memcpy(address->host, host, host_size);
    memcpy(address->port, port, digits);
    return true;
}
