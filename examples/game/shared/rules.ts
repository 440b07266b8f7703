/** The game's numbers. Lengths are metres, and times are seconds. */

export const TICK = 1 / 30;
export const WALK_SPEED = 6;
export const JUMP_SPEED = 8;
export const GRAVITY = 20;
export const FASTEST_FALL = 50;

/** A player is a capsule, placed by its centre, with eyes this far above that. */
export const RADIUS = 0.4;
export const HALF_HEIGHT = 0.5;
export const EYE_HEIGHT = 0.7;

export const REACH = 6;
export const SWING_TIME = 0.25;
export const TOOLS = {
  spade: { radius: 1.2, only: ["grass", "moss", "dirt", "sand", "ochre"] },
  pick: { radius: 1, only: ["rock", "sandstone", "clay", "ice", "copper", "gold"] },
};
export type Tool = keyof typeof TOOLS;

export const BASE_RADIUS = 8;
/** The owner of the base where players arrive. No player's name has a space. */
export const CAMP = "the camp";

/** The WebSocket's close code for a page that should not try again. Its reason is for the player. */
export const REFUSED = 4000;
