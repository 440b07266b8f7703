/** The brushes, and undo. */
import assert from "node:assert/strict";
import type { Browser } from "playwright-core";
import type { Client } from "../../src/node.js";
import { PLANE, until } from "../daemon.js";
import { HEIGHT, LOOKING_DOWN, Tab, testsIn, ticketOf, WIDTH } from "./tab.js";

const heightAt = async (client: Client, x: number, z = 0) =>
  (await client.height({ points: [[x, z]], min_revision: (await client.hello()).revision }))
    .heights[0];

async function logOf(client: Client) {
  const entries = [];
  for await (const entry of client.log()) entries.push(entry);
  return entries;
}

export function testEdits(browser: Browser) {
  const test = testsIn(browser);

  test("a click digs once, and a second tab sees the pit", PLANE, async (tab, daemon) => {
    await tab.visit(`token=${ticketOf(daemon)}&${LOOKING_DOWN}`, "edit");
    await Tab.use(browser, daemon, async (onlooker) => {
      await onlooker.visit(LOOKING_DOWN, "read");
      const flat = await onlooker.pixels();
      await tab.page.click("#status");
      await tab.page.click("#triangles");
      await tab.page.click("#status");
      await tab.click({ button: "middle" });
      await tab.click({ clickCount: 2 });
      await onlooker.changesFrom(flat);
      await onlooker.click();
      await onlooker.shows("cursor", /^rock at -?0.0, -4.5, -?0.0$/);
      await onlooker.shows("notice", /read role may not edit.*terrainctl open/);
    });
    // The tab's edits keep their order, so any stray one has come before this.
    await tab.click({ button: "right" });
    await tab.shows("notice", /Built .* of rock/);
    assert.equal(daemon.ctl("info").revision, 2);
  });

  test("undo and redo take back only this tab's edits", PLANE, async (tab, daemon) => {
    const client = await daemon.connect("edit");
    await tab.visit(`token=${ticketOf(daemon)}&${LOOKING_DOWN}`, "edit");
    const heights = [await heightAt(client, 0)];
    for (const revision of [/^1$/, /^2$/]) {
      await tab.click();
      await tab.shows("revision", revision);
      heights.push(await heightAt(client, 0));
    }
    assert.equal(new Set(heights).size, 3);
    daemon.ctl("dig", "40,0,0", "--radius", "3");
    const theirs = await heightAt(client, 40);

    const steps = [
      ["z", 1],
      ["z", 0],
      ["Shift+Z", 1],
      ["y", 2],
      ["z", 1],
      ["z", 0],
    ];
    for (const [index, [key, state]] of steps.entries()) {
      await tab.page.keyboard.press(`Control+${key}`);
      await tab.shows("revision", new RegExp(`^${4 + index}$`));
      assert.equal(await heightAt(client, 0), heights[state]);
    }
    const russian = { key: "я", code: "KeyZ", ctrlKey: true };
    await tab.page.evaluate((keys) => dispatchEvent(new KeyboardEvent("keydown", keys)), russian);
    await tab.shows("notice", /nothing to undo/);
    assert.equal(await heightAt(client, 40), theirs);
  });

  test("the drill works while it is held, and is undone as one", PLANE, async (tab, daemon) => {
    const client = await daemon.connect("edit");
    await tab.visit(`token=${ticketOf(daemon)}&${LOOKING_DOWN}`, "edit");
    await tab.page.selectOption("#tool", "erode");
    await tab.page.mouse.move(WIDTH / 2, HEIGHT / 2);
    await tab.page.mouse.down();
    await until(async () => (await heightAt(client, 0)) < -2.5);
    await tab.page.mouse.up();
    await tab.page.keyboard.press("Control+z");
    await tab.shows("notice", /Undone/);
    assert.equal(await heightAt(client, 0), 0.5);
    assert.ok((await logOf(client)).length > 2);
  });

  test("every brush has a preview, and works", PLANE, async (tab, daemon) => {
    const client = await daemon.connect("edit");
    await tab.visit(`token=${ticketOf(daemon)}&${LOOKING_DOWN}`, "edit");
    const bare = await tab.pixels();
    await tab.page.mouse.move(WIDTH / 2, HEIGHT / 2);
    await tab.changesFrom(bare);
    const sphere = await tab.pixels();
    await tab.page.keyboard.press("b");
    await tab.changesFrom(sphere);

    for (const key of "12345678") {
      await tab.page.keyboard.press(key);
      await tab.click();
      await tab.shows("revision", new RegExp(`^${key}$`));
      if (key === "6") await tab.shows("notice", /^Painted [\d.]+ m³ of rock\.$/);
      await tab.page.keyboard.press("b");
    }
    await tab.page.keyboard.press("9");
    await tab.click();
    await tab.shows("notice", /Copied/);
    await tab.page.keyboard.press("r");
    await tab.shows("notice", /turned by 90°/);
    await tab.click();
    await tab.shows("revision", /^9$/);
    const brushes = (await logOf(client)).map((entry) => entry.brushes[0]);
    assert.equal(
      brushes.map(({ op, kind, turns }) => `${op} ${kind ?? turns}`).join(", "),
      "subtract box, add cylinder, erode capsule, grow sphere, smooth box, paint cylinder, " +
        "flatten capsule, restore sphere, paste 1",
    );
  });
}
