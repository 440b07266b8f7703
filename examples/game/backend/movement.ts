import { setTimeout as sleep } from "node:timers/promises";
import type { Body, Moved } from "terraind-client";
import * as rules from "../shared/rules.js";
import { arrival } from "./bases.js";
import type { Game } from "./game.js";
import type { Player } from "./player.js";

const { TICK, WALK_SPEED, JUMP_SPEED, GRAVITY, FASTEST_FALL, RADIUS, HALF_HEIGHT } = rules;

function bodyOf(player: Player, index: number): Body {
  const { x, z, jump } = player.walk;
  const stride = (WALK_SPEED * TICK) / Math.max(1, Math.hypot(x, z));
  if (jump && player.grounded) player.upSpeed = JUMP_SPEED;
  player.upSpeed = Math.max(player.upSpeed - GRAVITY * TICK, -FASTEST_FALL);
  return {
    position: player.position,
    radius: RADIUS,
    half_height: HALF_HEIGHT,
    motion: [x * stride, player.upSpeed * TICK, z * stride],
    shape: index,
  };
}

function settle(game: Game, player: Player, moved: Moved): void {
  player.position = moved.position;
  player.grounded = moved.grounded;
  if (moved.grounded || moved.ceiling) player.upSpeed = 0;
  if (moved.stuck) player.tell({ type: "notice", text: "You were buried, and woke at the camp." });
  if (moved.stuck || player.wantsCamp) {
    player.position = arrival(game);
    player.upSpeed = 0;
    player.wantsCamp = false;
  }
}

async function tick(game: Game): Promise<void> {
  const players = [...game.online];
  const { results } = await game.terrain.move({
    bodies: players.map(bodyOf),
    shapes: players.map((player) => player.capsule),
  });
  players.forEach((player, i) => settle(game, player, results[i] as Moved));
  const figures = players.map(({ name, position, walk }) => ({
    name,
    position,
    facing: walk.facing,
  }));
  game.tellAll({ type: "tick", figures });
}

/** While the daemon is away a tick waits for it, so the game pauses. Lost time is not made up. */
export async function keepTicking(game: Game): Promise<never> {
  for (let due = performance.now(); ;) {
    if (game.online.size > 0)
      await tick(game).catch((error) => console.error(`A tick failed: ${error}`));
    due = Math.max(due + 1000 * TICK, performance.now());
    await sleep(Math.max(due - performance.now(), 0));
  }
}
