/** Walks a body by the daemon's `move`, as a game would. The eye follows the body smoothly. */
import { MathUtils, Vector3 } from "three";
import type { Client } from "../../src/index.js";
import type { Controls } from "./controls.js";
import type { Eye } from "./eye.js";

/** These are a person's, in metres and seconds. */
const RADIUS = 0.4;
const HALF_HEIGHT = 0.5;
const EYE_HEIGHT = 0.6;
const STEP = 0.4;
const WALKING_SPEED = 5;
const RUNNING_SPEED = 14;
const JUMP_SPEED = 7;
const GRAVITY = 20;
const FASTEST_FALL = 60;
const LONGEST_DROP = 30;
const LONGEST_FALL_SECONDS = 20;

const TICK_SECONDS = 1 / 30;
const LONGEST_TICK_SECONDS = 0.25;
const EYE_LAG_SECONDS = 0.04;

export class Walk {
  private readonly body = new Vector3();
  /** The body is a person's size, unless the cells are too large or too small for one. */
  private readonly scale: number;
  private rise = 0;
  private isGrounded = false;
  private fallSeconds = 0;
  private unsentSeconds = 0;
  private isAsking = true;
  private hasLanded = false;
  private rested?: number;

  /** `upAt` gives a unit vector. `onEnd` is told why the walk cannot go on. */
  constructor(
    private readonly client: Client,
    private readonly eye: Eye,
    private readonly controls: Controls,
    private readonly upAt: (point: Vector3) => Vector3,
    private readonly onEnd: (cause: string) => void,
  ) {
    const { cell_size, limits } = client.info;
    this.scale = MathUtils.clamp(1, cell_size, cell_size * (limits.body_cells ?? 1));
  }

  /** Starts where the eye is if the ground is close below. Otherwise starts where it looks. */
  async land(reach: number): Promise<void> {
    const down = this.upAt(this.eye.position).negate();
    const ground =
      (await this.cast(down, LONGEST_DROP * this.scale)) ??
      (await this.cast(this.eye.forward, reach)) ??
      (await this.cast(down, reach));
    if (!ground) return this.onEnd("There is no ground to walk on, below or ahead.");
    this.body.copy(ground);
    this.eye.stand(this.upAt(ground));
    this.hasLanded = true;
    this.isAsking = false;
  }

  /** `revision` is the latest that the view has shown. */
  advance(seconds: number, revision: number): void {
    if (!this.hasLanded) return;
    const head = this.upAt(this.body)
      .multiplyScalar(EYE_HEIGHT * this.scale)
      .add(this.body);
    const isThere = head.distanceTo(this.eye.position) < 0.002 * this.scale;
    this.eye.position.lerp(head, isThere ? 1 : 1 - Math.exp(-seconds / EYE_LAG_SECONDS));

    // A body at rest moves only if an edit has changed the ground.
    if (this.rested === revision && this.controls.heading.lengthSq() === 0) return;
    this.unsentSeconds = Math.min(this.unsentSeconds + seconds, LONGEST_TICK_SECONDS);
    if (this.isAsking || this.unsentSeconds < TICK_SECONDS) return;
    this.isAsking = true;
    this.tick(this.unsentSeconds, revision).then(
      () => (this.isAsking = false),
      (error: Error) => this.onEnd(`The walk has ended: ${error.message}`),
    );
    this.unsentSeconds = 0;
  }

  /** Returns a place for the body, clear of the ground that a ray from the eye meets. */
  private async cast(direction: Vector3, t_max: number): Promise<Vector3 | undefined> {
    const origin = this.eye.position.toArray();
    const { hit } = await this.client.ray({ origin, direction: direction.toArray(), t_max });
    if (!hit) return undefined;
    return new Vector3(...hit.normal).multiplyScalar(this.scale).add(new Vector3(...hit.position));
  }

  private async tick(seconds: number, revision: number): Promise<void> {
    const { scale } = this;
    const { x, y, z } = this.controls.heading;
    const up = this.upAt(this.body);
    const right = this.eye.right.projectOnPlane(up).normalize();
    const stride = up.clone().cross(right).multiplyScalar(z).addScaledVector(right, x);
    stride
      .clampLength(0, 1)
      .multiplyScalar(this.controls.isBoosted ? RUNNING_SPEED : WALKING_SPEED);
    const jumps = this.isGrounded && y > 0;
    this.rise = jumps ? JUMP_SPEED : Math.max(this.rise - GRAVITY * seconds, -FASTEST_FALL);

    const body = {
      position: this.body.toArray(),
      motion: stride
        .addScaledVector(up, this.rise)
        .multiplyScalar(seconds * scale)
        .toArray(),
      radius: RADIUS * scale,
      half_height: HALF_HEIGHT * scale,
      step: STEP * scale,
      up: up.toArray(),
    };
    const [moved] = (await this.client.move({ bodies: [body] })).results;
    if (!moved || moved.stuck) return this.onEnd("The walk has ended: you were buried.");
    this.body.set(...moved.position);
    this.isGrounded = moved.grounded;
    this.fallSeconds = moved.normal ? 0 : this.fallSeconds + seconds;
    if (this.fallSeconds > LONGEST_FALL_SECONDS) this.onEnd("The walk has ended: you fell off.");
    if (moved.grounded || moved.ceiling) this.rise = 0;
    this.rested = moved.grounded && x === 0 && z === 0 ? revision : undefined;
  }
}
