/* Copies a box of the world's level-0 samples into a prefab, a brick at a time. A Copy belongs to
 * one job. */
#pragma once

#include "engine/chunk/chunks.h"
#include "engine/ground/prefab.h"

typedef struct Copy {
    Extent points;
    int32_t place[3]; /* of the next brick */
    Prefab prefab;
} Copy;

/* The points must lie in the world. Call prefab_free() on the copy's prefab whether or not this
 * fails. */
bool copy_begin(Copy *copy, Extent points, Error *error);

/* Fills the prefab, and yields once clock_now() passes the deadline. */
Outcome copy_continue(Copy *copy, const Reader *reader, int64_t deadline, Error *error);
