/** A seeded property test of views in the lattice format. $TEST_SEED chooses other walks. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { Brush, Vec3 } from "../src/node.js";
import { Daemon } from "./daemon.js";
import { Onlooker } from "./onlooker.js";
import { Relay } from "./relay.js";

const SEED = Number(process.env.TEST_SEED ?? 1);
const STEPS = 30;
const RADIUS = 90;
const MOST_DAMAGE = 3; // after which the client would give up the format

const SOLID_OP = 0x80;
const DAMAGES = [
  (data: Uint8Array) => data.subarray(0, -1),
  (data: Uint8Array) => Uint8Array.of(...data, 0),
  (data: Uint8Array) => data.map((byte, at) => (at === data.length >> 1 ? byte ^ 4 : byte)),
  // This is well formed, so only the commit's check can tell that the client holds a stray chunk.
  (data: Uint8Array) => Buffer.concat([Uint8Array.of(SOLID_OP, 0, 0xfe, 0x7f, 0), data]),
];

function randomFrom(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1);
  return (low: number, high: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return low + (state / 2 ** 32) * (high - low);
  };
}

async function walk(daemon: Daemon, relay: Relay, seed: number, keep: number) {
  const random = randomFrom(seed);
  const pick = <T>(choices: T[]) => choices[Math.floor(random(0, choices.length))];
  const editor = await daemon.connect("edit");
  const groundAt = async (x: number, z: number): Promise<Vec3> => {
    const { heights } = await editor.height({ points: [[x, z]] });
    return [x, heights[0], z];
  };
  const within = (metres: number) =>
    groundAt(position[0] + random(-metres, metres), position[2] + random(-metres, metres));

  let position = await groundAt(random(-999, 999), random(-999, 999));
  let revision = 0;
  let damages = 0;
  const visited = [position];
  const onlooker = new Onlooker(editor, RADIUS);
  const view = await relay.client.view({ position, radius: RADIUS, near: 16, keep }, onlooker);
  const moveTo = (place: Vec3) => {
    visited.push((position = place));
    view.move({ position }).catch(onlooker.onError);
  };

  const stroll = async () => moveTo(await within(25));
  const edit = async () => {
    const center = await within(pick([8, 60]));
    const op = pick(["subtract", "add", "paint"]);
    const material = op === "subtract" ? undefined : pick(["rock", "sand"]);
    const brush = { op, kind: "sphere", center, radius: random(1, 12), material } as Brush;
    ({ revision } = await editor.edit({ brushes: [brush] }));
  };
  const damage = () => {
    if (damages++ >= MOST_DAMAGE) return edit();
    const spoil = DAMAGES[(seed + damages) % DAMAGES.length];
    relay.alter = (data) => ((relay.alter = (same) => same), spoil(data));
    return stroll();
  };
  const actions = [
    ...[stroll, stroll, stroll, edit, edit, edit, damage],
    async () => moveTo(await within(2000)),
    () => moveTo(pick(visited)),
    () => void (relay.stall = sleep(random(20, 200))),
    () => void view.move({ max_rate: pick([2e5, undefined]) }).catch(onlooker.onError),
    () => relay.cut(),
  ];
  for (let step = 0; step < STEPS; step++) {
    await pick(actions)();
    await (random(0, 1) < 0.3 ? sleep(random(0, 20)).then(stroll) : sleep(random(0, 40)));
    if (step % 6 === 5) await stroll().then(() => onlooker.settle(position, revision));
  }

  assert.deepEqual(view.chunks, onlooker.drawn);
  assert.ok(onlooker.exact > 50);
  const requests = relay.sent("view");
  assert.ok(requests.every(({ format }) => format === "lattice"));
  if (damages === 0) assert.ok(!requests.some(({ restart }) => restart));
}

for (const [index, keep] of [0, 6, 1024].entries()) {
  const seed = 3 * SEED + index;
  test(`every commit of walk ${seed} holds the triangles of packed, with keep ${keep}`, () =>
    Daemon.run("", (daemon) => Relay.run(daemon, (relay) => walk(daemon, relay, seed, keep))));
}
