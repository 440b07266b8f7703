import { createHash } from "node:crypto";
import { arrival } from "./bases.js";
import type { Game } from "./game.js";
import { Player, Refusal } from "./player.js";

const MOST_NAMES = 10000;
const MOST_ONLINE = 64;

/** A name belongs to the first key that logs in with it. */
export function logIn(game: Game, typed: string, key: string): Player {
  const name = typed.trim().toLowerCase();
  if (!/^[a-z0-9_-]{1,16}$/.test(name))
    throw new Refusal("A name has 1 to 16 characters, from a to z, 0 to 9, - and _.");
  // A player whose link has dropped counts as online for a while, and keeps their place.
  const others = [...game.online].filter((other) => other.name !== name);
  if (others.length >= MOST_ONLINE) throw new Refusal("The game is full.");

  const keyHash = createHash("sha256").update(key).digest("hex");
  const player = game.players.get(name) ?? register(game, name, keyHash);
  if (player.keyHash !== keyHash) throw new Refusal("That name belongs to another browser.");
  if (player.banned) throw new Refusal("You are banned.");
  return player;
}

function register(game: Game, name: string, keyHash: string): Player {
  if (game.players.size >= MOST_NAMES) throw new Refusal("The game takes no new players.");
  const player = new Player(name, keyHash);
  player.position = arrival(game);
  game.players.set(name, player);
  return player;
}

export type Bounds = { ttl: number; max_radius: number };

export async function sendToken(game: Game, player: Player, bounds: Bounds): Promise<void> {
  const { token } = await game.terrain.grant({ subject: player.name, role: "view", ...bounds });
  player.tell({ type: "token", token });
}
