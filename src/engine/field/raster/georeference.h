/* A georeference says where a grid lies on the Earth, in its file's own coordinates. It is a plain
 * value. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define FOOT 0.3048
#define SURVEY_FOOT (1200.0 / 3937)

/* If a file names no coordinate system, a pixel smaller than this is more likely in degrees. */
#define FINEST_LIKELY_METRES 0.05

/* The kinds of horizontal coordinates. */
typedef enum Coordinates {
    COORDINATES_LENGTHS,
    COORDINATES_DEGREES,
    COORDINATES_WEB_MERCATOR,
} Coordinates;

/* Each pair is east, then north. */
typedef struct Georeference {
    Coordinates coordinates;
    double unit;        /* metres per unit of COORDINATES_LENGTHS; 0 if unknown */
    int code;           /* the projection's EPSG code, or 0 */
    uint64_t name_hash; /* of the projection's name, or 0 */
    bool has_feet;
    double step[2];   /* a pixel's size */
    double middle[2]; /* of the grid; NaN where the file does not say */
    /* coordinates name pixel centres, so the true middle is half a pixel further west and north */
    bool marks_centres;
    bool is_rotated; /* also set if it is mirrored */
} Georeference;

/* The tolerance is wide enough that the various definitions of a foot count as one unit. */
static inline bool is_same_unit(double metres, double other_metres)
{
    return fabs(metres - other_metres) <= 1e-4 * metres;
}
