/** What the viewer draws. */
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import type { Browser } from "playwright-core";
import { PLANE, until } from "../daemon.js";
import { change, LOOKING_DOWN, shippedConfig, testsIn, tokenOf } from "./tab.js";

/** Runs in the page. Each frame then seems to take 45 ms, and `onFrame` sees each. */
function steadyFrames() {
  const request = window.requestAnimationFrame;
  let [now, lastFrame] = [performance.now(), 0];
  window.isReleased = true;
  window.requestAnimationFrame = (draw) =>
    request((frame) => {
      // The test waits for frames too, which must not hurry the clock.
      if (frame !== lastFrame) now += 45;
      lastFrame = frame;
      draw(now);
      window.onFrame?.();
    });
}

export function testSights(browser: Browser) {
  const test = testsIn(browser);

  for (const name of readdirSync("../configs").filter((file) => file.endsWith(".ini"))) {
    test(
      `each role first sees the ground of ${name} from the air`,
      shippedConfig(name),
      async (tab, daemon) => {
        const client = await daemon.connect();
        let sight: number[][];
        for (const role of ["view", "read", "edit"]) {
          await tab.visit(`near=0&token=${tokenOf(daemon, role)}`, role);
          const { solid } = await client.sample({ points: [await tab.camera()] });
          assert.deepEqual([solid, await tab.text("notice")], [[false], ""]);
          assert.equal(await tab.page.isVisible("#brushes"), role === "edit");
          if (sight) await until(async () => change(sight, await tab.pixels()) < 0.02);
          else sight = await tab.pixels();
        }
        // Only ground changes its colour with the levels.
        await tab.page.keyboard.press("l");
        await tab.changesFrom(sight, 0.15);
      },
    );
  }

  const RED_WALL = `${PLANE}[material.snow]\ncolor = 255 0 0\n[shape.wall]
    kind = box\ncenter = 0 0 -20\nhalf_size = 60 60 5\nmaterial = snow\n`;
  test(
    "a steep material keeps its colour, and the legends name the colours",
    RED_WALL,
    async (tab) => {
      await tab.visit("at=0,30,0&look=0,0&radius=200&near=32", "read");
      assert.ok((await tab.pixels()).every(([red, green]) => red > 1.5 * green));
      assert.equal(await tab.text("colors"), "rockdirtgrasssandsnow");
      await tab.page.keyboard.press("l");
      await tab.shows("colors", /^0: cells of 1 m1: cells of 2 m/);
    },
  );

  test("ground 16,000 km out has as fine a grain as at the origin", PLANE, async (tab) => {
    const grainAt = async (x: number) => {
      await tab.visit(`at=${x},3,${x}&look=0,-90&radius=100&near=16`, "read");
      const greens = (await tab.pixels(1)).map((pixel) => pixel[1]);
      const steps = greens.slice(1).map((green, i) => Math.abs(green - greens[i]));
      // Lost precision gives flat blocks with hard edges, and so few small steps.
      return steps.filter((step) => step === 1).length / steps.length;
    };
    const [near, far] = [await grainAt(0), await grainAt(16e6)];
    assert.ok(near > 0.05 && far > near / 2, `${near} at the origin, and ${far} far out`);
  });

  test("levels dissolve into each other", PLANE, async (tab) => {
    await tab.page.addInitScript(steadyFrames);
    await tab.page.addInitScript(() => {
      sessionStorage.setItem("terraind.levels", "true");
      window.onFrame = () => {
        const isFading = document.querySelector("canvas").ariaBusy === "true";
        if (isFading) window.frames45?.push(window.pixels(97));
      };
    });
    await tab.visit("at=0,80,0&look=0,-90&radius=200&near=0", "read");
    const coarse = await tab.pixels();
    await tab.page.evaluate(() => (window.frames45 = [window.pixels(97)]));
    // The ground is of level 1 from 80 m, and of level 0 from 66 m.
    await tab.moveUntil(["q"], ([, y]) => y < 66);
    await tab.changesFrom(coarse, 0.9);
    await tab.settle("read");
    const frames = JSON.parse(
      await tab.page.evaluate(() => JSON.stringify([...window.frames45, window.pixels(97)])),
    );
    const changes = frames.slice(1).map((frame, i) => change(frames[i], frame));
    // A frame shows about a tenth of a dissolve.
    assert.ok(
      changes.reduce((sum, part) => sum + part) > 0.9 && Math.max(...changes) < 0.3,
      `${changes}`,
    );
  });

  const BLACK = ["rock", "dirt", "grass", "sand", "snow"].map(
    (name) => `[material.${name}]\ncolor = 0 0 0\n`,
  );
  test("no frame of a flight shows the sky through the ground", BLACK.join(""), async (tab) => {
    await tab.page.addInitScript(steadyFrames);
    await tab.visit("at=0,90,0&look=0,-90&radius=1500&near=0", "read");
    await tab.page.evaluate(() => {
      Object.assign(window, { brightest: 0, fades: 0 });
      window.onFrame = () => {
        window.fades += document.querySelector("canvas").ariaBusy === "true";
        for (const [, , blue] of window.pixels(1))
          window.brightest = Math.max(window.brightest, blue);
      };
    });
    await tab.page.keyboard.down("Shift");
    await tab.page.keyboard.down("d");
    await tab.page.waitForFunction(() => window.fades > 16);
    assert.ok((await tab.page.evaluate(() => window.brightest)) < 150);
  });

  const FLECKED = `${PLANE}[material.grass]\ncolor = 0 0 0\n[material.sand]\ncolor = 60 0 0\n`;
  test("antialiasing shows no colour brighter than the ground's", FLECKED, async (tab, daemon) => {
    // From so low, the flecks' triangles are thinner than a pixel.
    const brushes = Array.from({ length: 200 }, (_, i) => ({
      op: "paint",
      kind: "sphere",
      center: [3 * (i % 20) - 30, 0.5, -6 - 5 * Math.floor(i / 20)],
      radius: 1,
      material: "sand",
    }));
    await (await daemon.connect("edit")).edit({ brushes });
    const reddest = async () =>
      Math.max(...(await tab.pixels(1)).map(([red, green]) => red - green));
    await tab.visit("at=0,2,0&look=0,0&radius=200&near=64", "read");
    const plain = await reddest();
    await tab.page.addInitScript(() => (window.antialias = true));
    await tab.page.reload();
    await tab.settle("read");
    const smoothed = await reddest();
    assert.ok(plain > 20 && smoothed < 1.2 * plain, `${smoothed} with it, ${plain} without`);
  });

  test("the sight comes back after the graphics are lost", PLANE, async (tab) => {
    await tab.visit(LOOKING_DOWN, "read");
    const before = await tab.pixels();
    await tab.page.evaluate(() => {
      const gl = document.querySelector("canvas").getContext("webgl2");
      (window.loser = gl.getExtension("WEBGL_lose_context")).loseContext();
    });
    await tab.shows("notice", /reset its graphics/);
    await tab.page.evaluate(() => window.loser.restoreContext());
    await until(
      async () =>
        change(before, await tab.pixels().catch(() => before.map(() => [0, 0, 0]))) < 0.01,
    );
  });
}
