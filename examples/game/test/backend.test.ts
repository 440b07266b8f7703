import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import { test } from "node:test";
import { type Client, connect, type Vec3 } from "terraind-client";
import { Game } from "../backend/game.js";
import { logIn } from "../backend/login.js";
import { load } from "../backend/save.js";
import { BASE_RADIUS, CAMP, RADIUS, TICK, WALK_SPEED } from "../shared/rules.js";
import { Bot, distance } from "./bot.js";
import { keyOf, Running, until } from "./running.js";

const AHEAD: Vec3 = [0, -0.6, -0.8];
const BEHIND: Vec3 = [0, -0.6, 0.8];

/** Connects to the daemon that the backend named to this bot, for the length of `use`. */
async function asClient<T>(
  bot: Bot,
  token: string | undefined,
  use: (client: Client) => Promise<T>,
) {
  const url = `tcp://127.0.0.1:${bot.all("welcome")[0]?.terrainPort}`;
  const client = await connect({ url, token });
  return use(client).finally(() => client.close());
}

async function refusesBadInput({ url }: Running): Promise<void> {
  const bad = "4000 The page sent a bad message.";
  const cases: [text: string, close: string][] = [
    ["{", bad],
    ["null", bad],
    ['{"type":"ban","name":"ann"}', bad],
    ['{"type":"walk","x":9,"z":0,"jump":false,"facing":0}', bad],
    ['{"type":"walk","x":NaN,"z":0,"jump":false,"facing":0}', bad],
    ['{"type":"walk","x":0,"z":0,"jump":false,"facing":1e999}', bad],
    ['{"type":"dig","aim":[0,0,0],"tool":"spade"}', bad],
    ['{"type":"dig","aim":[0,-1,0],"tool":"constructor"}', bad],
    [JSON.stringify({ type: "login", name: "second", key: keyOf("second") }), bad],
    ["x".repeat(2000), "1009"],
  ];
  for (const [text, close] of cases) {
    const bot = await Bot.open(url, "eve");
    bot.socket.send(text);
    assert.equal(await bot.closed, close, text);
  }
  const stranger = await Bot.open(url);
  stranger.send({ type: "token" });
  assert.equal(await stranger.closed, bad);
  for (const name of ["<b>x</b>", CAMP, "x".repeat(17)])
    assert.match(await (await Bot.open(url, name)).closed, /^4000 A name has/);
  await assert.rejects(Bot.open(url, "eve", "http://localhost:1"), /401/);
  const byName = get(url, { headers: { host: "games.local" } });
  const [response] = (await once(byName, "response")) as [IncomingMessage];
  assert.equal(response.resume().statusCode, 403);

  const flooder = await Bot.open(url, "eve");
  for (let i = 0; i < 2500; i++) flooder.walk(0, 0);
  assert.equal(await flooder.closed, "1006");

  const first = await Bot.join(url, "__proto__");
  await Bot.join(url, "__proto__");
  assert.equal(await first.closed, "4000 You logged in from another tab.");
}

async function moves({ url }: Running): Promise<void> {
  const [runner, post] = await Promise.all([Bot.join(url, "runner"), Bot.join(url, "post")]);
  const start = runner.path.length;
  runner.walk(1, 1);
  await until(() => runner.place[0] > 145);
  await runner.rest();
  const path = runner.path.slice(start);
  const strides = path.slice(1).map((place, i) => distance(place, path[i] as Vec3));
  assert.ok(Math.max(...strides) < 1.05 * WALK_SPEED * TICK, "a diagonal is no faster");
  const nearest = Math.min(...path.map((place) => distance(place, post.place)));
  assert.ok(nearest > RADIUS && nearest < 3 * RADIUS, `the runner passed at ${nearest} m`);

  const ground = runner.place[1];
  runner.walk(0, 0, true);
  await until(() => runner.path.some(([, y]) => y > ground + 1.2));
  await runner.rest();
  assert.ok(Math.abs(runner.place[1] - ground) < 0.1);
}

async function mines(game: Running): Promise<void> {
  const bot = await Bot.join(game.url, "miner");
  assert.match(await bot.ask({ type: "build", aim: AHEAD, material: "gold" }), /Dig more/);
  assert.match(await bot.ask({ type: "dig", aim: [0, 1, 0], tool: "spade" }), /in reach/);
  assert.match(await bot.ask({ type: "dig", aim: AHEAD, tool: "pick" }), /cannot dig this grass/);
  assert.deepEqual(bot.inventory, {});

  await bot.ask({ type: "dig", aim: AHEAD, tool: "spade" }, 20);
  await bot.ask({ type: "build", aim: BEHIND, material: "grass" });
  await asClient(bot, game.editToken, async (terrain) => {
    const entries = [];
    for await (const entry of terrain.log({ tag: "player:miner" })) entries.push(entry);
    const dug = entries.reduce((sum, { removed }) => sum + (removed.grass ?? 0), 0);
    const built = entries.at(-1)?.added.grass ?? 0;
    assert.ok(entries.length < 6, "hasty orders are dropped");
    assert.ok(dug > 1 && built > 0 && built <= 1);
    assert.equal(bot.inventory.grass, dug - built);
  });
}

