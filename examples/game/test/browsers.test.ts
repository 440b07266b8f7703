import assert from "node:assert/strict";
import { test } from "node:test";
import type { Vec3 } from "terraind-client";
import { Running, until } from "./running.js";
import { Tab } from "./tab.js";

async function play(game: Running, ann: Tab, bob: Tab): Promise<void> {
  const both = (act: (tab: Tab) => Promise<unknown>) => Promise.all([ann, bob].map(act));

  // Bob cannot be Ann.
  await both((tab) => tab.logIn("Ann"));
  await bob.shows("refusal", "That name belongs to another browser.");
  await bob.logIn("bob");
  await both((tab) => tab.rest().then(() => tab.takeMouse()));

  // Each sees the other.
  await Promise.all([ann.lookAt(await bob.place()), bob.lookAt(await ann.place())]);
  await ann.page.locator(".label", { hasText: "bob" }).waitFor();
  await bob.page.locator(".label", { hasText: "ann" }).waitFor();

  // Each sees the other's digging.
  const ground = ((await ann.place())[1] + (await bob.place())[1]) / 2 - 0.9;
  const annsPit: Vec3 = [152, ground, 60];
  const bobsPit: Vec3 = [148, ground, 60];
  const lookInto = async (pit: Vec3) => {
    await both((tab) => tab.lookAt(pit).then(() => tab.shows("target", "grass")));
    return { ann: await ann.range(), bob: await bob.range() };
  };
  const level = await lookInto(annsPit);
  await ann.click();
  await ann.shows("slots", /grass\s+[1-9]\d* m³/);
  await until(async () => (await bob.range()) > level.bob + 0.5);

  const unspoilt = await lookInto(bobsPit);
  const picture = await ann.picture();
  await bob.click();
  await until(async () => (await ann.range()) > unspoilt.ann + 0.5);
  assert.notDeepEqual(await ann.picture(), picture);

  // Ann's base is closed to Bob.
  await ann.page.keyboard.press("b");
  await ann.shows("notice", "This is your base.");
  await bob.shows("slots", /grass\s+[1-9]\d* m³/);
  const loot = await bob.read("slots");
  await bob.click();
  await bob.shows("notice", "This ground belongs to ann.");
  assert.equal(await bob.read("slots"), loot);

  // The pages go on through a restart of the daemon.
  process.kill(game.daemonId, "SIGKILL");
  await until(() => game.output.includes("Starting it again"));
  await both((tab) => tab.shows("status", /^$/));

  // Bob's pit goes, and Ann's stays.
  await game.type("ban bob", "Banned bob");
  await bob.shows("refusal", "You are banned.");
  await until(async () => (await ann.range()) === unspoilt.ann);
  await ann.shows("online", /^ann$/);
  await ann.lookAt(annsPit);
  assert.ok((await ann.range()) > level.ann + 0.5);

  // Ann builds in her own base with what she dug, and walks off.
  const [stock, depth] = [await ann.read("slots"), await ann.range()];
  await ann.page.keyboard.press("2");
  await ann.stroke(12, 5);
  await ann.click();
  await until(async () => (await ann.range()) < depth && (await ann.read("slots")) !== stock);
  await ann.page.keyboard.down("s");
  await until(async () => (await ann.place())[2] < 57);

  await until(() => ann.heard.filter((news) => news.includes('"token"')).length > 1);
  assert.ok(![...ann.heard, ...bob.heard].join().includes(game.editToken));
  assert.deepEqual([...ann.errors, ...bob.errors], []);
}

test("two browsers play the game", () =>
  Running.with({ ann: [150, 76.5, 58], bob: [150, 76.5, 62] }, 9, async (game) => {
    const [ann, bob] = await Promise.all([Tab.open(game.url, "ann"), Tab.open(game.url, "bob")]);
    await play(game, ann, bob).finally(() =>
      Promise.all([ann.browser.close(), bob.browser.close()]),
    );
  }));
