import type { Shape, Vec3 } from "terraind-client";
import { BASE_RADIUS, CAMP, REACH } from "../shared/rules.js";
import type { Game } from "./game.js";
import { type Player, Refusal } from "./player.js";

const CAMP_PLACE: [x: number, z: number] = [120, 60];

/** Other owners' bases whose centres are within `distance` of a point. */
export function basesNear(
  game: Game,
  player: Player,
  [x, y, z]: Vec3,
  distance: number,
): [owner: string, center: Vec3][] {
  return [...game.bases].filter(
    ([owner, at]) =>
      owner !== player.name && Math.hypot(at[0] - x, at[1] - y, at[2] - z) < distance,
  );
}

/** The shapes that this player's edits must leave alone. */
export function protectedFrom(game: Game, player: Player): Shape[] {
  const near = basesNear(game, player, player.position, BASE_RADIUS + 2 * REACH);
  return near.map(([, center]) => ({ kind: "sphere", center, radius: BASE_RADIUS }));
}

/** Each player has one base, so a new claim gives up the old one. */
export function claim(game: Game, player: Player): void {
  const [neighbour] = basesNear(game, player, player.position, 2 * BASE_RADIUS);
  if (neighbour) throw new Refusal(`Too close to the base of ${neighbour[0]}.`);
  if (!player.grounded) throw new Refusal("Stand on the ground to claim a base.");
  game.bases.set(player.name, player.position);
  game.tellBases();
  player.tell({ type: "notice", text: "This is your base. Only you can dig or build here." });
}

/** Until the first edit, the recipe may change, and with it the height of the ground. */
export async function pitchCamp(game: Game): Promise<void> {
  if (game.bases.has(CAMP) && game.terrain.info.revision > 0) return;
  const { heights } = await game.terrain.height({ points: [CAMP_PLACE] });
  const [height] = heights;
  if (typeof height !== "number") throw new Error("There is no ground at the camp's place.");
  game.bases.set(CAMP, [CAMP_PLACE[0], height, CAMP_PLACE[1]]);
}

/** A place in the air of the camp, where nobody can have built. */
export function arrival(game: Game): Vec3 {
  const [x, y, z] = game.bases.get(CAMP) as Vec3;
  const angle = 2 * Math.PI * Math.random();
  return [x + 3 * Math.cos(angle), y + 3, z + 3 * Math.sin(angle)];
}
