/** Addresses, tokens, and a daemon that goes away. */
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import type { Browser } from "playwright-core";
import { PLANE, until } from "../daemon.js";
import { change, HEIGHT, LOOKING_DOWN, Tab, testsIn, ticketOf, tokenOf, WIDTH } from "./tab.js";

const PRIVATE = `${PLANE}[server]\nanonymous = none\n`;
const GOLD = "[material.gold]\nid = 16\n";

export function testSessions(browser: Browser) {
  const test = testsIn(browser);

  test(
    "a tab keeps its place, brush and right through a restart and a reload",
    PRIVATE,
    async (tab, daemon) => {
      await tab.visit(`token=${ticketOf(daemon)}&${LOOKING_DOWN}`, "edit");
      for (const key of ["2", "m", "]"]) await tab.page.keyboard.press(key);
      // A trackpad's stroke is many small events, which make one step together.
      await tab.page.evaluate(() => {
        for (let i = 0; i < 20; i++)
          document.querySelector("canvas").dispatchEvent(new WheelEvent("wheel", { deltaY: -3 }));
      });
      await tab.moveUntil(["d"], ([x]) => x > 5);
      const camera = await tab.camera();

      await daemon.kill();
      await tab.shows("status", /not answering/);
      daemon.save(PRIVATE + GOLD);
      await daemon.start();
      await tab.shows("material", /gold/);
      await tab.click();
      await tab.shows("notice", /Built .* of dirt/);

      await tab.page.reload();
      await tab.settle("edit");
      (await tab.camera()).forEach((at, axis) => assert.ok(Math.abs(at - camera[axis]) < 0.11));
      assert.equal(await tab.text("brush-size"), "7 m");
      await tab.page.keyboard.press("Control+z");
      await tab.shows("notice", /Undone/);
      await tab.click();
      await tab.shows("notice", /Built .* of dirt/);

      await daemon.kill();
      await tab.page.keyboard.press("h");
      await until(async () => (await tab.camera())[1] !== camera[1]);
      rmSync(`${daemon.folder}/world.data`, { recursive: true });
      await daemon.start();
      await tab.shows("cause", /^The daemon no longer takes this tab's token: [^.]+\. Run/);
    },
  );

  test(
    "the address is a link to the sight, and has no token",
    `${PLANE}[shape.ball]\nkind = sphere\ncenter = 0 0 0\nradius = 9\n`,
    async (tab, daemon) => {
      await tab.visit(`radius=150&near=32&token=${ticketOf(daemon)}`, "edit");
      const start = tab.page.url();
      await tab.page.mouse.move(WIDTH / 2, HEIGHT / 2);
      await tab.page.mouse.down();
      await tab.page.mouse.move(WIDTH / 2 + 70, HEIGHT / 2 + 30);
      await tab.page.mouse.up();
      await until(() => tab.page.url() !== start);
      assert.match(tab.page.url(), /\/#at=[-\d.,]+&look=[-\d.,]+&radius=150&near=32$/);
      await Tab.use(browser, daemon, async (friend) => {
        await friend.visit(tab.page.url().split("#")[1], "read");
        await until(async () => change(await tab.pixels(), await friend.pixels()) < 0.005);
      });
      assert.equal(await tab.text("revision"), "0");
    },
  );

  test("a wrong address is explained, and still shows ground", PLANE, async (tab) => {
    const cases = {
      "at=1,x&radius=-5&near=0": /at must be at=X,Y,Z; radius must be more than 0/,
      "secret&at=0,1e12,0&radius=1e99": /takes only at, .*outside the world; .* ask too much/,
    };
    for (const [settings, message] of Object.entries(cases)) {
      await tab.go(settings);
      await tab.shows("notice", message);
      await tab.shows("chunks", /^[1-9]/);
      assert.doesNotMatch(tab.page.url(), /secret/);
    }
    await tab.go("at=0,9000,0&radius=200&near=1e99");
    await tab.shows("empty", /No surface lies within 200 m/);
    assert.match(tab.page.url(), /near=1e99$/);
    // This view has the chunk of the ground, but does not reach the ground itself.
    await tab.go("at=9,20,9&radius=2&near=0");
    await tab.shows("empty", /No surface lies within 2 m/);
    await tab.page.click("#start");
    await tab.shows("chunks", /^\d\d/);
    await tab.shows("empty", /^$/);
  });

  test(
    "with no token or a wrong one, it says so and asks for one",
    PRIVATE,
    async (tab, daemon) => {
      await tab.go(LOOKING_DOWN);
      await tab.shows("cause", /needs a token/);
      assert.equal(await tab.page.isVisible("#tools"), false);
      await tab.go(`${LOOKING_DOWN}&token=wrong`);
      await tab.shows("cause", /refused the link's token: .* not one of this world's.*only once/);
      await tab.page.locator("#token").pressSequentially("wasd");
      assert.equal(await tab.page.inputValue("#token"), "wasd");
      await tab.page.keyboard.press("Enter");
      await tab.shows("cause", /did not work/);
      await tab.page.fill("#token", tokenOf(daemon, "view"));
      await tab.page.keyboard.press("Enter");
      await tab.settle("view");
      assert.ok(tab.page.url().endsWith(LOOKING_DOWN));
      await tab.click();
      await tab.shows("notice", /view role may not edit/);
      await tab.page.keyboard.press("g");
      await tab.shows("notice", /view role may not walk: that needs the read role/);
    },
  );

  test("a player's link keeps to its bounds, and tells of a ban", PRIVATE, async (tab, daemon) => {
    const bounds = ["--box", "500,0,500,540,30,540", "--max-radius", "100", "--max-near", "32"];
    await tab.visit(`token=${daemon.ctl("grant", "ada", ...bounds).token}`, "view");
    await tab.moveUntil(["Shift", "e"], ([, y]) => y === 30);
    await tab.shows("notice", /edge of your token's box/);
    daemon.ctl("revoke", "ada");
    await tab.shows("cause", /revoked\. Run/);
  });

  test(
    "a frozen daemon is not answering, and clicks meanwhile never dig",
    PLANE,
    async (tab, daemon) => {
      await tab.visit(`token=${ticketOf(daemon)}&${LOOKING_DOWN}`, "edit");
      await daemon.freeze();
      await tab.click();
      await tab.shows("status", /not answering/);
      await tab.shows("alarm", /Not answering/);
      assert.equal(await tab.text("latency"), "–");
      await tab.click();
      daemon.signal("SIGCONT");
      await tab.shows("notice", /nothing was changed/);
      await tab.settle("edit");
      await tab.click({ button: "right" });
      await tab.shows("notice", /Built/);
      assert.equal(daemon.ctl("info").revision, 1);
    },
  );

  test(
    "under --watch, it shows each save from the same camera",
    PLANE,
    async (tab, daemon) => {
      await tab.visit(`token=${ticketOf(daemon)}&${LOOKING_DOWN}`, "edit");
      await tab.page.mouse.move(WIDTH / 2, HEIGHT / 2);
      await tab.shows("cursor", /^grass at -?0.0, 0.5,/);
      const green = await tab.pixels();
      daemon.save(`${PLANE}[material.grass]\ncolor = 255 0 0\n`);
      await tab.changesFrom(green, 0.9);
      daemon.save(PLANE.replace("0.5", "7.5"));
      await tab.shows("cursor", /^grass at -?0.0, 7.5,/);

      const loaded = tab.page.waitForEvent("load");
      daemon.save(PLANE.replace("plane", "plane\ncell_size = 2"));
      await loaded;
      await tab.settle("edit");
      assert.deepEqual(await tab.camera(), [0, 30, 0]);

      await tab.visit("radius=120&near=0", "edit");
      daemon.save(PLANE.replace("plane", "plane\ncell_size = 2\nspawn = 7 20 9"));
      await tab.shows("camera", /^7.0, 20.0, 9.0$/);
    },
    { flags: ["--watch"] },
  );
}
