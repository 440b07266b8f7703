#include "client/authorities.h"

#include <errno.h>

#include "base/util.h"
#include "client/error.h"

#define BEGIN "-----BEGIN CERTIFICATE-----"
#define END "-----END CERTIFICATE-----"
#define LARGEST_FILE (16 * MIB)

/* `source` names the text in errors. */
static bool trust_text(Tls *tls, const char *text, const char *source, TerrainError *error)
{
    int count = 0;
    for (const char *begin; (begin = strstr(text, BEGIN)); count++) {
        begin += strlen(BEGIN);
        text = strstr(begin, END);
        if (!text || !tls_trust(tls, begin, (size_t)(text - begin))) {
            set_error(error, TERRAIN_BAD_REQUEST, "certificate %d of %s is damaged", count + 1,
                      source);
            return false;
        }
    }
    if (count == 0)
        set_error(error, TERRAIN_BAD_REQUEST,
                  "%s holds no certificate in PEM, which is ASCII text from a line " BEGIN, source);
    return count > 0;
}

/* Returns NULL, or why it could not. The text ends with a NUL. */
static const char *read_file(const char *path, Buffer *text)
{
    FILE *file = system_open_file(path);
    if (!file)
        return strerror(errno);
    while (!feof(file) && !ferror(file) && text->size <= LARGEST_FILE &&
           buffer_reserve(text, 64 * KIB))
        text->size += fread(text->data + text->size, 1, 64 * KIB, file);
    const char *cause = ferror(file) ? strerror(errno) : NULL;
    fclose(file);
    if (text->size > LARGEST_FILE)
        return "it is larger than 16 MiB";
    return buffer_append(text, "", 1) ? cause : "out of memory";
}

static bool trust_file(Tls *tls, const char *path, TerrainError *error)
{
    Buffer text = {0};
    const char *cause = read_file(path, &text);
    if (cause)
        set_error(error, TERRAIN_BAD_REQUEST, "cannot read the authorities in %s: %s", path, cause);
    const bool ok = !cause && text.data && trust_text(tls, (const char *)text.data, path, error);
    buffer_free(&text);
    return ok;
}

bool authorities_read(Tls *tls, const TerrainNetwork *network, TerrainError *error)
{
    return (!network->ca_file || trust_file(tls, network->ca_file, error)) &&
           (!network->ca_text || trust_text(tls, network->ca_text, "ca_text", error));
}
