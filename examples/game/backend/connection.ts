/** One page's WebSocket: its login, its orders, and its limits. */
import type { WebSocket } from "ws";
import { Order } from "../shared/messages.js";
import { REFUSED } from "../shared/rules.js";
import { claim } from "./bases.js";
import type { Game } from "./game.js";
import { type Bounds, logIn, sendToken } from "./login.js";
import { build, dig, swing } from "./mining.js";
import { type Player, Refusal } from "./player.js";

export const MOST_MESSAGE_BYTES = 1024;
const PERIOD_MS = 10000;
/** An honest page sends about 35 messages a second. */
const MOST_MESSAGES_A_PERIOD = 1000;
/** These orders wait for the daemon, or send news to everyone, so each counts as this many. */
const COSTLY = 25;

export type Settings = { bounds: Bounds; terrainPort: number };

export class Connection {
  private player?: Player;
  private messages = 0;
  private hasAnswered = true;

  constructor(
    private readonly game: Game,
    private readonly socket: WebSocket,
    private readonly settings: Settings,
  ) {
    const timer = setInterval(() => this.checkUp(), PERIOD_MS);
    socket.on("message", (data: Buffer) => {
      if (this.admit(1)) this.receive(String(data)).catch((error: unknown) => this.fail(error));
    });
    socket.on("ping", () => this.admit(1));
    socket.on("pong", () => (this.hasAnswered = this.admit(1)));
    socket.on("error", () => socket.terminate());
    socket.on("close", () => {
      clearInterval(timer);
      if (this.player?.socket !== socket) return;
      this.player.socket = undefined;
      game.online.delete(this.player);
    });
  }

  /** Counts a message, and returns whether to act on it. */
  private admit(cost: number): boolean {
    this.messages += cost;
    if (this.messages > MOST_MESSAGES_A_PERIOD) this.socket.terminate();
    return this.socket.readyState === this.socket.OPEN;
  }

  /** Drops a page that has not logged in, has gone silent, or does not read its news. */
  private checkUp(): void {
    if (!this.player || !this.hasAnswered || this.socket.bufferedAmount > 1 << 20)
      return this.socket.terminate();
    this.hasAnswered = false;
    this.messages = 0;
    this.socket.ping();
  }

  private async receive(text: string): Promise<void> {
    const order = parse(text);
    if (order?.type === "login" && !this.player) return this.enter(order.name, order.key);
    if (!order || order.type === "login" || !this.player)
      return this.socket.close(REFUSED, "The page sent a bad message.");
    if ((order.type === "token" || order.type === "claim") && !this.admit(COSTLY)) return;
    await this.obey(this.player, order);
  }

  private enter(name: string, key: string): void {
    const { game } = this;
    const player = (this.player = logIn(game, name, key));
    player.socket?.close(REFUSED, "You logged in from another tab.");
    player.socket = this.socket;
    player.walk = { x: 0, z: 0, jump: false, facing: 0 };
    game.online.add(player);
    player.tell({ type: "welcome", name: player.name, terrainPort: this.settings.terrainPort });
    player.tell({ type: "inventory", volumes: [...player.inventory] });
    player.tell({ type: "bases", bases: [...game.bases] });
  }

  private async obey(player: Player, order: Order): Promise<void> {
    const { game } = this;
    if (order.type === "walk") player.walk = order;
    if (order.type === "camp") player.wantsCamp = true;
    if (order.type === "claim") claim(game, player);
    if (order.type === "token") await sendToken(game, player, this.settings.bounds);
    if (order.type === "dig") await swing(player, () => dig(game, player, order.aim, order.tool));
    if (order.type === "build")
      await swing(player, () => build(game, player, order.aim, order.material));
  }

  private fail(error: unknown): void {
    if (!(error instanceof Refusal)) console.error(`An order failed: ${String(error)}`);
    const text = error instanceof Refusal ? error.message : "That failed. Try again.";
    if (this.player) this.player.tell({ type: "notice", text });
    else this.socket.close(REFUSED, text);
  }
}

function parse(text: string): Order | undefined {
  try {
    return Order.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
