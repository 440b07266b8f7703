/* A viewer whose plan and survey are run by plain calls, with the promises of a view checked at
 * every commit. Lengths are in level-0 cells. */
#pragma once

#include "engine/view/plan.h"
#include "engine/view/survey.h"
#include "support/viewer.h"
#include "support/world.h"

#define HILLS "[noise]\namplitude = 20\nwavelength = 200\ncave_depth = 30\n"
#define UNPACED ((Budget){6, .chunks = UNLIMITED})

typedef struct Player {
    TestWorld *world; /* borrowed */
    Plan *plan;
    Survey survey;
    Step step;
    Viewpoint viewpoint;
    Budget budget; /* for player_settle() */
    Extent edited;
    Viewer viewer;
    size_t sent;
} Player;

Player player_in(TestWorld *world, Vec3 position, double radius, double near);
void player_free(Player *player);

/* Delivers up to `most` chunks of a step, and returns how many it wanted. If that is all of them,
 * the step is committed. */
size_t player_step(Player *player, Budget budget, size_t most);

/* Returns how many steps it took. */
int player_settle(Player *player);

/* Applies a brush, and tells the player as a view would be told. */
void player_edit(Player *player, Brush brush);

/* Returns the level of the chunk that the player holds at a point, or -1 if there is none. */
int player_lod_at(const Player *player, Vec3 point);
