/** Keeps the players and their bases in a file. */
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import type { Vec3 } from "terraind-client";
import type { Game } from "./game.js";
import { Player } from "./player.js";

export interface Saved {
  players: (Pick<Player, "name" | "keyHash" | "banned" | "position"> & {
    inventory: [string, number][];
  })[];
  bases: [string, Vec3][];
}

function read(file: string): Saved {
  try {
    return JSON.parse(readFileSync(file, "utf8")) as Saved;
  } catch (error) {
    throw new Error(`Cannot read the players in ${file}: ${(error as Error).message}`);
  }
}

export function load(game: Game, file: string): void {
  if (!existsSync(file)) return;
  const saved = read(file);
  for (const { name, keyHash, banned, position, inventory } of saved.players) {
    const player = new Player(name, keyHash);
    Object.assign(player, { banned, position, inventory: new Map(inventory) });
    game.players.set(name, player);
  }
  for (const [owner, center] of saved.bases) game.bases.set(owner, center);
}

export function save(game: Game, file: string): void {
  const players = [...game.players.values()].map((player) => {
    const { name, keyHash, banned, position, inventory } = player;
    return { name, keyHash, banned, position, inventory: [...inventory] };
  });
  const saved: Saved = { players, bases: [...game.bases] };
  // A rename is atomic, so a crash leaves the old file or the new one.
  writeFileSync(`${file}.new`, JSON.stringify(saved), { mode: 0o600 });
  renameSync(`${file}.new`, file);
}
