/** What a page and the backend say to each other, as JSON over a WebSocket. */
import type { Vec3 } from "terraind-client";
import { z } from "zod";

const unit = z.number().min(-1).max(1);
const aim = z.tuple([unit, unit, unit]).refine((vector) => Math.hypot(...vector) > 0.5);

export const Order = z.discriminatedUnion("type", [
  z.object({ type: z.literal("login"), name: z.string(), key: z.string().min(32) }),
  z.object({ type: z.literal("token") }),
  z.object({ type: z.literal("walk"), x: unit, z: unit, jump: z.boolean(), facing: z.number() }),
  z.object({ type: z.literal("dig"), aim, tool: z.enum(["spade", "pick"]) }),
  z.object({ type: z.literal("build"), aim, material: z.string() }),
  z.object({ type: z.literal("claim") }),
  z.object({ type: z.literal("camp") }),
]);
export type Order = z.infer<typeof Order>;

/** What the others see of a player. `facing` is in radians, to the left of north. */
export type Figure = { name: string; position: Vec3; facing: number };

export type News =
  | { type: "welcome"; name: string; terrainPort: number }
  | { type: "token"; token: string }
  | { type: "tick"; figures: Figure[] }
  | { type: "inventory"; volumes: [material: string, volume: number][] }
  | { type: "bases"; bases: [owner: string, center: Vec3][] }
  | { type: "dug"; position: Vec3; material: string }
  | { type: "notice"; text: string };
