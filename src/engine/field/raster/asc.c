/* Reads ESRI ASCII grids: keys with their values, then the heights from the north-west corner on.
 * Line breaks among the heights have no meaning. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "engine/field/raster/reader.h"
#include "engine/field/raster/words.h"

#define DIGITS "0123456789"

enum {
    MOST_THOUSANDS = 29 /* no height on Earth has more thousands of feet */
};

typedef enum Key {
    KEY_COLUMNS,
    KEY_ROWS,
    KEY_X_CORNER,
    KEY_Y_CORNER,
    KEY_X_CENTER,
    KEY_Y_CENTER,
    KEY_CELL_SIZE,
    KEY_DX,
    KEY_DY,
    KEY_NO_DATA,
    KEY_COUNT
} Key;

static const char *const key_names[KEY_COUNT + 1] = {
    "ncols",     "nrows",    "xllcorner", "yllcorner", "xllcenter",
    "yllcenter", "cellsize", "dx",        "dy",        "nodata_value"};

typedef struct Grid {
    Load *load;
    Words words; /* at the first word that has not been used */
    double header[KEY_COUNT];
    bool has[KEY_COUNT];

    /* The lines of the first height with a point and the first with a comma, or 0. */
    int point_line, comma_line;
    bool has_decimal_comma; /* some comma cannot be a thousands separator */
} Grid;

#define GRID_FAIL(grid, format, ...)                                                               \
    LOAD_FAIL((grid)->load, 0, "line %d: " format, (grid)->words.line, __VA_ARGS__)

static bool could_be_thousands(const char *word, const char *comma)
{
    long thousands = labs(strtol(word, NULL, 10));
    return thousands > 0 && thousands <= MOST_THOUSANDS && strspn(comma + 1, DIGITS) == 3 &&
           !comma[4];
}

/* Takes a comma at the word's end as a separator, and one inside it as a decimal mark. */
static bool parse_number(Grid *grid, double *number)
{
    char *word = grid->words.word;
    size_t size = strlen(word);
    if (size > 1 && word[size - 1] == ',')
        word[size - 1] = '\0';
    char *comma = strchr(word, ',');
    if (comma) {
        grid->has_decimal_comma |= !could_be_thousands(word, comma);
        *comma = '.';
    }
    char *end;
    *number = strtod(word, &end);
    if (comma)
        *comma = ',';
    /* Programs built with Microsoft's C write NaN as 1.#QNAN or -1.#IND. */
    if (end > word && *end == '#' && isalpha((unsigned char)end[1])) {
        *number = NAN;
        return true;
    }
    return end > word && !*end;
}

static bool fail_as_no_number(Grid *grid)
{
    const char *word = grid->words.word;
    return GRID_FAIL(grid, "%s is not a number%s", text_quote_string(word).text,
                     strchr(word, ',') ? "; set numbers apart with spaces, and mark no thousands"
                                       : "");
}

static int find_key(const char *word)
{
    size_t size = strcspn(word, ":=");
    int other = text_find((const char *[]){"xllcentre", "yllcentre", "nodata", NULL}, word, size);
    if (other >= 0)
        return (int[]){KEY_X_CENTER, KEY_Y_CENTER, KEY_NO_DATA}[other];
    return word[size] && word[size + 1] ? -1 : text_find(key_names, word, size);
}

static bool read_keys(Grid *grid)
{
    Words *words = &grid->words;
    while (words_next(words)) {
        int key = find_key(words->word);
        if (key < 0 && parse_number(grid, &(double){0}))
            return true;
        if (key < 0 && !isalpha((unsigned char)words->word[0]) && grid->has[KEY_COLUMNS])
            return fail_as_no_number(grid);
        if (key < 0) {
            return GRID_FAIL(grid, "%s is no key of an ESRI ASCII grid; the nearest is %s",
                             text_quote_string(words->word).text,
                             text_nearest(key_names, words->word, strlen(words->word)));
        }
        if (grid->has[key])
            return GRID_FAIL(grid, "%s is repeated", key_names[key]);
        int line = words->line;
        if (!words_next(words) || words->line != line)
            return LOAD_FAIL(grid->load, 0, "line %d: %s has no value", line, key_names[key]);
        if (!parse_number(grid, &grid->header[key]))
            return fail_as_no_number(grid);
        grid->has[key] = true;
    }
    return true;
}

