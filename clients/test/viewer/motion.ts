/** Flying and walking. */
import assert from "node:assert/strict";
import type { Browser } from "playwright-core";
import { PLANE, until } from "../daemon.js";
import { LOOKING_DOWN, testsIn, ticketOf } from "./tab.js";

const BALL =
  "[world]\nsource = empty\n[shape.ball]\nkind = sphere\nradius = 12\ncenter = 500 0 0\n";

export function testMotion(browser: Browser) {
  const test = testsIn(browser);

  test("flight keeps its keys, and stays out of the ground", PLANE, async (tab, daemon) => {
    await tab.visit(`token=${ticketOf(daemon)}&at=0,6,0&look=0,-60&radius=120&near=32`, "edit");
    await tab.page.focus("#brush");
    await tab.moveUntil(["ArrowRight"], ([x]) => x > 1);
    await tab.page.focus("#material");
    await tab.moveUntil(["d"], ([x]) => x > 9);
    assert.equal(await tab.text("brush-size"), "5 m");
    assert.equal(await tab.page.inputValue("#material"), "rock");

    await tab.moveUntil(["Shift", "w"], ([, y, z]) => (assert.ok(y > 0.5), z < -30));
    assert.equal(await tab.text("notice"), "");
    const client = await daemon.connect("edit");
    await client.edit({
      brushes: [{ op: "add", kind: "sphere", center: await tab.camera(), radius: 8 }],
    });
    await tab.shows("notice", /inside the ground/);
    await until(async () => (await tab.camera())[1] > 9);
  });

  test(
    "a walker lands, jumps, and stops at a wall",
    `${PLANE}[shape.wall]\nkind = box\ncenter = 0 0 -6\nhalf_size = 20 9 2.5\n`,
    async (tab) => {
      await tab.visit("at=0,500,0&look=0,-90&radius=700&near=16", "read");
      await tab.page.keyboard.press("g");
      await tab.shows("camera", /^-?0.0, 2.0, -?0.0$/);
      await tab.moveUntil(["Space"], ([, y]) => y > 2.3);
      await tab.moveUntil(["Shift", "w", "d"], ([x, , z]) => (assert.ok(z > -3.5), x > 6));
      await tab.shows("camera", /, -3.1$/);
    },
  );

  test("a walker goes round a planet", BALL, async (tab) => {
    await tab.visit("at=500,20,0&look=0,0&radius=100", "read");
    await tab.page.keyboard.press("g");
    await until(async () => (await tab.camera())[1] < 13.6);
    await tab.moveUntil(["Shift", "w"], ([x, y, z]) => {
      assert.ok(Math.abs(Math.hypot(x - 500, y, z) - 13.5) < 1);
      return y < -8;
    });
  });

  test(
    "a phone looks, moves and digs",
    PLANE,
    async (tab, daemon) => {
      await tab.visit(`token=${ticketOf(daemon)}&${LOOKING_DOWN}`, "edit");
      const device = await tab.page.context().newCDPSession(tab.page);
      const touch = (type: string, ...touchPoints: object[]) =>
        device.send("Input.dispatchTouchEvent", { type, touchPoints });
      await tab.page.touchscreen.tap(200, 250);
      await tab.shows("notice", /Dug/);

      const stick = await tab.page.locator("#stick").boundingBox();
      const thumb = { id: 0, x: stick.x + stick.width - 10, y: stick.y + stick.height / 2 };
      await touch("touchStart", thumb);
      await touch("touchStart", thumb, { id: 1, x: 250, y: 300 });
      await touch("touchMove", thumb, { id: 1, x: 250, y: 200 });
      await until(async () => (await tab.camera())[0] > 3 && /look=0,-7/.test(tab.page.url()));
      await touch("touchEnd");
      const rise = await tab.page.locator("#rise").boundingBox();
      await touch("touchStart", { x: rise.x + 20, y: rise.y + 20 });
      await until(async () => (await tab.camera())[1] > 32);
      assert.equal(daemon.ctl("info").revision, 1);
    },
    {
      device: {
        viewport: { width: 360, height: 640 },
        deviceScaleFactor: 0.5,
        hasTouch: true,
        isMobile: true,
      },
    },
  );
}
