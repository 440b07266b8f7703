/* Reads a .prj file, which gives a coordinate system as well-known text (WKT) or in ArcInfo's older
 * keywords. Only its units and its name matter, since nothing is reprojected. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/buffer.h"
#include "base/text.h"
#include "base/util.h"
#include "engine/field/raster/reader.h"
#include "engine/field/raster/words.h"

#define MAX_PRJ_BYTES (64 * KIB)

static char *find_any(const char *text, const char *const *marks)
{
    char *found = NULL;
    for (; *marks && !found; marks++)
        found = strstr(text, *marks);
    return found;
}

/* Returns the metres in the last unit, such as UNIT["Foot_US",0.3048006], or 0 if there is none. A
 * system's own unit follows those of its parts. */
static double last_unit(const char *wkt)
{
    const char *last = NULL;
    for (const char *at = wkt; (at = strstr(at, "unit[")); at++)
        last = at;
    const char *comma = last ? strchr(last, ',') : NULL;
    double metres = comma ? strtod(comma + 1, NULL) : 0;
    /* Programs round the survey foot to different numbers of digits. */
    if (fabs(metres - SURVEY_FOOT) < 1e-8)
        return SURVEY_FOOT;
    return metres > 0 && isfinite(metres) ? metres : 0;
}

static void read_wkt(Load *load, char *wkt)
{
    Georeference *where = &load->georeference;
    char *vertical = find_any(wkt, (const char *[]){"vertcs[", "vert_cs[", "vertcrs[", NULL});
    if (vertical) {
        load->unit = last_unit(vertical);
        *vertical = '\0';
    }
    const char *flat = find_any(wkt, (const char *[]){"projcs[", "projcrs[", "local_cs[", NULL});
    const char *mercator[] = {"auxiliary_sphere", "pseudo-mercator", "pseudo_mercator", NULL};
    if (flat) {
        const char *name = strchr(flat, '[');
        where->name_hash = XXH3_64bits(name, strcspn(name, ","));
        where->coordinates =
            find_any(flat, mercator) ? COORDINATES_WEB_MERCATOR : COORDINATES_LENGTHS;
        where->unit = last_unit(flat);
    } else if (find_any(wkt, (const char *[]){"geogcs[", "geogcrs[", "geodcrs[", NULL})) {
        where->coordinates = COORDINATES_DEGREES;
    }
}

/* Reads ArcInfo's form, such as "Projection UTM, Zone 10, Zunits NO, Units METERS", one to a
 * line. */
static void read_keywords(Load *load, char *text)
{
    Georeference *where = &load->georeference;
    load->unit = strstr(text, "zunitsmeter") ? 1 : strstr(text, "zunitsfeet") ? FOOT : 0;
    char *vertical = strstr(text, "zunits");
    if (vertical)
        memset(vertical, ' ', strlen("zunits"));
    where->coordinates = strstr(text, "unitsdd") ? COORDINATES_DEGREES : COORDINATES_LENGTHS;
    where->unit = strstr(text, "unitsmeter") ? 1 : strstr(text, "unitsfeet") ? SURVEY_FOOT : 0;
}

/* Both forms are read with no spaces or quotes, and in lower case. */
static bool read_system(Load *load, FILE *stream)
{
    Words words;
    Buffer text = {0};
    words_open(&words, stream);
    while (text.size < MAX_PRJ_BYTES && words_next(&words))
        buffer_append(&text, words.word, strlen(words.word));
    bool ok = buffer_append(&text, "", 1);
    if (ok && strchr((char *)text.data, '['))
        read_wkt(load, (char *)text.data);
    else if (ok)
        read_keywords(load, (char *)text.data);
    buffer_free(&text);
    return ok || error_no_memory(load->error);
}

/* Opens the file with the same name and another extension. Returns -1, with errno set, on
 * failure. */
static int open_beside(const char *path, const char *extension)
{
    char *name = text_format("%.*s%s", (int)(strrchr(path, '.') - path), path, extension);
    int descriptor = name ? open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    int cause = errno;
    free(name);
    errno = cause;
    return descriptor;
}

bool load_prj(Load *load, bool *found)
{
    int descriptor = open_beside(load->path, ".prj");
    if (descriptor < 0 && errno == ENOENT)
        descriptor = open_beside(load->path, ".PRJ");
    *found = descriptor >= 0;
    if (!*found)
        return errno == ENOENT || LOAD_FAIL(load, 0, "cannot read its .prj: %s", strerror(errno));
    FILE *stream = fdopen(descriptor, "rb");
    if (!stream) {
        close(descriptor);
        return error_no_memory(load->error);
    }
    bool ok = read_system(load, stream);
    fclose(stream);
    load->georeference.has_feet = is_same_unit(FOOT, load->georeference.unit);
    load->scale = load->unit ? load->unit : 1;
    load->is_metres = load->unit && !(load->options->given & RASTER_HEIGHTS);
    return ok;
}
