import { setTimeout as sleep } from "node:timers/promises";
import type { EditArgs, Hit, Vec3 } from "terraind-client";
import { blockAt } from "../shared/block.js";
import { BASE_RADIUS, EYE_HEIGHT, REACH, SWING_TIME, type Tool, TOOLS } from "../shared/rules.js";
import { basesNear, protectedFrom } from "./bases.js";
import type { Game } from "./game.js";
import { type Player, Refusal } from "./player.js";

/** A player does one thing at a time, so nothing can be spent twice. Further orders are dropped. */
export async function swing(player: Player, act: () => Promise<void>): Promise<void> {
  if (player.swing) return;
  const acting = act();
  player.swing = Promise.allSettled([acting, sleep(1000 * SWING_TIME)]).then(() => {
    player.swing = undefined;
  });
  await acting;
}

async function target(game: Game, player: Player, aim: Vec3): Promise<Hit> {
  const [x, y, z] = player.position;
  const others = [...game.online].filter((other) => other !== player);
  const { hit } = await game.terrain.ray({
    origin: [x, y + EYE_HEIGHT, z],
    direction: aim,
    t_max: REACH,
    shapes: others.map((other) => other.capsule),
  });
  if (!hit) throw new Refusal("Nothing is in reach.");
  if (hit.shape !== undefined) throw new Refusal(`${others[hit.shape]?.name} is in the way.`);
  const [base] = basesNear(game, player, hit.position, BASE_RADIUS);
  if (base) throw new Refusal(`This ground belongs to ${base[0]}.`);
  return hit;
}

/** Makes the edit, books it in the inventory, and returns whether it changed anything. */
async function edit(game: Game, player: Player, args: EditArgs): Promise<boolean> {
  const protect = [...protectedFrom(game, player), ...(args.protect ?? [])];
  // With no time limit, the client retries until it knows the outcome.
  const { removed, added } = await game.terrain.edit(
    { ...args, protect, tag: player.tag },
    { timeoutMs: Infinity },
  );
  const { inventory } = player;
  for (const [material, volume] of Object.entries(removed))
    inventory.set(material, (inventory.get(material) ?? 0) + volume);
  for (const [material, volume] of Object.entries(added))
    inventory.set(material, (inventory.get(material) ?? 0) - volume);
  player.tell({ type: "inventory", volumes: [...inventory] });
  return Object.keys({ ...removed, ...added }).length > 0;
}

export async function dig(game: Game, player: Player, aim: Vec3, tool: Tool): Promise<void> {
  const { position, material } = await target(game, player, aim);
  const { radius, only } = TOOLS[tool];
  const hasDug = await edit(game, player, {
    brushes: [{ op: "subtract", kind: "sphere", center: position, radius, only }],
  });
  if (!hasDug) throw new Refusal(`The ${tool} cannot dig this ${material}.`);
  game.tellAll({ type: "dug", position, material });
}

export async function build(
  game: Game,
  player: Player,
  aim: Vec3,
  material: string,
): Promise<void> {
  if ((player.inventory.get(material) ?? 0) < 1) throw new Refusal("A block takes 1 m³. Dig more.");
  const { position, normal } = await target(game, player, aim);
  const center = blockAt(position, normal);
  const hasBuilt = await edit(game, player, {
    brushes: [{ op: "add", kind: "box", center, half_size: [0.5, 0.5, 0.5], material }],
    protect: [...game.online].map((each) => each.capsule),
  });
  if (!hasBuilt) throw new Refusal("There is no room for a block.");
}
