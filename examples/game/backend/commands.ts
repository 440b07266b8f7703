/** Commands typed in the game's terminal. No page can give one. */
import { createInterface } from "node:readline";
import { REFUSED } from "../shared/rules.js";
import type { Game } from "./game.js";
import type { Player } from "./player.js";

export const COMMANDS = "Commands: who, ban NAME, pardon NAME. Ctrl+C stops the game.";

async function ban(game: Game, player: Player): Promise<string> {
  player.banned = true;
  player.socket?.close(REFUSED, "You are banned.");
  game.online.delete(player);
  await player.swing; // or its edit could land after the revert
  await game.terrain.revoke({ subject: player.name });
  await game.terrain.revert({ of: { tag: player.tag }, tag: "ban" });
  player.inventory.clear();
  game.bases.delete(player.name);
  game.tellBases();
  game.tellAll({ type: "notice", text: `${player.name} is banned, and the ground is mended.` });
  return `Banned ${player.name}, and took their edits back.`;
}

async function run(game: Game, line: string): Promise<string> {
  const [command, name] = line.trim().toLowerCase().split(/\s+/);
  if (command === "who") return [...game.online].map(({ name }) => name).join(" ") || "Nobody.";
  if (!name || (command !== "ban" && command !== "pardon")) return COMMANDS;
  const player = game.players.get(name);
  if (!player) return `No player is called ${name}.`;
  if (command === "ban") return ban(game, player);
  player.banned = false;
  return `Pardoned ${name}.`;
}

export async function takeCommands(game: Game): Promise<void> {
  for await (const line of createInterface({ input: process.stdin }))
    console.log(await run(game, line).catch((error) => `That failed, so try again: ${error}`));
}