/** A dig that is aimed just outside the camp would reach into it. */
async function protectsTheRim(game: Running): Promise<void> {
  const bot = await Bot.join(game.url, "nibbler");
  assert.match(await bot.ask({ type: "claim" }), /Too close to the base of the camp/);
  const [x, y, z] = bot.place;
  const points: Vec3[] = [
    [x, y - 1.3, 60 + BASE_RADIUS - 0.5],
    [x, y - 1.3, z],
  ];
  await bot.ask({ type: "dig", aim: [0, -1, 0], tool: "spade" });
  const { solid } = await asClient(bot, game.editToken, (terrain) => terrain.sample({ points }));
  assert.deepEqual(solid, [true, false]);
}

async function rescuesTheBuried(game: Running): Promise<void> {
  const bot = await Bot.open(game.url, "buried");
  await until(() => bot.all("notice").some(({ text }) => text.includes("buried")));
  await bot.rest();
  assert.ok(distance(bot.place, [120, 74, 60]) < BASE_RADIUS);
}

async function bans(game: Running): Promise<void> {
  const bot = await Bot.join(game.url, "vandal");
  await asClient(bot, undefined, ({ info }) => Promise.resolve(assert.equal(info.role, "none")));
  bot.send({ type: "token" });
  const { token } = await until(() => bot.all("token")[0]);
  const { role, player } = await asClient(bot, token, (terrain) => terrain.hello());
  assert.deepEqual([role, player?.subject, player?.max_radius], ["view", "vandal", 24]);

  await game.type("ban nobody", "No player is called nobody.");
  await game.type("ban vandal", "Banned vandal");
  assert.equal(await bot.closed, "4000 You are banned.");
  assert.equal(await (await Bot.open(game.url, "vandal")).closed, "4000 You are banned.");
  await assert.rejects(
    asClient(bot, token, (terrain) => terrain.hello()),
    /revoked/,
  );
  await game.type("pardon vandal", "Pardoned vandal");
  await Bot.join(game.url, "vandal");
  await game.type("ban vandal", "Banned vandal");
}

async function outlivesTheDaemon(game: Running): Promise<void> {
  const bot = await Bot.join(game.url, "miner");
  const before = bot.inventory.grass as number;
  process.kill(game.daemonId, "SIGKILL");
  bot.send({ type: "dig", aim: [0.8, -0.6, 0], tool: "spade" });
  await until(() => (bot.inventory.grass as number) > before);
  await bot.rest();
}

async function stopsAndGoesOn(game: Running): Promise<void> {
  const bot = await Bot.join(game.url, "miner");
  await bot.ask({ type: "claim" });
  const { daemonId } = game;
  const revisionFor = async (bot: Bot) =>
    (await asClient(bot, game.editToken, (terrain) => terrain.hello())).revision;
  const revision = await revisionFor(bot);
  assert.equal(await game.pressCtrlC(), 0);
  assert.throws(() => process.kill(daemonId, 0), /ESRCH/);

  await game.start();
  const again = await Bot.join(game.url, "miner");
  assert.equal(await revisionFor(again), revision);
  assert.deepEqual(again.inventory, bot.inventory);
  assert.deepEqual(
    again.all("bases")[0]?.bases.map(([owner]) => owner),
    [CAMP, "miner"],
  );
  assert.ok(distance(again.place, bot.place) < 0.01);
  assert.equal(await (await Bot.open(game.url, "vandal")).closed, "4000 You are banned.");
}

function keepsAPlaceWhenFull(terrain: Client): void {
  const game = new Game(terrain);
  game.bases.set(CAMP, [0, 0, 0]);
  const enter = (name: string) => game.online.add(logIn(game, name, keyOf(name)));
  for (let i = 0; i < 64; i++) enter(`player${i}`);
  assert.throws(() => enter("late"), /full/);
  assert.equal(enter("player7").size, 64);
}

function namesADamagedSave(terrain: Client, file: string): void {
  writeFileSync(file, "");
  assert.throws(() => load(new Game(terrain), file), new RegExp(`players in ${file}`));
}

const PLACES: Record<string, Vec3> = {
  runner: [140, 76, 60],
  post: [142, 76, 62.2],
  miner: [120, 75, 85],
  nibbler: [120, 75, 60 + BASE_RADIUS + 0.2],
  buried: [120, 65, 100],
};

test("the backend", (t) =>
  Running.with(PLACES, 600, async (game) => {
    await t.test("refuses bad input", () => refusesBadInput(game));
    await t.test("moves players at their pace, around each other", () => moves(game));
    await t.test("mines by tool and reach, and keeps the books", () => mines(game));
    await t.test("protects a base up to its rim", () => protectsTheRim(game));
    await t.test("rescues a buried player", () => rescuesTheBuried(game));
    await t.test("grants only views, and ends them at a ban", () => bans(game));
    await t.test("goes on through a restart of the daemon", () => outlivesTheDaemon(game));
    await t.test("names a busy port", () => {
      const { port } = new URL(game.url);
      assert.throws(() => game.startAnother("--port", port), new RegExp(`Port ${port} is in use`));
    });
    await asClient(await Bot.join(game.url, "post"), game.editToken, async (terrain) => {
      await t.test("lets a player back into a full game", () => keepsAPlaceWhenFull(terrain));
      await t.test("names a damaged save", () => namesADamagedSave(terrain, `${game.data}/empty`));
    });
    await t.test("stops at Ctrl+C, and finds its world again", () => stopsAndGoesOn(game));
  }));
