/** Moves the eye in each frame, by flight or on foot, and keeps it where it may be. In metres. */
import { Box3, Quaternion, Vector3 } from "three";
import type { Client } from "../../src/index.js";
import { element, notice } from "../page/hud.js";
import { toggle } from "../page/keys.js";
import { allows, lackOfRole } from "../page/login.js";
import { Controls } from "./controls.js";
import type { Eye } from "./eye.js";
import { Flight } from "./flight.js";
import type { Obstacles } from "./obstacles.js";
import { Walk } from "./walk.js";

const WORLD_CELLS = 2 ** 24;
const LONGEST_STEP_SECONDS = 0.1;
/** A planet's horizon is level while the altitude is under this part of the way to its centre. */
const NEAR_PLANET = 0.25;

/** Where a view's position may lie. */
export function boundsOf({ info }: Client): Box3 {
  const end = WORLD_CELLS * info.cell_size;
  const row = info.player?.box ?? [-end, -end, -end, end, end, end];
  return new Box3(new Vector3().fromArray(row), new Vector3().fromArray(row, 3));
}

export const nameBounds = ({ info }: Client): string =>
  info.player?.box ? "your token's box" : "the world";

/** What the pilot needs to know of the view. */
export interface Surroundings {
  radius: number;
  revision: number;
  /** Whether the ground around the eye is as fine as it will get. */
  isFine: boolean;
}

export class Pilot {
  /** Above the ground that is drawn. With none below, it is a quarter of the view's radius. */
  altitude = 0;
  /** The middle of the planet, if the world is one. */
  center?: Vector3;
  /** As in `light`. */
  air = 1;
  isBuried = false;
  /** A view has whole chunks, so it may have some although no ground is within its radius. */
  seesGround = true;

  private readonly controls = new Controls();
  private readonly flight: Flight;
  private walk?: Walk;
  private isNearPlanet = false;
  private isSurveyed = false;

  constructor(
    private readonly client: Client,
    private readonly eye: Eye,
    private readonly obstacles: Obstacles,
    private readonly around: Surroundings,
  ) {
    this.flight = new Flight(eye, this.controls, obstacles, client.info.cell_size);
    element("walk", HTMLInputElement).checked = false;
    toggle("walk", "KeyG", (on) => (on ? this.beginWalk() : (this.walk = undefined)));
  }

  /** Call it when the ground has changed, or the eye has been put somewhere else. */
  invalidate(): void {
    this.isSurveyed = false;
  }

  endWalk(cause?: string): void {
    this.walk = undefined;
    element("walk", HTMLInputElement).checked = false;
    this.invalidate();
    if (cause) notice(cause);
  }

  /** Returns whether the sight has changed. `clearance` is how far to keep from the ground. */
  advance(seconds: number, clearance: number): boolean {
    const { eye, air } = this;
    const start = eye.position.clone();
    const step = Math.min(seconds, LONGEST_STEP_SECONDS);
    if (this.walk) this.walk.advance(seconds, this.around.revision);
    else this.flight.advance(step, this.altitude, clearance);
    this.keepInBounds();
    if (this.isNearPlanet && !start.equals(eye.position))
      eye.tilt(new Quaternion().setFromUnitVectors(this.upAt(start), this.upAt(eye.position)));
    if (!this.isSurveyed || !start.equals(eye.position)) this.survey(clearance);

    const wantedAir = Number(!this.center || this.isNearPlanet);
    this.air += Math.max(Math.min(wantedAir - air, 2 * seconds), -2 * seconds);
    const up = this.isNearPlanet ? this.upAt(eye.position) : new Vector3(0, 1, 0);
    return eye.level(up, seconds) || this.air !== air || !start.equals(eye.position);
  }

  private readonly upAt = (point: Vector3): Vector3 =>
    this.center && !point.equals(this.center)
      ? point.clone().sub(this.center).normalize()
      : new Vector3(0, 1, 0);

  private beginWalk(): void {
    if (!allows(this.client, "read")) return this.endWalk(lackOfRole(this.client, "read", "walk"));
    const end = (cause: string): void => void (this.walk === walk && this.endWalk(cause));
    const walk = (this.walk = new Walk(this.client, this.eye, this.controls, this.upAt, end));
    walk.land(this.around.radius).catch((error: Error) => end(error.message));
  }

  private keepInBounds(): void {
    const bounds = boundsOf(this.client);
    if (bounds.containsPoint(this.eye.position)) return;
    bounds.clampPoint(this.eye.position, this.eye.position);
    this.endWalk(`This is the edge of ${nameBounds(this.client)}.`);
  }

  private survey(clearance: number): void {
    const { position } = this.eye;
    const { radius, isFine } = this.around;
    const up = this.upAt(position);
    const below = this.obstacles.cast(position, up.clone().negate(), radius);
    this.isSurveyed = true;
    this.seesGround = Boolean(below) || this.obstacles.isNear(position, radius);
    this.altitude = below ? Math.min(below.distance, radius / 4) : radius / 4;
    if (!this.center || this.walk) this.isNearPlanet = Boolean(this.center);
    else if (below)
      this.isNearPlanet = below.distance < NEAR_PLANET * position.distanceTo(this.center);
    const mayBeBuried = !this.walk && (!below || below.isExit);
    const above = mayBeBuried ? this.obstacles.cast(position, up, radius) : undefined;
    this.isBuried = mayBeBuried && Boolean(above?.isExit ?? below);
    // Coarse ground may cover a cave, so it is no reason to move.
    if (above?.isExit && isFine) this.climb(up.setLength(above.distance + clearance), clearance);
  }

  private climb(way: Vector3, clearance: number): void {
    const { position } = this.eye;
    if (!boundsOf(this.client).containsPoint(position.clone().add(way))) return;
    this.obstacles.slide(position.add(way), clearance, way.setLength(4 * clearance));
    this.invalidate();
    notice("The camera was inside the ground, so it has moved up.");
  }
}
