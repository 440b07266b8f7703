#include "config/token.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"

bool token_read(const char *path, Token *token, Error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return file_failed(error, "read the token in", path);
    char bytes[MAX_TOKEN + 2] = "";
    size_t size = fread(bytes, 1, MAX_TOKEN + 1, file);
    fclose(file);

    const char *start = bytes + (strncmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    const char *end = bytes + size;
    start += strspn(start, " \t\r\n");
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    bool printable = true;
    for (const char *c = start; c < end; c++)
        printable &= !iscntrl((unsigned char)*c);
    if (end <= start || size > MAX_TOKEN || !printable) {
        return FAIL(error, ERROR_BAD_REQUEST,
                    "%s must hold a token: one line of UTF-8, of 1 to %d bytes", path, MAX_TOKEN);
    }
    snprintf(token->text, sizeof token->text, "%.*s", (int)(end - start), start);
    return true;
}