static bool find_size(Grid *grid)
{
    for (Key key = KEY_COLUMNS; key <= KEY_ROWS; key++) {
        double side = grid->header[key];
        if (!(side >= 1 && side <= UINT32_MAX && side == floor(side))) {
            return LOAD_FAIL(grid->load, 0, "an ESRI ASCII grid needs %s, a whole number above 0",
                             key_names[key]);
        }
    }
    return load_size(grid->load, (uint64_t)grid->header[KEY_COLUMNS],
                     (uint64_t)grid->header[KEY_ROWS]);
}

static bool find_georeference(Grid *grid)
{
    Load *load = grid->load;
    Georeference *where = &load->georeference;
    for (int axis = 0; axis < 2; axis++) {
        double step = grid->header[grid->has[KEY_DX + axis] ? KEY_DX + axis : KEY_CELL_SIZE];
        if (!(step > 0 && isfinite(step)))
            return LOAD_FAIL(load, 0, "an ESRI ASCII grid needs cellsize, or dx and dy, above 0");
        double corner = grid->has[KEY_X_CORNER + axis] ? grid->header[KEY_X_CORNER + axis]
                        : grid->has[KEY_X_CENTER + axis]
                            ? grid->header[KEY_X_CENTER + axis] - step / 2
                            : NAN;
        where->step[axis] = step;
        where->middle[axis] = corner + step * grid->header[KEY_COLUMNS + axis] / 2;
    }
    load->has_georeference = true;
    bool has_prj;
    if (!load_prj(load, &has_prj))
        return false;
    bool is_off_globe = fabs(where->middle[0]) > 360 || fabs(where->middle[1]) > 90;
    if (!has_prj && (where->step[0] >= FINEST_LIKELY_METRES || is_off_globe))
        where->unit = 1;
    return true;
}

static bool read_height(Grid *grid, float *height)
{
    Words *words = &grid->words;
    double number;
    if (!parse_number(grid, &number))
        return fail_as_no_number(grid);
    *height = (float)number;
    const Layout *layout = &grid->load->layout;
    if (isfinite(number) && !(layout->has_no_data && *height == layout->no_data)) {
        if (!grid->point_line && strchr(words->word, '.'))
            grid->point_line = words->line;
        if (!grid->comma_line && strchr(words->word, ','))
            grid->comma_line = words->line;
    }
    words_next(words);
    return true;
}

static bool check_commas(Grid *grid)
{
    if (grid->comma_line && grid->point_line) {
        return LOAD_FAIL(grid->load, 0,
                         "a height on line %d has a comma, and one on line %d has a point; use "
                         "one decimal mark, and mark no thousands",
                         grid->comma_line, grid->point_line);
    }
    return !grid->comma_line || grid->has_decimal_comma ||
           LOAD_FAIL(grid->load, 0,
                     "line %d: the commas could mark thousands or decimals; remove them, or "
                     "write points",
                     grid->comma_line);
}

static bool read_rows(Grid *grid, float *row)
{
    Load *load = grid->load;
    const Raster *raster = load->raster;
    for (int32_t y = 0; y < raster->height; y++) {
        for (int32_t x = 0; x < raster->width; x++) {
            if (!grid->words.word[0]) {
                return LOAD_FAIL(load, 0,
                                 "the file is cut short: it has %" PRId64
                                 " heights, and ncols and nrows ask for %zu",
                                 (int64_t)y * raster->width + x, raster_pixel_count(raster));
            }
            if (!read_height(grid, &row[x]))
                return false;
        }
        if (!load_pixels(load, row, (size_t)raster->width, raster_row(raster, y), 1))
            return false;
    }
    if (grid->words.word[0]) {
        return GRID_FAIL(grid, "%s follows the %zu heights that ncols and nrows ask for",
                         text_quote_string(grid->words.word).text, raster_pixel_count(raster));
    }
    return check_commas(grid);
}

static bool load_grid(Grid *grid)
{
    Load *load = grid->load;
    if (!read_keys(grid) || !find_size(grid) || !find_georeference(grid))
        return false;
    load->layout.type = SAMPLE_F32;
    load->layout.has_no_data = grid->has[KEY_NO_DATA];
    load->layout.no_data = (float)grid->header[KEY_NO_DATA];
    if (load->header_only)
        return true;
    if (raster_pixel_count(load->raster) > load->size / 2)
        return LOAD_FAIL(load, 0, CUT_SHORT);
    float *row = malloc((size_t)load->raster->width * sizeof *row);
    bool ok = row ? read_rows(grid, row) : error_no_memory(load->error);
    free(row);
    return ok;
}

bool asc_load(Load *load)
{
    Grid grid = {.load = load};
    words_open(&grid.words, load->stream);
    return load_grid(&grid);
}
