/** Tabs of the viewer, in one browser that the tests of a file share. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { it } from "node:test";
import type { Browser, BrowserContext, BrowserContextOptions, Page } from "playwright-core";
import { holdFrames } from "../browser.js";
import { Daemon, until } from "../daemon.js";

/** Frames are drawn with no GPU, so the window is small. */
export const [WIDTH, HEIGHT] = [440, 400];
export const LOOKING_DOWN = "at=0,30,0&look=0,-90&radius=120&near=32";

/** Runs in the page. It gives `pixels()`, a sparse copy of the last frame's red, green and blue. */
function exposePixels() {
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (kind, options) {
    const cheap = { ...options, preserveDrawingBuffer: true, antialias: window.antialias ?? false };
    return getContext.call(this, kind, cheap);
  };
  window.pixels = (stride = 8) => {
    const canvas = document.querySelector("canvas");
    const gl = canvas.getContext("webgl2");
    const bytes = new Uint8Array(4 * canvas.width * canvas.height);
    gl.readPixels(0, 0, canvas.width, canvas.height, gl.RGBA, gl.UNSIGNED_BYTE, bytes);
    const count = Math.floor(bytes.length / 4 / stride);
    return Array.from({ length: count }, (_, i) =>
      [0, 1, 2].map((channel) => bytes[4 * stride * i + channel]),
    );
  };
}

/** The part of the pixels that clearly differ. */
export const change = (before: number[][], after: number[][]) =>
  before.filter((pixel, i) => pixel.some((value, j) => Math.abs(value - after[i][j]) > 12)).length /
  before.length;

let context: Promise<BrowserContext> | undefined;

/** A context costs far more than a page, and tabs share nothing that the viewer keeps. */
export async function openPage(browser: Browser) {
  const viewport = { width: WIDTH, height: HEIGHT };
  context ??= browser.newContext({ viewport, deviceScaleFactor: 0.5 });
  return (await context).newPage();
}

export class Tab {
  readonly problems: unknown[] = [];

  private constructor(
    readonly page: Page,
    private readonly home: string,
  ) {
    page.on("pageerror", (error) => this.problems.push(error));
    page.on("request", (sent) => sent.url().startsWith(home) || this.problems.push(sent.url()));
    page.on("console", (line) => {
      const isLostDaemon = line.text().startsWith("WebSocket connection");
      if (line.type() === "error" && !isLostDaemon) this.problems.push(line.text());
    });
  }

  /** Fails if the page logs an error, or fetches anything from elsewhere. */
  static async use(
    browser: Browser,
    daemon: Daemon,
    test: (tab: Tab) => Promise<void>,
    options?: BrowserContextOptions,
  ) {
    const page = await (options ? browser.newPage(options) : openPage(browser));
    try {
      page.setDefaultTimeout(90000);
      await page.addInitScript(exposePixels);
      await page.addInitScript(holdFrames);
      const tab = new Tab(page, `http://${daemon.address}/`);
      await test(tab);
      assert.deepEqual(tab.problems, []);
    } finally {
      await page.close();
    }
  }

  /** Loads the page anew, even if only the settings differ. */
  async go(settings: string) {
    const loaded = this.page.waitForEvent("load");
    await this.page.goto(`${this.home}#${settings}`);
    await loaded;
  }

  async visit(settings: string, role: string) {
    await this.go(settings);
    await this.settle(role);
  }

  async settle(role: string) {
    await this.shows("status", new RegExp(`^live, role ${role}$`));
    await this.page.waitForFunction(() => document.querySelector("canvas").ariaBusy === "false");
  }

  text(id: string) {
    return this.page.evaluate((id) => document.getElementById(id).textContent, id);
  }

  async shows(id: string, pattern: RegExp) {
    const matches = ([id, pattern]) => pattern.test(document.getElementById(id)?.textContent);
    await this.page
      .waitForFunction(matches, [id, pattern], { polling: 20 })
      .catch(async () => assert.match(await this.text(id), pattern));
  }

  async camera() {
    return (await this.text("camera")).split(",").map(Number);
  }

  /** Playwright is slow to pass many small arrays, so they go as JSON. */
  async pixels(stride = 13): Promise<number[][]> {
    return JSON.parse(await this.page.evaluate((n) => JSON.stringify(window.pixels(n)), stride));
  }

  /** Waits until this part of the pixels differs from `before`. */
  changesFrom(before: number[][], part = 0.01) {
    return until(async () => change(before, await this.pixels()) > part);
  }

  click(options = {}) {
    return this.page.mouse.click(WIDTH / 2, HEIGHT / 2, options);
  }

  /** Holds keys down until the camera's position passes a test. */
  async moveUntil(keys: string[], isThere: (position: number[]) => boolean) {
    const deadline = Date.now() + 90000;
    for (const key of keys) await this.page.keyboard.down(key);
    do await this.frames(1);
    while (!isThere(await this.camera()) && Date.now() < deadline);
    assert.ok(Date.now() < deadline, `the camera never came to ${isThere}`);
    for (const key of keys) await this.page.keyboard.up(key);
    await this.frames(2);
  }

  async frames(count: number) {
    for (let i = 0; i < count; i++)
      await this.page.evaluate(() => new Promise((resolve) => requestAnimationFrame(resolve)));
  }
}

export const tokenOf = (daemon: Daemon, role: string) =>
  readFileSync(`${daemon.folder}/world.data/${role}.token`, "utf8").trim();

export const ticketOf = (daemon: Daemon): string =>
  daemon.ctl("open", "--print").link.split("#token=")[1];

export const shippedConfig = (name: string) =>
  readFileSync(`../configs/${name}`, "utf8").replace(
    /^file = (\S+)/m,
    (_, file) => `file = "${resolve("../configs", file)}"`,
  );

/** Returns a function that defines a test with a daemon and a tab of its own. */
export const testsIn =
  (browser: Browser) =>
  (
    name: string,
    config: string,
    test: (tab: Tab, daemon: Daemon) => Promise<void>,
    { flags = [], device }: { flags?: string[]; device?: BrowserContextOptions } = {},
  ) =>
    it(name, () =>
      Daemon.run(
        config,
        (daemon) => Tab.use(browser, daemon, (tab) => test(tab, daemon), device),
        ...flags,
      ),
    );
