import { execFileSync } from "node:child_process";
import { type Browser, chromium, type Page } from "playwright-core";
import type { Vec3 } from "terraind-client";
import { EYE_HEIGHT } from "../shared/rules.js";
import { keyOf, until } from "./running.js";

const PIXELS_A_RADIAN = 400;

/** A player with a browser of their own, who knows only what the page shows. */
export class Tab {
  readonly errors: Error[] = [];
  /** All that the backend has sent, but for its ticks. */
  readonly heard: string[] = [];
  private ticks = 0;
  private mouse = { x: 0, y: 0 };

  private constructor(
    readonly browser: Browser,
    readonly page: Page,
  ) {
    page.setDefaultTimeout(90000);
    page.on("pageerror", (error) => this.errors.push(error));
    page.on("websocket", (socket) =>
      socket.on("framereceived", ({ payload }) => {
        if (typeof payload !== "string") return;
        if (payload.includes('"tick"')) this.ticks++;
        else this.heard.push(payload);
      }),
    );
  }

  static async open(url: string, owner: string): Promise<Tab> {
    // Chromium's headless shell will not do: it turns a locked pointer by itself.
    const browser = await chromium.launch({
      executablePath: process.env.CHROMIUM ?? String(execFileSync("which", ["chromium"])).trim(),
      args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"],
    });
    const tab = new Tab(browser, await browser.newPage({ viewport: { width: 320, height: 240 } }));
    await tab.page.addInitScript((key) => {
      localStorage.setItem("key", key);
      // Drawing without a GPU would otherwise take every core.
      const request = requestAnimationFrame;
      window.requestAnimationFrame = (draw) => window.setTimeout(() => request(draw), 250);
    }, keyOf(owner));
    await tab.page.goto(url);
    return tab;
  }

  async logIn(name: string): Promise<void> {
    await this.page.fill("#name", name);
    await this.page.keyboard.press("Enter");
  }

  async read(id: string): Promise<string> {
    return (await this.page.textContent(`#${id}`)) ?? "";
  }

  async shows(id: string, text: string | RegExp): Promise<void> {
    const wanted = this.page.locator(`#${id}`, { hasText: text });
    await wanted.waitFor({ state: "attached" }).catch(async () => {
      throw new Error(`#${id} shows "${await this.read(id)}", and not ${text}`);
    });
  }

  async place(): Promise<Vec3> {
    return (await this.read("place")).split(",").map(Number) as Vec3;
  }

  /** Waits until the player has landed, and the ground around them has come. */
  async rest(): Promise<void> {
    await this.shows("place", ",");
    await this.shows("status", /^$/);
    await until(() => this.ticks > 30);
    await this.nextFrame();
  }

  async takeMouse(): Promise<void> {
    await this.page.mouse.click(160, 120);
    await until(() => this.page.evaluate(() => document.pointerLockElement !== null));
  }

  async lookAt(point: Vec3): Promise<void> {
    const [x, y, z] = await this.place();
    const [east, up, south] = [point[0] - x, point[1] - y - EYE_HEIGHT, point[2] - z];
    const mouse = {
      x: Math.round(PIXELS_A_RADIAN * Math.atan2(east, -south)),
      y: Math.round(PIXELS_A_RADIAN * Math.atan2(-up, Math.hypot(east, south))),
    };
    const movement = { movementX: mouse.x - this.mouse.x, movementY: mouse.y - this.mouse.y };
    this.mouse = mouse;
    await this.page.evaluate((by) => dispatchEvent(new MouseEvent("mousemove", by)), movement);
    await this.nextFrame();
  }

  private async nextFrame(): Promise<void> {
    await this.page.evaluate(() => new Promise((drawn) => requestAnimationFrame(drawn)));
  }

  /** How far away the drawn ground is, under the crosshair. */
  async range(): Promise<number> {
    return Number(/([\d.]+) m/.exec(await this.read("target"))?.[1] ?? Infinity);
  }

  /** Clicks once the last swing is over. */
  async click(): Promise<void> {
    const { ticks } = this;
    await until(() => this.ticks > ticks + 10);
    await Promise.all([this.page.mouse.down(), this.page.mouse.up()]);
  }

  /** Scrolls as a trackpad does, in many small steps. */
  async stroke(steps: number, deltaY: number): Promise<void> {
    await this.page.evaluate(
      ({ steps, deltaY }) => {
        for (let i = 0; i < steps; i++) dispatchEvent(new WheelEvent("wheel", { deltaY }));
      },
      { steps, deltaY },
    );
  }

  /** The pixels around the crosshair, without the text. */
  picture(): Promise<Buffer> {
    const clip = { x: 140, y: 100, width: 40, height: 40 };
    return this.page.screenshot({ clip, style: "#hud, #labels { display: none }" });
  }
}
