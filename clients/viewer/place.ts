/** Where the eye starts, and the address that follows it. */
import { Vector3 } from "three";
import type { Client, Vec3 } from "../src/index.js";
import type { Eye } from "./motion/eye.js";
import { boundsOf, nameBounds } from "./motion/pilot.js";
import { type Address, reportMistake, writeAddress } from "./page/address.js";

/** Browsers refuse to change the address much more often. */
const WRITE_EVERY_MS = 350;

export class Place {
  private timer?: number;
  private info;

  constructor(
    private readonly client: Client,
    private readonly eye: Eye,
    private readonly address: Address,
  ) {
    const { at, look } = address;
    const isAllowed = !at || boundsOf(client).containsPoint(new Vector3(...at));
    this.info = client.info;
    this.goToSpawn();
    if (!isAllowed) reportMistake(`at is outside ${nameBounds(client)}`);
    if (isAllowed && at) eye.position.set(...at);
    if (isAllowed && look) eye.angles = look;
    this.write();
  }

  /** The middle of the planet, if the world is one. */
  get center(): Vector3 | undefined {
    const center = this.address.center ?? this.client.info.spawn?.center;
    return center && new Vector3(...center);
  }

  goToSpawn({ spawn } = this.client.info): void {
    this.eye.position.set(...(spawn?.position ?? [0, 0, 0]));
    this.eye.face(new Vector3(...(spawn?.look ?? [0, 0, -1])));
  }

  /** Call it after reconnecting. An eye that is still at the spawn follows a change of only that. */
  followSpawn(): void {
    const [before, { ground, revision }] = [this.info, (this.info = this.client.info)];
    const isSame = ground === before.ground && revision === before.revision;
    if (isSame && before.spawn && this.eye.position.equals(new Vector3(...before.spawn.position)))
      this.goToSpawn();
  }

  writeSoon(): void {
    this.timer ??= window.setTimeout(() => this.write(), WRITE_EVERY_MS);
  }

  write(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    // A hundredth of a cell is finer than anyone can see.
    const digits = Math.max(2 - Math.floor(Math.log10(this.client.info.cell_size)), 0);
    const { min, max } = boundsOf(this.client);
    const rounded = this.eye.position.toArray().map((at) => +at.toFixed(digits)) as Vec3;
    const at = new Vector3(...rounded).clamp(min, max).toArray();
    const [left, up] = this.eye.angles;
    const { radius, near, center } = this.address;
    writeAddress({ at, look: [+left.toFixed(2), +up.toFixed(2)], radius, near, center });
  }
}
