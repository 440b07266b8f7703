/* Where a grid lies on the Earth, in its file's own coordinates. Plain data; any thread. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define FOOT 0.3048
#define SURVEY_FOOT (1200.0 / 3937)

/* Where no system is named, a finer pixel is more likely in degrees. */
#define FINEST_LIKELY_METRES 0.05

/* What the horizontal coordinates are. */
typedef enum Plan {
    PLAN_LENGTHS,
    PLAN_DEGREES,
    PLAN_WEB_MERCATOR,
} Plan;

/* Pairs are east, then north. */
typedef struct Georeference {
    Plan plan;
    double unit;        /* metres in one of PLAN_LENGTHS; 0 if that is not known */
    int code;           /* EPSG's for the projection, or 0 */
    uint64_t name_hash; /* of the projection's name, or 0 */
    bool has_feet;
    double step[2];     /* a pixel's size */
    double middle[2];   /* of the grid; NaN where the file does not say */
    bool marks_centres; /* so the true middle is half a pixel further west and north */
    bool is_rotated;    /* or mirrored */
} Georeference;

/* The world's feet differ by less than this allows. */
static inline bool is_same_unit(double metres, double other_metres)
{
    return fabs(metres - other_metres) <= 1e-4 * metres;
}
