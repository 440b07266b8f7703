import type { Shape, Vec3 } from "terraind-client";
import type { WebSocket } from "ws";
import type { News } from "../shared/messages.js";
import { HALF_HEIGHT, RADIUS } from "../shared/rules.js";

/** Something that a player may not do. The message is shown to them. */
export class Refusal extends Error {}

/** One name's player, who outlives any connection. */
export class Player {
  banned = false;
  position: Vec3 = [0, 0, 0];
  /** Cubic metres by material. */
  inventory = new Map<string, number>();

  socket?: WebSocket;
  walk = { x: 0, z: 0, jump: false, facing: 0 };
  upSpeed = 0;
  grounded = false;
  wantsCamp = false;
  /** The dig or build that is under way. */
  swing?: Promise<unknown>;

  constructor(
    readonly name: string,
    readonly keyHash: string,
  ) {}

  /** Marks this player's edits in the world's log. */
  get tag(): string {
    return `player:${this.name}`;
  }

  get capsule(): Shape {
    const [x, y, z] = this.position;
    const [from, to]: [Vec3, Vec3] = [
      [x, y - HALF_HEIGHT, z],
      [x, y + HALF_HEIGHT, z],
    ];
    return { kind: "capsule", from, to, radius: RADIUS };
  }

  tell(news: News): void {
    this.socket?.send(JSON.stringify(news));
  }
}
