/* A survey finds the buildings within a view's radius, and keeps the view's details up to date.
 *
 * Nothing about buildings is stored. They are found in the level-0 bricks, and listed for each
 * *region*, which is the space of a chunk of any level. A region's list is made from its eight
 * children's, and is cached under the latest stamp of its level-0 chunks. So all views share the
 * lists, and an edit causes one new list at each level.
 *
 * A survey belongs to one thread at a time. A zeroed Survey is ready to use. */
#pragma once

#include "engine/chunk/chunks.h"
#include "engine/view/details.h"

typedef struct Survey {
    Details details;
    uint64_t revision; /* at which the last search was finished */
    uint64_t digest;   /* of the lists that it found */
    Viewpoint
        clear;   /* its viewpoint, while no building can be within its reach; otherwise all zeros */
    Buffer held; /* lists that must outlast eviction, so that a search always makes progress */
    int searched; /* how many chunks have been searched for the step in hand */
} Survey;

void survey_free(Survey *survey);
size_t survey_bytes(const Survey *survey);

/* Says that edits may have added solid among these level-0 samples. Nothing else can make a
 * building, so a survey that found none need not be repeated for digs. */
void survey_note_solid(Survey *survey, Extent samples);

/* Whether survey_run() has nothing to do. */
bool survey_is_current(const Survey *survey, Viewpoint viewpoint, const Snapshot *snapshot);

/* Does one step's share of the search, on a worker. If that is not all of it, the details are left
 * marked as partial. It never fails: if a brick cannot be read or memory runs out, the details stay
 * as they were until the viewer moves or the world changes. */
Outcome survey_run(Survey *survey, const Reader *reader, Viewpoint viewpoint, int64_t deadline);
