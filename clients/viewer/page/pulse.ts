/** Measures the latency, and notices a silent daemon sooner than the client gives up on it. */
import type { Client, Info } from "../../src/index.js";
import { show, showPanel } from "./hud.js";

const TICK_MS = 400;
const TICKS_BETWEEN_PINGS = 2;
/** Ticks are counted and no clock is read, so a slow frame is not taken for silence. */
const SILENT_TICKS = 3;
/** A generous size for the reply to a ping. */
const PING_BYTES = 4096;

export class Pulse {
  /** How many times the daemon has stopped answering. */
  private silences = 0;
  private wasAnswering = true;
  private isWaiting = false;
  private ticks = 0;
  private bytesHeard = 0;

  /** `onTick` gets the reply to each ping, and is also called in between. */
  constructor(
    private readonly client: Client,
    private readonly onTick: (info?: Info) => void,
  ) {
    setTimeout(() => this.tick());
  }

  get isAnswering(): boolean {
    const isSilent = this.isWaiting && this.ticks >= SILENT_TICKS + this.ticksToSend(PING_BYTES);
    return this.client.state === "connected" && !isSilent;
  }

  /** Makes a call that precedes an edit. It fails if the daemon falls silent, so no edit is late. */
  async promptly<T>(call: () => Promise<T>): Promise<T> {
    const { silences } = this;
    const result = this.isAnswering ? [await call()] : [];
    if (0 in result && this.silences === silences) return result[0];
    throw new Error("The daemon was not answering, so nothing was changed.");
  }

  /** How long this many bytes take at the token's `max_rate`. */
  private ticksToSend(bytes: number): number {
    return (1000 * bytes) / (this.client.info.player?.max_rate ?? Infinity) / TICK_MS;
  }

  private tick(): void {
    const hasHeard = this.client.bytesReceived > this.bytesHeard;
    this.bytesHeard = this.client.bytesReceived;
    this.ticks = this.isWaiting && hasHeard ? 0 : this.ticks + 1;
    const isDue = this.ticks >= TICKS_BETWEEN_PINGS + this.ticksToSend(10 * PING_BYTES);
    if (!this.isWaiting && isDue) void this.ping();
    this.announce();
    setTimeout(() => this.tick(), TICK_MS);
  }

  private async ping(): Promise<void> {
    const [began, silences] = [performance.now(), this.silences];
    [this.isWaiting, this.ticks] = [true, 0];
    const info = await this.client.hello({ timeoutMs: Infinity }).catch(() => undefined);
    [this.isWaiting, this.ticks] = [false, 0];
    if (info && silences === this.silences)
      show("latency", `${(performance.now() - began).toFixed(1)} ms`);
    this.announce(info);
  }

  private announce(info?: Info): void {
    const { isAnswering } = this;
    if (this.wasAnswering && !isAnswering) this.silences++;
    this.wasAnswering = isAnswering;
    if (!isAnswering) show("latency", "–");
    showPanel("alarm", isAnswering ? "" : "Not answering. Edits are off until the daemon is back.");
    this.onTick(info);
  }
}
