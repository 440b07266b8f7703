/** The daemon's view, which follows the eye. Lengths are metres. */
import { Vector3 } from "three";
import type { Client, Commit, TerrainError, View, ViewArgs } from "../src/index.js";
import type { Eye } from "./motion/eye.js";
import { type Address, reportMistake } from "./page/address.js";
import { report } from "./page/hud.js";

/** For a daemon that gives no spawn. */
const RADIUS_CELLS = 2400;
/** High up, the finest levels are out of reach, so the others can afford to reach farther. */
const NEAR_CELLS = { low: 96, high: 192 };
const ALTITUDE_CELLS = { low: 128, high: 256 };
const MOVE_EVERY_MS = 100;

export class Stream {
  last?: Commit<"packed">;

  private view?: View<"packed">;
  private sent = "";
  private sentAt = 0;
  private isHigh = false;

  constructor(
    private readonly client: Client,
    private readonly eye: Eye,
    private readonly address: Address,
  ) {}

  get radius(): number {
    const { spawn, player, cell_size } = this.client.info;
    const wanted = this.address.radius?.[0] ?? spawn?.radius ?? RADIUS_CELLS * cell_size;
    return Math.min(wanted, player?.max_radius ?? Infinity);
  }

  get revision(): number {
    return this.last?.revision ?? 0;
  }

  /** Whether the ground around the eye is as fine as it will get. */
  get isFine(): boolean {
    if (!this.last) return false;
    const distance = this.eye.position.distanceTo(new Vector3(...this.last.position));
    return distance < this.last.fine_radius || (this.last.settled && distance === 0);
  }

  /** If the daemon refuses the address's `radius` or `near`, this goes on without them. */
  async open(onCommit: (commit: Commit<"packed">) => void): Promise<void> {
    const handlers = {
      onCommit: (commit: Commit<"packed">) => onCommit((this.last = commit)),
      onError: report,
    };
    this.view = await this.client.view(this.args, handlers).catch((error: TerrainError) => {
      if (!this.address.radius && !this.address.near) throw error;
      reportMistake(`radius and near ask too much (${error.message})`);
      this.address.radius = this.address.near = undefined;
      return this.client.view(this.args, handlers);
    });
  }

  /** Gives up the address's radius, if that is too short to show what the spawn does. */
  widen(): void {
    const { address, client } = this;
    if (this.radius < (client.info.spawn?.radius ?? 0)) address.radius = undefined;
  }

  follow(now: number, altitude: number): void {
    const cells = altitude / this.client.info.cell_size;
    if (this.last) this.isHigh = cells > ALTITUDE_CELLS[this.isHigh ? "low" : "high"];
    const { args } = this;
    if (now - this.sentAt < MOVE_EVERY_MS || JSON.stringify(args) === this.sent) return;
    [this.sent, this.sentAt] = [JSON.stringify(args), now];
    this.view?.move(args).catch(report);
  }

  private get args(): ViewArgs {
    const { player, cell_size } = this.client.info;
    const wanted = this.address.near?.[0] ?? NEAR_CELLS[this.isHigh ? "high" : "low"] * cell_size;
    const near = Math.min(wanted, player?.max_near ?? Infinity);
    return { position: this.eye.position.toArray(), radius: this.radius, near };
  }
}
