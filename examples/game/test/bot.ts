import { once } from "node:events";
import type { Vec3 } from "terraind-client";
import { WebSocket } from "ws";
import type { News, Order } from "../shared/messages.js";
import { keyOf, until } from "./running.js";

type Of<T extends News["type"]> = Extract<News, { type: T }>;

/** A page without a browser, which can send anything. */
export class Bot {
  /** The close code and its reason. */
  readonly closed: Promise<string>;
  readonly heard: News[] = [];

  private constructor(
    readonly socket: WebSocket,
    readonly name: string,
  ) {
    socket.on("message", (data: Buffer) => this.heard.push(JSON.parse(String(data)) as News));
    socket.on("error", () => socket.terminate());
    this.closed = new Promise((resolve) =>
      socket.on("close", (code, reason) => resolve(`${code} ${String(reason)}`.trim())),
    );
  }

  static async open(url: string, name = "", origin = new URL(url).origin): Promise<Bot> {
    const bot = new Bot(new WebSocket(`${url}play`, { origin }), name);
    await once(bot.socket, "open");
    if (name) bot.send({ type: "login", name, key: keyOf(name) });
    return bot;
  }

  /** Logs in, and waits until the player stands on the ground. */
  static async join(url: string, name: string): Promise<Bot> {
    const bot = await Bot.open(url, name);
    await bot.rest();
    return bot;
  }

  /** Where the player was at each tick. */
  get path(): Vec3[] {
    return this.all("tick").flatMap(({ figures }) =>
      figures.filter(({ name }) => name === this.name).map(({ position }) => position),
    );
  }

  get place(): Vec3 {
    return this.path.at(-1) as Vec3;
  }

  get inventory(): Record<string, number> {
    return Object.fromEntries(this.all("inventory").at(-1)?.volumes ?? []);
  }

  all<T extends News["type"]>(type: T): Of<T>[] {
    return this.heard.filter((news): news is Of<T> => news.type === type);
  }

  send(order: Order): void {
    this.socket.send(JSON.stringify(order));
  }

  walk(x: number, z: number, jump = false): void {
    this.send({ type: "walk", x, z, jump, facing: 0 });
  }

  async rest(): Promise<void> {
    this.walk(0, 0);
    const from = this.path.length;
    await until(() => {
      const last = this.path.slice(from).slice(-4);
      return last.length === 4 && last.every((place) => distance(place, this.place) < 0.001);
    });
  }

  /** Gives an order once the last swing is over, and returns the notice or the news that answers. */
  async ask(order: Order, times = 1): Promise<string> {
    const ticks = this.all("tick").length;
    await until(() => this.all("tick").length > ticks + 10);
    const from = this.heard.length;
    for (let i = 0; i < times; i++) this.send(order);
    const answers = () => this.heard.slice(from).filter(({ type }) => type !== "tick");
    await until(() => answers().length > 0);
    // A second answer is sent at once, so it comes before the next tick.
    await until(() => this.heard.at(-1)?.type === "tick");
    const last = answers().at(-1) as News;
    return last.type === "notice" ? last.text : last.type;
  }
}

export const distance = (a: Vec3, b: Vec3): number =>
  Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
